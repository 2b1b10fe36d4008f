"""A label as a reviewer sees it: its sentence, its flag and its verdict."""

from dataclasses import dataclass
from typing import Any

from annotator.models import Label, Relation
from annotator.models.labels import UNREVIEWED, label_id, sentence
from annotator.services.flags import reasons
from annotator.services.flags.scores import LIKELY_WRONG, Score, Scores
from annotator.services.store import mentions
from annotator.services.store.prepared import prepared
from annotator.services.store.schema import Schema
from mlcore.data import Mention, Row, Span
from mlcore.flags.patterns import pattern

# A label that is clearly right needs no alternative.
SUGGEST_ABOVE = 0.3
MENTION = ("__start", "__end", "_entity__key", "__gaps")
FIELDS = (
    *("pk", "row_id", "sentence", "start", "candidate", "relation", "origin", "split"),
    *(end + field for end in ("head", "tail") for field in MENTION),
    *("outcome", "verdict__change__author", "verdict__target", "distance", "document", "head", "tail"),
)


@dataclass
class Sentence:
    pk: int
    row: Row
    candidate: int
    relation: Relation
    origin: str
    split: str
    score: Score
    suggestion: Relation | None
    # How many other labels share its pattern.
    alike: int
    outcome: str
    author: str
    target: Relation | None
    document: int
    offset: int  # of its text in the document
    distance: int  # between its mentions, in sentences
    # Whether the review screen should stop at it.
    wanted: bool = True
    comments: int = 0

    @property
    def spans_in_document(self) -> list[Span]:
        return [(self.offset + end.start, self.offset + end.end) for end in (self.row.head, self.row.tail)]

    @property
    def reviewed(self) -> bool:
        return self.outcome not in UNREVIEWED

    @property
    def likely_wrong(self) -> bool:
        return (self.score.p_wrong or 0) > LIKELY_WRONG

    @property
    def reason(self) -> str:
        return reasons.in_words(self.score, self.relation)

    @property
    def pattern(self) -> str:
        return pattern(self.row)


_stored = prepared(
    lambda ids: Label.objects.annotate(sentence=sentence()).filter(pk__in=ids).values_list(*FIELDS)
)


def load(ids: list[int], schema: Schema, flags: Scores) -> list[Sentence]:
    stored = {row[0]: row for row in _stored(ids)}
    states = mentions.amended_among({mention for row in stored.values() for mention in row[-2:]})
    return [
        _sentence(stored[pk], states, score, schema, flags)
        for pk, score in zip(ids, flags.of(ids), strict=True)
    ]


def _sentence(
    stored: Any, states: dict[int, mentions.State], score: Score, schema: Schema, flags: Scores
) -> Sentence:
    pk, row_id, text, offset, stored_candidate, relation_id, origin, split = stored[:8]
    outcome, author, target, distance, document, head_id, tail_id = stored[16:]

    def mention(pk: int, start: int, end: int, key: str, gaps: str) -> Mention:
        state = states.get(pk)
        if state and offset <= state.start and state.end <= offset + len(text):
            start, end, gaps = *state.span, state.gaps
        return mentions.State(pk, start, end, "", None, key, gaps=gaps).value(text, offset)

    head, tail = mention(head_id, *stored[8:12]), mention(tail_id, *stored[12:16])
    # A label that an audit drew may have been merged or inverted since.
    candidate, relation_id = schema.follow(stored_candidate, relation_id)
    if candidate != stored_candidate:
        head, tail = tail, head
    relation = schema.relations[relation_id]
    return Sentence(
        pk,
        Row(text, head, tail, relation.name, label_id(pk, row_id)),
        candidate,
        relation,
        origin,
        split,
        score,
        schema.relations.get(score.suggestion) if (score.p_wrong or 0) > SUGGEST_ABOVE else None,
        int(flags.pattern_sizes[score.pattern]) - 1 if score.pattern >= 0 else 0,
        outcome,
        author or "",
        schema.relations.get(schema.follow(0, target)[1]) if target else None,
        document,
        offset,
        distance,
    )
