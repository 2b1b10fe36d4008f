"""What the reviewers said of a label, and the labels on which they differ."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from annotator.models import Comment, Label, Project, Relation, Verdict
from annotator.models.labels import DISPUTED, judged, reverse
from annotator.services.flags import scores
from annotator.services.review import sentences
from annotator.services.review.sentences import Sentence
from annotator.services.store import decisions, opinions
from annotator.services.store.schema import Schema
from mlcore.errors import InputError

LONGEST_COMMENT = 5_000


class Said(NamedTuple):
    author: str
    verdict: str
    relation: Relation | None  # that it confirms instead

    @property
    def title(self) -> str:
        return Verdict.Kind(self.verdict).label


@dataclass
class Discussion:
    sentence: Sentence
    said: list[Said]
    comments: list[Comment]


def disputed(project: Project) -> list[int]:
    labels = judged(project, outcome=DISPUTED)
    return sorted(labels.values_list("pk", flat=True))


def _check(project: Project, labels: list[int]) -> None:
    if Label.objects.filter(project=project, pk__in=labels, added__position__isnull=False).count() < len(
        labels
    ):
        raise InputError("There is no such label here.")


def discussions(project: Project, labels: list[int]) -> list[Discussion]:
    _check(project, labels)
    schema = Schema.of(project)
    found = {one.pk: Discussion(one, [], []) for one in sentences.load(labels, schema, scores.EMPTY)}
    candidates = [
        either
        for one in found.values()
        for either in (one.sentence.candidate, reverse(one.sentence.candidate))
    ]
    verdicts = decisions.standing(project).filter(candidate__in=candidates)
    given, comments = (
        opinions.with_corrections(opinions.of(opinions.rows_of(verdicts), schema)),
        defaultdict(list),
    )
    # They follow their label through a merge.
    for comment in project.comments.filter(label__candidate__in=candidates).select_related("label"):
        comments[schema.follow(comment.label.candidate, comment.label.relation_id)].append(comment)
    for one in found.values():
        claim, na = (one.sentence.candidate, one.sentence.relation.pk), (one.sentence.candidate, schema.na.pk)
        one.comments = comments[claim]
        one.said = [
            Said(author, own.outcome, schema.relations[own.correction[1]] if own.correction else None)
            for author, (_, own) in given[claim].items()
        ]
        one.said += (
            Said(author, Verdict.Kind.OTHER, schema.na)
            for author, (_, own) in given[na].items()
            if own.outcome == Verdict.Kind.RIGHT and author not in given[claim]
        )
    return list(found.values())


def records(project: Project, labels: list[int]) -> list[dict[str, object]]:
    return [
        {
            "id": one.sentence.row.id,
            "relation": one.sentence.row.relation,
            "head": one.sentence.row.head.name,
            "tail": one.sentence.row.tail.name,
            "text": one.sentence.row.text,
            "outcome": one.sentence.outcome,
            "verdicts": [
                {
                    "author": said.author,
                    "verdict": said.verdict,
                    "relation": said.relation and said.relation.name,
                }
                for said in one.said
            ],
            "comments": [{"author": own.author, "text": own.text} for own in one.comments],
        }
        for one in discussions(project, labels)
    ]


def comment(project: Project, label: int, text: str, *, author: str) -> None:
    _check(project, [label])
    if not 0 < len(text := text.strip()) <= LONGEST_COMMENT or "\0" in text:
        raise InputError(f"A comment has from 1 to {LONGEST_COMMENT:,} characters.")
    project.comments.create(label_id=label, author=author, text=text)
