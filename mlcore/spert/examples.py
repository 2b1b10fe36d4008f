"""What a passage teaches: its annotations, and negatives drawn anew for each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from mlcore.data import Document
from mlcore.spert.passages import Passage, spans_of
from mlcore.spert.schema import Schema
from mlcore.spert.settings import SpertSettings

ANY_TYPE = -1


@dataclass(frozen=True, slots=True)
class Example:
    passage: Passage
    complete: bool
    spans: np.ndarray  # (n_mentions, 2), in words
    classes: np.ndarray
    pairs: np.ndarray  # (n_pairs, 2): places in `spans` of the pairs that have a label, NA included
    targets: np.ndarray  # (n_pairs, n_relations)

    def with_negatives(self, settings: SpertSettings, rng: np.random.Generator) -> "Example":
        """Only a complete document says that what it leaves out is not there."""
        if not self.complete:
            return self
        others = self.passage.spans(settings.max_width, but=self.spans)
        spans = np.concatenate([self.spans, others[rng.permutation(len(others))[: settings.negative_spans]]])
        ends = self.spans if settings.negatives == "strong" else spans
        free = (ends[:, None] != ends).any(axis=2)
        free[self.pairs[:, 0], self.pairs[:, 1]] = False
        unrelated = np.argwhere(free)
        unrelated = unrelated[rng.permutation(len(unrelated))[: settings.negative_pairs]]
        return Example(
            self.passage,
            self.complete,
            spans,
            np.pad(self.classes, (0, len(spans) - len(self.spans))),
            np.concatenate([self.pairs, unrelated]),
            np.pad(self.targets, ((0, len(unrelated)), (0, 0))),
        )


def examples_of(
    documents: Sequence[Document], passages: Iterator[Passage], schema: Schema
) -> Iterator[Example]:
    class_of = {name: number for number, name in enumerate(schema.types, 1)}
    column_of = {relation.name: column for column, relation in enumerate(schema.relations)}
    for number, own in groupby(passages, lambda passage: passage.document):
        document = documents[number]
        spans = spans_of(document)
        classes = np.array([class_of.get(mention.type, ANY_TYPE) for mention in document.mentions], np.int64)
        known: dict[tuple[int, int], np.ndarray] = {}
        for label in document.labels:
            column = column_of.get(label.relation)
            both = column is not None and schema.relations[column].symmetric
            for pair in [(label.head, label.tail), (label.tail, label.head)][: 1 + both]:
                target = known.setdefault(pair, np.zeros(len(column_of), np.float32))
                if column is not None:
                    target[column] = 1
        pairs = np.array(list(known), np.int64).reshape(-1, 2)
        targets = np.array(list(known.values()), np.float32).reshape(len(known), len(column_of))
        for passage in own:
            inside, words = passage.locate(spans)
            if len(inside) or document.complete:
                kept = np.isin(pairs, inside).all(axis=1)
                places = np.searchsorted(inside, pairs[kept])
                yield Example(passage, document.complete, words, classes[inside], places, targets[kept])
