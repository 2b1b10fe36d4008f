"""A flag's reasons, in words."""

from annotator.models import Relation
from annotator.services.flags.scores import LIKELY_WRONG, Score
from mlcore.flags.reasons import Reason

# For a relation's label: when it looks right, and when it looks wrong.
ON_RELATION = {
    Reason.ENTAILMENT: (
        "Read on its own, the sentence says this.",
        "Read on its own, the sentence does not say this.",
    ),
    Reason.SIMILAR: (
        "Sentences worded like this usually say it.",
        "Sentences worded like this seldom say it.",
    ),
    Reason.OUT_OF_FOLD: (
        "Its wording is typical of {relation}.",
        "Its wording is not typical of {relation}.",
    ),
    Reason.DISTANCE: ("The two names stand close together.", "The two names stand far apart."),
    Reason.RIVAL: ("", "It states another relation of this pair more clearly."),
    Reason.TYPES: ("", "{relation} does not allow these types of entity."),
    Reason.DIRECTION: ("", "It reads better the other way round."),
    Reason.CROSS_CHECK: (
        "A model that has not seen this document reads it the same way.",
        "A model that has not seen this document does not find this relation.",
    ),
    Reason.OTHER_VERDICTS: ("Reviewers confirmed similar labels.", "Reviewers rejected similar labels."),
}
ON_NA = ON_RELATION | {
    Reason.ENTAILMENT: (
        "It does not state the relations that come closest.",
        "It seems to state a fact that has no label.",
    ),
    Reason.SIMILAR: (
        "Sentences worded like this seldom state a relation.",
        "Sentences worded like this often state a relation.",
    ),
    Reason.OUT_OF_FOLD: (
        "Its wording is typical of unrelated pairs.",
        "Its wording is typical of related pairs.",
    ),
    Reason.DISTANCE: ("The two names stand far apart.", "The two names stand close together."),
    Reason.TYPES: ("No relation allows these types of entity.", ""),
    Reason.DIRECTION: ("The relation in it runs the other way.", ""),
    Reason.CROSS_CHECK: ("", "A model that has not seen this document finds a relation that has no label."),
}


def in_words(score: Score, relation: Relation) -> str:
    if score.p_wrong is None:
        return ""
    wrong = score.p_wrong > LIKELY_WRONG
    sentences, judged = [], score.pattern_right + score.pattern_wrong
    for reason in map(Reason, (score.reason, score.second_reason)):
        if reason == Reason.PATTERN_VERDICTS:
            verb, count = ("rejected", score.pattern_wrong) if wrong else ("confirmed", score.pattern_right)
            sentences.append(f"Reviewers {verb} {count:,} of {judged:,} with the same wording.")
        elif reason:
            sentences.append(
                (ON_NA if relation.is_na else ON_RELATION)[reason][wrong].replace("{relation}", relation.name)
            )
    return " ".join(sentences).strip() or (
        "Most NA labels are right." if relation.is_na else "Nothing speaks for it or against it."
    )
