"""Finding a trained run, and using it on labels whose relations have changed since."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from annotator.models import Project, Run, Snapshot
from annotator.services.schema import Schema
from mlcore import models
from mlcore.data import Document, Row
from mlcore.errors import InputError
from mlcore.extraction import Extraction, FoundLabel
from mlcore.prediction import Prediction
from mlcore.progress import Progress


def find(project: Project, pk: int | None) -> Run:
    """By default, the newest."""
    run = project.runs.filter(pk=pk).first() if pk else project.runs.first()
    if run is None:
        raise InputError(
            f"There is no run {pk} in {project}." if pk else f"{project} has no run yet. Train a model first."
        )
    return run


def newest_span_run(project: Project, pk: int | None = None) -> Run:
    runs = project.runs.of_kind("span")
    if run := (runs.filter(pk=pk) if pk else runs).first():
        return run
    raise InputError(
        f"There is no SpERT run {pk} in {project}."
        if pk
        else f"{project} has no SpERT run yet. Train one first."
    )


def relations_now(run: Run, schema: Schema) -> dict[str, tuple[int, bool]]:
    """For each name that a run knows: the relation that it is now, and whether that has been inverted."""
    followed = {name: schema.follow(0, pk) for pk, name in run.snapshot.relation_names.items()}
    return {name: (successor, bool(inverted)) for name, (inverted, successor) in followed.items()}


class LoadedSpanRun:
    """It speaks in the relations of `snapshot`, through any rename, merge or inversion since training."""

    def __init__(self, run: Run, snapshot: Snapshot, model: Any = None) -> None:
        self.model = model or models.load(run.folder)
        schema, names = Schema.of(snapshot.project, snapshot.position), snapshot.relation_names
        self.ids = {name: pk for pk, name in names.items()}
        self.relations = {relation.name: relation for relation in schema.named_as_in(snapshot)}
        self.now = {
            old: (self.relations[names[pk]], inverted)
            for old, (pk, inverted) in relations_now(run, schema).items()
        }

    def extract(self, documents: Sequence[Document], progress: Progress) -> Iterator[Extraction]:
        for document, found in zip(documents, self.model.extract(documents, progress), strict=True):
            types = {(m.start, m.end): m.type for m in found.mentions} | {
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

    def predict(self, rows: Sequence[Row], progress: Progress) -> Prediction:
        prediction = self.model.predict(rows, progress)
        by_direction = {False: prediction.scores}
        if any(inverted for _, inverted in self.now.values()):
            backwards = self.model.predict([_swapped(row) for row in rows], progress)
            index = {(tail, head): at for at, (head, tail) in enumerate(backwards.pairs)}
            by_direction[True] = backwards.scores[[index[pair] for pair in prediction.pairs]]
        columns: dict[str, NDArray[np.float32]] = {}
        for at, old in enumerate(prediction.relations):
            name, inverted = self.now[old]
            columns[name] = np.maximum(columns.get(name, 0), by_direction[inverted][:, at])
        return Prediction(
            pairs=prediction.pairs, relations=list(columns), scores=np.column_stack(list(columns.values()))
        )

    def attention(self, rows: Sequence[Row], progress: Progress) -> NDArray[np.float32]:
        then = {name: (old, inverted) for old, (name, inverted) in self.now.items()}
        then |= {old: (old, now[1]) for old, now in self.now.items() if old == now[0]}

        def as_trained(row: Row) -> Row:
            old, inverted = then.get(row.relation, ("", False))
            row = row if old == row.relation else structs.replace(row, relation=old)
            return _swapped(row) if inverted else row

        return self.model.attention([as_trained(row) for row in rows], progress)


def _swapped(row: Row) -> Row:
    return structs.replace(row, head=row.tail, tail=row.head)
