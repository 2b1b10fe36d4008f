"""Precision, recall and F1 of mentions and relations, and the kind of each mistake."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from mlcore import sentences
from mlcore.data import NA, Document, Span
from mlcore.tokens import word_spans

LENGTHS = {"under 20": 19, "20 to 34": 34, "35 to 50": 50, "over 50": float("inf")}


class Score(Struct):
    right: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, gold: set, predicted: set) -> None:
        self.right += len(gold & predicted)
        self.predicted += len(predicted)
        self.gold += len(gold)

    @property
    def precision(self) -> float:
        return self.right / max(1, self.predicted)

    @property
    def recall(self) -> float:
        return self.right / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(1, self.predicted + self.gold)


class Scores(Struct):
    """One convention's counts: pooled, by type, and by the words in the sentence where an item starts."""

    micro: Score
    by_type: dict[str, Score]
    by_length: dict[str, Score]

    @property
    def macro_f1(self) -> float:
        return fmean([score.f1 for score in self.by_type.values()] or [0])


class Item(NamedTuple):
    """A mention has a `name`, its type, and one span. A relation has two spans, and their types."""

    name: str
    spans: tuple[Span, ...]
    types: tuple[str, ...] = ()


class Mistake(Struct):
    kind: str
    document: int
    gold: Item | None
    predicted: Item | None


class SpanEvaluation(Struct):
    """`strict` relations need both mentions' types right; `boundaries` only their spans."""

    documents: int
    entities: Scores
    strict: Scores
    boundaries: Scores
    overlapping: Score  # the strict relations between mentions that overlap
    mistakes: list[Mistake]

    @property
    def entity_f1(self) -> float:
        return self.entities.micro.f1

    @property
    def relation_f1(self) -> float:
        return self.strict.micro.f1


def evaluate(
    gold: Sequence[Document], predicted: Sequence[Document], symmetric: Collection[str] = ()
) -> SpanEvaluation:
    """In an incomplete document, only the mentions and pairs that have an annotation are judged."""
    tables = [Scores(Score(), defaultdict(Score), {name: Score() for name in LENGTHS}) for _ in range(3)]
    overlapping, made = Score(), list[Mistake]()
    for number, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        true_mentions, true_relations = _items(truth, truth, symmetric)
        found_mentions, found_relations = _items(guess, truth, symmetric)
        length_of = _length_finder(truth)
        compared = (
            (true_mentions, found_mentions),
            (true_relations, found_relations),
            (_untyped(true_relations), _untyped(found_relations)),
        )
        for table, (true, found) in zip(tables, compared, strict=True):
            table.micro.add(true, found)
            for groups, key in ((table.by_type, attrgetter("name")), (table.by_length, length_of)):
                for name in set(map(key, true | found)):
                    groups[name].add(
                        *({item for item in side if key(item) == name} for side in (true, found))
                    )
        overlapping.add(*({item for item in side if _overlap(*item.spans)} for side in compared[1]))
        for true, found in compared[:2]:
            made += mistakes(number, sorted(true - found), sorted(found - true))
    for table in tables:
        table.by_type = dict(sorted(table.by_type.items()))
    entities, strict, boundaries = tables
    return SpanEvaluation(len(gold), entities, strict, boundaries, overlapping, made)


def _length_finder(document: Document) -> Callable[[Item], str]:
    starts = [start for start, _ in sentences.of(document)][1:]
    words = np.bincount(
        np.searchsorted(starts, word_spans(document.text, document.tokens)[:, 0], side="right"),
        minlength=len(starts) + 1,
    )
    names = [next(name for name, most in LENGTHS.items() if count <= most) for count in words.tolist()]
    return lambda item: names[bisect_right(starts, min(item.spans)[0])]


def _items(document: Document, truth: Document, symmetric: Collection[str]) -> tuple[set[Item], set[Item]]:
    """A mention that the truth leaves without a type is right with any."""
    untyped = {mention.span for mention in truth.mentions if not mention.type}
    typed = [(mention.span, "" if mention.span in untyped else mention.type) for mention in document.mentions]
    judged = {(truth.mentions[label.head].span, truth.mentions[label.tail].span) for label in truth.labels}
    relations = set()
    for label in document.labels:
        ends = [typed[label.head], typed[label.tail]]
        orders = [ends, ends[::-1]] if label.relation in symmetric else [ends]
        if label.relation != NA and (truth.complete or any((a[0], b[0]) in judged for a, b in orders)):
            (head, head_type), (tail, tail_type) = min(orders)
            relations.add(Item(label.relation, (head, tail), (head_type, tail_type)))
    return {Item(kind, (span,)) for span, kind in typed if truth.complete}, relations


def _untyped(relations: set[Item]) -> set[Item]:
    return {Item(item.name, item.spans) for item in relations}


def mistakes(document: int, missed: list[Item], spurious: list[Item]) -> Iterator[Mistake]:
    """Pair what was missed with what was predicted in its place, the nearest kinds of mistake first."""
    for kind in ("entity_type", "direction", "relation_type", "span"):
        for true in list(missed):
            if found := next((item for item in spurious if _kind(true, item) == kind), None):
                missed.remove(true)
                spurious.remove(found)
                yield Mistake(kind, document, true, found)
    yield from (Mistake("missed", document, true, None) for true in missed)
    yield from (Mistake("spurious", document, None, found) for found in spurious)


def _kind(true: Item, found: Item) -> str:
    is_mention, same_name = len(true.spans) == 1, true.name == found.name
    if true.spans == found.spans:
        return "entity_type" if is_mention or same_name else "relation_type"
    if true.spans == found.spans[::-1]:
        return "direction" if same_name else "relation_type"
    return "span" if (is_mention or same_name) and all(map(_overlap, true.spans, found.spans)) else ""


def _overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]
