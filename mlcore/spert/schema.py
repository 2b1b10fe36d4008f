"""What a model can predict, as its training documents show it."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from mlcore import sentences
from mlcore.data import NA, Document, Relation
from mlcore.errors import InputError
from mlcore.tokens import word_spans

_MOST_SENTENCES_APART = 3
_RARE = 0.01


class Schema(Struct, frozen=True):
    types: list[str]
    relations: list[Relation]
    pairings: set[tuple[str, str, str]]  # head type, relation, tail type
    overlaps: bool
    max_width: int
    sentence_range: int
    finds_mentions: bool  # Only complete documents show what is no mention.

    @classmethod
    def of(cls, documents: Sequence[Document], declared: Sequence[Relation]) -> "Schema":
        types = {mention.type for document in documents for mention in document.mentions}
        if not types:
            raise InputError("There are no mentions to train on. Annotate or import some documents first.")
        pairings = {
            (document.mentions[label.head].type, label.relation, document.mentions[label.tail].type)
            for document in documents
            for label in document.labels
            if label.relation != NA
        }
        known = {relation.name: relation for relation in declared}
        relations = [known.get(name, Relation(name)) for name in sorted({name for _, name, _ in pairings})]
        symmetric = {relation.name for relation in relations if relation.symmetric}
        pairings |= {(tail, name, head) for head, name, tail in pairings if name in symmetric}
        widths = [width for document in documents for width in _widths(document)]
        apart = [distance for document in documents for distance in _sentences_apart(document)]
        overlapping = sum(map(_overlapping, documents))
        return cls(
            types=sorted(types - {""}) or [""],
            relations=relations,
            pairings=pairings,
            overlaps=overlapping > 0.1 * _RARE * len(widths),
            max_width=int(np.clip(np.quantile(widths, 1 - _RARE, method="higher") + 2, 10, 40)),
            sentence_range=min(int(np.quantile(apart or [0], 0.95, method="lower")), _MOST_SENTENCES_APART),
            finds_mentions=any(document.complete for document in documents),
        )

    def allowed(self, *, as_seen: bool) -> np.ndarray:
        """(head type, tail type, relation): whether the rules, and if asked the training data, permit it."""

        def seen(head: str, name: str, tail: str) -> bool:
            return any((first, name, last) in self.pairings for first in (head, "") for last in (tail, ""))

        permitted = [
            relation.allows(head, tail) and (not as_seen or seen(head, relation.name, tail))
            for head in self.types
            for tail in self.types
            for relation in self.relations
        ]
        return np.array(permitted, bool).reshape(len(self.types), len(self.types), len(self.relations))


def _widths(document: Document) -> list[int]:
    words = word_spans(document.text, document.tokens)[:, 0]
    spans = np.array([mention.span for mention in document.mentions], np.int64).reshape(-1, 2)
    return np.diff(np.searchsorted(words, spans)).ravel().tolist()


def _sentences_apart(document: Document) -> list[int]:
    starts = [start for start, _ in sentences.of(document)]
    places = [bisect_right(starts, mention.end - 1) for mention in document.mentions]
    return [abs(places[label.head] - places[label.tail]) for label in document.labels if label.relation != NA]


def _overlapping(document: Document) -> int:
    spans = sorted({mention.span for mention in document.mentions})
    return sum(later[0] < earlier[1] for earlier, later in pairwise(spans))
