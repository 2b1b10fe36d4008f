"""From the scores of a document's passages to one reading of the document."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlcore.data import NA, Document, Span
from mlcore.extraction import Extraction, FoundLabel, FoundMention
from mlcore.spert.passages import Passage, spans_of
from mlcore.spert.schema import Schema
from mlcore.spert.settings import SpertSettings

_NEIGHBOURS = 16  # more passages than can overlap one


@dataclass(frozen=True, slots=True)
class Reading:
    """One passage's scores for its likely spans and its given ones, and for the pairs of those."""

    passage: Passage
    spans: list[Span]  # in the document's text
    classes: np.ndarray  # (n_spans, 1 + n_types): probabilities, of no mention first
    pairs: np.ndarray  # (n_pairs, 2): places in `spans`
    relations: np.ndarray  # (n_pairs, n_relations)


class Decoder:
    def __init__(self, schema: Schema, settings: SpertSettings) -> None:
        self.schema, self.threshold = schema, settings.threshold
        self.overlaps = schema.overlaps or not settings.constrain
        self.allowed = schema.allowed(as_seen=settings.constrain)
        self.type_number = {name: number for number, name in enumerate(schema.types)}
        self.column = {relation.name: column for column, relation in enumerate(schema.relations)}
        self.symmetric = np.array([relation.symmetric for relation in schema.relations], bool)

    def __call__(self, document: Document, readings: Sequence[Reading]) -> Extraction:
        classes, relations = _most_central(readings)
        given: list[Span] = [(start, end) for start, end in spans_of(document).tolist()]
        own = dict(zip(given, document.mentions, strict=True))
        found = self._mentions(classes)
        # Where mentions never overlap, a person's mention rules out the model's other view of it.
        taken = set() if self.overlaps else {at for span in given for at in range(*span)}
        related = [span for span in found if taken.isdisjoint(range(*span))]
        types = {span: int(classes[span][1:].argmax()) for span in (*related, *own) if span in classes}
        types |= {
            span: self.type_number[mention.type]
            for span, mention in own.items()
            if span in types and mention.type in self.type_number
        }
        scores = {}
        for (head, tail), row in relations.items():
            if head in types and tail in types:
                back = relations.get((tail, head), row) * self.allowed[types[tail], types[head]]
                scores[head, tail] = np.maximum(
                    row * self.allowed[types[head], types[tail]], back * self.symmetric
                )

        def as_given(span: Span) -> Span:
            return own[span].span if span in own else span

        labels = [
            FoundLabel(as_given(head), as_given(tail), self.schema.relations[column].name, float(row[column]))
            for (head, tail), row in scores.items()
            for column in np.flatnonzero(row >= self.threshold)
            if head < tail or not self.symmetric[column]
        ]
        doubt = sum(1 - row.max() for row in classes.values())
        doubt += sum(np.minimum(row, 1 - row).sum() for row in scores.values())
        return Extraction(
            [
                FoundMention(
                    *as_given(span), self.schema.types[classes[span][1:].argmax()], float(classes[span].max())
                )
                for span in found
            ],
            sorted(labels, key=lambda label: (label.head, label.tail)),
            [self._mention_support(classes.get(span), own[span].type) for span in given],
            [
                self._label_support(scores.get((given[label.head], given[label.tail])), label.relation)
                for label in document.labels
            ],
            float(doubt),
        )

    def _mentions(self, classes: dict[Span, np.ndarray]) -> list[Span]:
        likely = [span for span, row in classes.items() if row.argmax() and self.schema.finds_mentions]
        if self.overlaps:
            return sorted(likely)
        kept: list[Span] = []
        taken: set[int] = set()
        for span in sorted(likely, key=lambda span: classes[span][0]):
            if taken.isdisjoint(range(*span)):
                kept.append(span)
                taken.update(range(*span))
        return sorted(kept)

    def _mention_support(self, row: np.ndarray | None, kind: str) -> float | None:
        if row is None or not self.schema.finds_mentions:
            return None
        return float(row[1 + self.type_number[kind]] if kind in self.type_number else 1 - row[0])

    def _label_support(self, row: np.ndarray | None, relation: str) -> float | None:
        if row is not None and relation == NA:
            return float(1 - row.max(initial=0))
        return None if row is None or relation not in self.column else float(row[self.column[relation]])


def _most_central(
    readings: Sequence[Reading],
) -> tuple[dict[Span, np.ndarray], dict[tuple[Span, Span], np.ndarray]]:
    """Where passages overlap, a span or a pair is judged by the one that has most text around it."""
    classes: dict[Span, np.ndarray] = {}
    relations: dict[tuple[Span, Span], np.ndarray] = {}
    margins: dict[tuple[Span, Span], int] = {}
    readings = sorted(readings, key=lambda reading: reading.passage.start)
    edges = np.array([(one.passage.start, one.passage.end) for one in readings])
    for at, reading in enumerate(readings):
        first = max(0, at - _NEIGHBOURS)
        starts, ends = edges[first : at + _NEIGHBOURS + 1].T
        for span, row in zip(reading.spans, reading.classes, strict=True):
            # A passage that lists no such span has judged it too: as no mention.
            if np.minimum(span[0] - starts, ends - span[1]).argmax() == at - first:
                classes[span] = row
        for (one, other), row in zip(reading.pairs.tolist(), reading.relations, strict=True):
            head, tail = pair = reading.spans[one], reading.spans[other]
            margin = reading.passage.margin(min(head[0], tail[0]), max(head[1], tail[1]))
            if margin > margins.get(pair, -1):
                margins[pair], relations[pair] = margin, row
    return classes, relations
