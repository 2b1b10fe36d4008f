"""Using a trained run on labels whose relations have changed since."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from annotator.models import Run, Snapshot
from annotator.services.imports import parses
from annotator.services.store.schema import Schema
from mlcore import models
from mlcore.data import Document, Row
from mlcore.extraction import Extraction, FoundLabel, as_posed
from mlcore.prediction import Examination, HeatMap, Prediction
from mlcore.progress import Progress


def relations_now(run: Run, schema: Schema) -> dict[str, tuple[int, bool]]:
    """For each name that a run knows: the relation that it is now, and whether that has been inverted."""
    followed = {name: schema.follow(0, pk) for pk, name in run.snapshot.relation_names.items()}
    return {name: (successor, bool(inverted)) for name, (inverted, successor) in followed.items()}


class LoadedSpanRun:
    """A span or pair model. It speaks in the relations of `snapshot`, whatever became of its own."""

    def __init__(self, run: Run, snapshot: Snapshot, model: Any = None) -> None:
        self.model = model or models.load(run.folder)
        schema, names = Schema.of(snapshot.project, snapshot.position), snapshot.relation_names
        self.run = run
        self.ids = {name: pk for pk, name in names.items()}
        self.relations = {relation.name: relation for relation in schema.named_as_in(snapshot)}
        self.now = {
            old: (self.relations[names[pk]], inverted)
            for old, (pk, inverted) in relations_now(run, schema).items()
        }

    def posed(self, document: Document) -> Document:
        """What it may see of a document."""
        return as_posed(document) if self.run.kind == "span" else structs.replace(document, labels=())

    def extract(self, documents: Sequence[Document], progress: Progress) -> Iterator[Extraction]:
        parses.for_model(self.run.project, documents, self.model.settings, progress)
        for document, found in zip(documents, self.model.extract(documents, progress), strict=True):
            types = {one.span: one.type for one in found.mentions} | {
                m.span: m.type for m in document.mentions
            }
            labels = {}
            for label in sorted(found.labels, key=lambda label: label.score):
                relation, inverted = self.now[label.relation]
                head, tail = (label.tail, label.head) if inverted else (label.head, label.tail)
                if relation.allows(types[head], types[tail]):
                    labels[head, tail, relation.name] = FoundLabel(head, tail, relation.name, label.score)
            yield structs.replace(found, labels=[labels[key] for key in sorted(labels)])


class LoadedRun:
    """It speaks in the relations of `snapshot`, through any rename, merge or inversion since training."""

    def __init__(self, run: Run, snapshot: Snapshot, model: Any = None) -> None:
        self.model = model or models.load(run.folder)
        schema, names = Schema.of(snapshot.project, snapshot.position), snapshot.relation_names
        # For each relation of the model: its name now, and whether it has been inverted.
        self.now = {
            old: (names[pk], inverted)
            for old, (pk, inverted) in relations_now(run, schema).items()
            if old in self.model.relations
        }
        self.then = {name: (old, inverted) for old, (name, inverted) in self.now.items()}
        self.then |= {old: (old, now[1]) for old, now in self.now.items() if old == now[0]}
        self.relations = sorted(self.then)

    def predict(self, rows: Sequence[Row], progress: Progress) -> Prediction:
        return self._prediction(self._each_way(self.model.predict, rows, progress))

    def examine(self, rows: Sequence[Row], progress: Progress) -> Examination:
        found = self._each_way(self.model.examine, rows, progress)
        alone, twos = (self._joined([getattr(one, name) for one in found]) for name in ("alone", "twos"))
        return Examination(self._prediction([one.bags for one in found]), found[0].candidates, alone, twos)

    def attention(self, rows: Sequence[Row], progress: Progress) -> NDArray[np.float32]:
        return self.model.attention(list(map(self._as_trained, rows)), progress)

    def heat_maps(self, row: Row) -> list[HeatMap]:
        return self.model.heat_maps(self._as_trained(row))

    def _each_way(self, read: Callable[..., Any], rows: Sequence[Row], progress: Progress) -> list[Any]:
        """Forwards, and backwards too if a relation has been inverted. Both list the pairs in one order."""
        inverted = any(inverted for _, inverted in self.now.values())
        return [read(rows, progress), *([read(list(map(_swapped, rows)), progress)] if inverted else [])]

    def _prediction(self, found: list[Prediction]) -> Prediction:
        return replace(found[0], relations=self.relations, scores=self._joined([one.scores for one in found]))

    def _joined(self, by_direction: list[np.ndarray]) -> np.ndarray:
        """From the model's relations on the last axis to today's. Merged ones take their highest score."""
        joined = np.zeros((*by_direction[0].shape[:-1], len(self.relations)), np.float32)
        for at, old in enumerate(self.model.relations):
            name, inverted = self.now[old]
            column = joined[..., self.relations.index(name)]
            np.maximum(column, by_direction[inverted][..., at], out=column)
        return joined

    def _as_trained(self, row: Row) -> Row:
        old, inverted = self.then.get(row.relation, ("", False))
        row = row if old == row.relation else structs.replace(row, relation=old)
        return _swapped(row) if inverted else row


def _swapped(row: Row) -> Row:
    return structs.replace(row, head=row.tail, tail=row.head)
