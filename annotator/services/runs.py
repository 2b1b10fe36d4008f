"""Finding a trained run, and using it on labels whose relations have changed since."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from annotator.models import Project, Run, Snapshot
from annotator.services.schema import Schema
from mlcore import models
from mlcore.data import Row
from mlcore.errors import InputError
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


class LoadedRun:
    """It speaks in the relations of `snapshot`, through any rename, merge or inversion since training."""

    def __init__(self, run: Run, snapshot: Snapshot, model: Any = None) -> None:
        self.model = model or models.load(run.folder)
        schema, names = Schema.of(snapshot.project, snapshot.position), snapshot.relation_names
        # For each relation of the model: its name now, and whether it has been inverted.
        self.now: dict[str, tuple[str, bool]] = {}
        for pk, name in run.snapshot.relation_names.items():
            if name in self.model.relations:
                inverted, successor = schema.follow(0, pk)
                self.now[name] = names[successor], bool(inverted)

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
