"""The arrays behind one version of the flags."""

from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from annotator.models import FlagSet

LIKELY_WRONG = 0.5


class Score(NamedTuple):
    p_wrong: float | None = None
    attention: float | None = None
    suggestion: int | None = None
    p_suggestion: float | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """In the order of the label ids. NaN is unknown, and suggestion 0 is none."""

    label: NDArray[np.int64]
    p_wrong: NDArray[np.float32]
    attention: NDArray[np.float32]
    suggestion: NDArray[np.int64]
    p_suggestion: NDArray[np.float32]

    def save(self, path: Path) -> None:
        order = np.argsort(self.label)
        save_file({field.name: getattr(self, field.name)[order] for field in fields(self)}, path)

    def column(self, name: str, labels: NDArray[np.int64]) -> NDArray[np.float64]:
        """NaN for the labels that came after these flags."""
        if not len(self.label):
            return np.full(len(labels), np.nan)
        at = np.searchsorted(self.label, labels).clip(max=len(self.label) - 1)
        return np.where(self.label[at] == labels, getattr(self, name)[at], np.nan)

    def of(self, labels: list[int]) -> list[Score]:
        columns = [self.column(name, np.array(labels, np.int64)).tolist() for name in Score._fields]
        known = [[None if value != value else value for value in column] for column in columns]
        return [
            Score(wrong, weight, int(better or 0) or None, p)
            for wrong, weight, better, p in zip(*known, strict=True)
        ]

    def suspects(self) -> dict[int, bool]:
        """For each label with a flag, whether the flag rejects it."""
        flagged = ~np.isnan(self.p_wrong)
        return dict(
            zip(self.label[flagged].tolist(), (self.p_wrong[flagged] > LIKELY_WRONG).tolist(), strict=True)
        )


EMPTY = Scores(*(np.empty(0, np.int64) for _ in fields(Scores)))  # type: ignore[arg-type]


@lru_cache(maxsize=4)
def load(flags: FlagSet | None) -> Scores:
    return Scores(**load_file(flags.path)) if flags else EMPTY
