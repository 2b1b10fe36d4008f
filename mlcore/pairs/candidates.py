"""Which ordered pairs of a document's mentions a model looks at, and what is known of them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec import Struct

from mlcore import sentences
from mlcore.data import NA, Document, Mention, Relation, Row
from mlcore.errors import InputError
from mlcore.ragged import owners, ranges

# On either side of a mention, so that a list of a thousand names does not give a million pairs.
MOST_PARTNERS = 30
_USUAL_RANGES = 3
_COVERED = 0.85


class Schema(Struct, frozen=True):
    """What a model can predict, as its training documents show it."""

    relations: list[Relation]
    pairings: set[tuple[str, str, str]]  # head type, relation, tail type
    shares: tuple[float, ...] = (1,) * 4  # of the unrelated pairs at each distance, that training draws
    entailment_offset: float = 0  # log odds that undo the sampling of the entailment model's claims

    @classmethod
    def of(cls, documents: Sequence[Document], declared: Sequence[Relation]) -> "Schema":
        pairings = {
            (one.mentions[label.head].type, label.relation, one.mentions[label.tail].type)
            for one in documents
            for label in one.labels
            if label.relation != NA
        }
        if not pairings:
            raise InputError("There are no relations between mentions to train on. Annotate or import some.")
        known = {relation.name: relation for relation in declared}
        relations = [known.get(name, Relation(name)) for name in sorted({name for _, name, _ in pairings})]
        symmetric = {relation.name for relation in relations if relation.symmetric}
        return cls(relations, pairings | {(b, name, a) for a, name, b in pairings if name in symmetric})

    @property
    def names(self) -> list[str]:
        return [NA, *(relation.name for relation in self.relations)]

    def allows(self, relation: Relation, head: str, tail: str) -> bool:
        """By its declared types. Without any, by those that it had in training. No type fits anywhere."""
        if relation.head_types or relation.tail_types:
            return relation.allows(head, tail)
        return any(
            name == relation.name and (head == a or "" in (head, a)) and (tail == b or "" in (tail, b))
            for a, name, b in self.pairings
        )


@dataclass(frozen=True, slots=True)
class Pairs:
    """`head` and `tail` count the mentions of a pair's document."""

    documents: Sequence[Document]
    document: np.ndarray
    head: np.ndarray
    tail: np.ndarray
    distance: np.ndarray  # in sentences
    allowed: np.ndarray  # (n_pairs, n_relations + 1), with NA first

    def __len__(self) -> int:
        return len(self.document)

    def __getitem__(self, chosen: np.ndarray) -> "Pairs":
        columns = self.document, self.head, self.tail, self.distance, self.allowed
        return Pairs(self.documents, *(column[chosen] for column in columns))

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        return zip(self.document.tolist(), self.head.tolist(), self.tail.tolist(), strict=True)


def as_rows(pairs: Pairs) -> list[Row]:
    rows, spans = [], {}
    for at, (number, head, tail) in enumerate(pairs):
        document = pairs.documents[number]
        if number not in spans:
            spans[number] = sentences.of(document)
        ends = document.mentions[head], document.mentions[tail]
        start, end, _ = sentences.passage(spans[number], ends[0].span, ends[1].span)
        first, second = (Mention(one.start - start, one.end - start, str(at), type=one.type) for one in ends)
        rows.append(Row(document.text[start:end], first, second))
    return rows


def pairs_of(documents: Sequence[Document], schema: Schema, sentence_range: int) -> Pairs:
    """It never looks at their labels."""

    @cache
    def allowed(head: str, tail: str) -> tuple[bool, ...]:
        return True, *(schema.allows(relation, head, tail) for relation in schema.relations)

    found, masks = [np.empty((0, 4), np.int64)], [np.empty((0, len(schema.names)), bool)]
    for number, document in enumerate(documents):
        kinds, kind = np.unique([mention.type for mention in document.mentions], return_inverse=True)
        if len(kind) < 2:
            continue
        table = np.array([[allowed(head, tail) for tail in kinds.tolist()] for head in kinds.tolist()])
        head, tail = _neighbours(document, kind, table[..., 1:].sum(axis=2) > 0)
        distance = distances(document, head, tail)
        entity = np.unique(list(map(repr, entities(document))), return_inverse=True)[1]
        kept = (distance <= sentence_range) & (entity[head] != entity[tail])
        found.append(np.stack([np.full(len(head), number), head, tail, distance], axis=1)[kept])
        masks.append(table[kind[head[kept]], kind[tail[kept]]])
    document_of, heads, tails, apart = np.concatenate(found).T
    return Pairs(documents, document_of, heads, tails, apart, np.concatenate(masks))


def _neighbours(document: Document, kind: np.ndarray, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each mention with the nearest ones that could be its tail."""
    starts = np.array([mention.start for mention in document.mentions])
    order, found = np.argsort(starts, kind="stable"), []
    for number, partners in enumerate(fits):
        heads, tails = np.flatnonzero(kind == number), order[partners[kind[order]]]
        middle = np.searchsorted(starts[tails], starts[heads])
        first, last = (middle - MOST_PARTNERS).clip(0), (middle + MOST_PARTNERS + 1).clip(max=len(tails))
        found.append((heads[owners(last - first)], tails[ranges(first, last - first)]))
    head, tail = np.concatenate(found, axis=1)
    return head, tail


def distances(document: Document, head: np.ndarray, tail: np.ndarray) -> np.ndarray:
    """How many sentences apart these mentions are."""
    starts = [start for start, _ in sentences.of(document)][1:]
    edges = np.array([(one.start, one.end - 1) for one in document.mentions], np.int64).reshape(-1, 2)
    first, last = np.searchsorted(starts, edges, side="right").T
    return np.maximum(first[head] - last[tail], first[tail] - last[head]).clip(0)


def label_distances(document: Document) -> list[int]:
    ends = np.array([(label.head, label.tail) for label in document.labels], np.int64).reshape(-1, 2)
    return distances(document, ends[:, 0], ends[:, 1]).tolist()


def usual_range(documents: Sequence[Document]) -> int:
    """The narrowest that holds most of the relations."""
    apart = [
        distance
        for one in documents
        for label, distance in zip(one.labels, label_distances(one), strict=True)
        if label.relation != NA
    ]
    return min(int(np.quantile(apart, _COVERED, method="inverted_cdf")), _USUAL_RANGES)


def entities(document: Document) -> list[Hashable]:
    """What each mention stands for. One that is linked to nothing stands for itself."""
    return [mention.entity or at for at, mention in enumerate(document.mentions)]


def taught(pairs: Pairs, schema: Schema) -> tuple[Pairs, np.ndarray]:
    """The pairs whose relations are known, and those as a mask like `allowed`.

    A complete document says NA by its silence, but not of entities that it relates through other mentions.
    """
    column = {name: at for at, name in enumerate(schema.names)}
    symmetric = {relation.name for relation in schema.relations if relation.symmetric}
    given: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    standing_for, related = list(map(entities, pairs.documents)), set()
    for number, (document, entity) in enumerate(zip(pairs.documents, standing_for, strict=True)):
        for label in document.labels:
            ways = [(label.head, label.tail), (label.tail, label.head)][: 1 + (label.relation in symmetric)]
            for head, tail in ways if label.relation in column else ():
                given[number, head, tail].append(column[label.relation])
                if label.relation != NA:
                    related.add((number, entity[head], entity[tail]))
    targets = np.zeros(pairs.allowed.shape, bool)
    for at, (number, head, tail) in enumerate(pairs):
        if (number, head, tail) in given:
            targets[at, given[number, head, tail]] = True
        elif pairs.documents[number].complete:
            targets[at, 0] = (number, standing_for[number][head], standing_for[number][tail]) not in related
    targets &= pairs.allowed
    targets[:, 0] &= ~targets[:, 1:].any(axis=1)
    known = np.flatnonzero(targets.any(axis=1))
    return pairs[known], targets[known]
