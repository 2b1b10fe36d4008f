"""Scoring settings by k-fold validation."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from mlcore import models
from mlcore.data import Row, pair_fraction
from mlcore.errors import InputError
from mlcore.metrics import facts_of, held_out
from mlcore.progress import SILENT, Progress


class _OneOf(Progress):
    """Shows a training run as a share of all of them. Its other stages are short."""

    def __init__(self, whole: Progress, done: int, total: int) -> None:
        self._whole, self._done, self._total, self._share = whole, done, total, 0.0

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        if stage == "Training":
            self._share = done / total
        self._whole.step(f"Model {self._done + 1} of {self._total}", self._done + self._share, self._total)


def cross_validate(
    name: str,
    rows: Sequence[Row],
    candidates: Sequence[Struct],
    *,
    folds: int = 3,
    dev: Sequence[Row] = (),
    progress: Progress = SILENT,
) -> Iterator[list[float]]:
    """For each of the `candidates`, the AUC on each fold. Folds go by unordered pair; `dev` stops early."""
    fold_of = [int(folds * pair_fraction(*row.pair, purpose="tuning")) for row in rows]
    tests = [[row for row, own in zip(rows, fold_of, strict=True) if own == fold] for fold in range(folds)]
    if not all(map(facts_of, tests)):
        raise InputError(f"There are too few facts for {folds} folds: one of them has none.")
    for number, settings in enumerate(candidates):
        areas = []
        for fold, test in enumerate(tests):
            part = _OneOf(progress, number * folds + fold, len(candidates) * folds)
            others = [row for row, own in zip(rows, fold_of, strict=True) if own != fold]
            model = models.train(name, others, dev=dev, settings=settings, progress=part)
            areas.append(held_out(model.predict(test, part), test).auc)
        yield areas
