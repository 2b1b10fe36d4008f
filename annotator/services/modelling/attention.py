"""Each label's attention in its bag, kept beside the run that gave it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotator.models import Run, Snapshot
from annotator.services.flags import scores
from annotator.services.modelling.loaded_runs import LoadedRun
from annotator.services.running.work import Work
from annotator.services.store.stored_labels import Entry
from mlcore.arrays import Arrays


@dataclass(frozen=True, eq=False)
class Attention(Arrays):
    label: np.ndarray
    weight: np.ndarray


def _path(run: Run) -> Path:
    return run.job.output / "attention.safetensors"


def store(work: Work, run: Run, model: LoadedRun, labels: list[Entry]) -> None:
    weights = model.attention([entry.row for entry in labels], work)
    Attention(np.array([entry.label for entry in labels]), weights).save(_path(run))


def complete(work: Work, run: Run | None, snapshot: Snapshot, labels: list[Entry]) -> None:
    """Give a run's attention to labels that came after it."""
    if run and not np.array_equal(Attention.load(_path(run)).label, [entry.label for entry in labels]):
        store(work, run, LoadedRun(run, snapshot), labels)


def of(run: Run | None, labels: np.ndarray) -> np.ndarray:
    """NaN where there is none."""
    if run is None:
        return np.full(len(labels), np.nan, np.float32)
    stored = Attention.load(_path(run))
    return scores.look_up(stored.label, stored.weight, labels).astype(np.float32)
