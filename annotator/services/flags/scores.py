"""The arrays behind one version of the flags, as pages and exports read them."""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from annotator.models import FlagSet, Project
from annotator.models.flags import flags_file
from annotator.services.store.prepared import prepared
from mlcore.arrays import Arrays

LIKELY_WRONG = 0.5


class Score(NamedTuple):
    """One label's entry. A label that came after the flags has the defaults."""

    p_wrong: float | None = None
    attention: float | None = None
    suggestion: int = 0
    reversed: bool = False
    reason: int = 0
    second_reason: int = 0
    pattern: int = -1
    pattern_right: int = 0
    pattern_wrong: int = 0


@dataclass(frozen=True, eq=False)
class Scores(Arrays):
    """In the order of the label ids."""

    label: np.ndarray
    teach: np.ndarray
    p_wrong: np.ndarray
    attention: np.ndarray  # NaN before a run
    suggestion: np.ndarray  # a relation's id; 0 for none
    reversed: np.ndarray  # the suggestion holds from tail to head
    reason: np.ndarray
    second_reason: np.ndarray
    pattern: np.ndarray  # the same number for the same relation and wording between the mentions
    pattern_right: np.ndarray
    pattern_wrong: np.ndarray

    @cached_property
    def pattern_sizes(self) -> np.ndarray:
        return np.bincount(self.pattern)

    @cached_property
    def likely_wrong(self) -> int:
        return int((self.p_wrong > LIKELY_WRONG).sum())

    def column(self, name: str, labels: np.ndarray) -> np.ndarray:
        return look_up(self.label, getattr(self, name), labels)

    def of(self, labels: list[int]) -> list[Score]:
        at = look_up(self.label, None, np.array(labels, np.int64))
        known = at[~np.isnan(at)].astype(np.int64)
        found = (
            Score(*row)
            for row in zip(*(getattr(self, name)[known].tolist() for name in Score._fields), strict=True)
        )
        rows = [Score() if missing else next(found) for missing in np.isnan(at)]
        return [row if row.attention == row.attention else row._replace(attention=None) for row in rows]


def look_up(ids: np.ndarray, values: np.ndarray | None, wanted: np.ndarray) -> np.ndarray:
    """The values (by default, the places) of some of the sorted `ids`, and NaN for any that is not there."""
    if not len(ids):
        return np.full(len(wanted), np.nan)
    if values is not None and np.array_equal(ids, wanted):
        return values
    at = np.searchsorted(ids, wanted).clip(max=len(ids) - 1)
    return np.where(ids[at] == wanted, at if values is None else values[at], np.nan)


EMPTY = Scores(*(np.empty(0, np.int64) for _ in fields(Scores)))


def load(flags: FlagSet | None) -> Scores:
    return _mapped(flags.project_id, flags.file) if flags else EMPTY


@lru_cache(maxsize=2)
def _mapped(project: int, file: str) -> Scores:
    return Scores.mapped(flags_file(Project(pk=project), file))


_newest = prepared(lambda project: FlagSet.objects.filter(project=project)[:1])


def newest(project: Project) -> FlagSet | None:
    return next(iter(_newest(project)), None)
