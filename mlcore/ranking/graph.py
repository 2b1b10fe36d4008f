"""Triples of (head, pattern, tail) as a graph between pairs and patterns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np
from scipy import sparse

from mlcore.data import Row
from mlcore.flags.patterns import pattern

Key = TypeVar("Key", bound=Hashable)


class Ranking(NamedTuple):
    """Higher is more typical. Ties go to the lower number."""

    pairs: np.ndarray
    triples: np.ndarray


@dataclass(frozen=True, eq=False)
class Graph:
    pair: np.ndarray  # the number of each triple's pair
    pattern: np.ndarray
    offsets: np.ndarray | None = None  # for each pair, head's vector minus tail's; NaN if a name has none
    n_pairs: int = 0  # where some may have no triple

    @cached_property
    def counts(self) -> sparse.csr_array:
        """(n_pairs, n_patterns)"""
        shape = self.n_pairs or self.pair.max() + 1, self.pattern.max() + 1
        return sparse.csr_array((np.ones(len(self.pair)), (self.pair, self.pattern)), shape)


def numbered(keys: Sequence[Key]) -> tuple[list[Key], np.ndarray]:
    """The distinct keys and each one's number. Their order, and so that of ties, is a hash's."""
    distinct = sorted(set(keys), key=lambda key: (crc32(text := repr(key).encode()), text))
    number = {key: at for at, key in enumerate(distinct)}
    return distinct, np.fromiter(map(number.__getitem__, keys), np.int64, len(keys))


def pattern_of(row: Row) -> str:
    """The one that its file supplied, or else the words between its mentions."""
    supplied = row.extra and row.extra.get("pattern")
    return supplied if supplied and isinstance(supplied, str) else pattern(row)


def falling(*scores: np.ndarray) -> np.ndarray:
    """The order by the first score, then the next. Differences as small as rounding errors count as ties."""
    return np.lexsort([-np.round(one / (abs(one).max() or 1), 6) for one in scores[::-1]])


def by_place(order: np.ndarray) -> np.ndarray:
    """Scores from 1 for the first down to nearly 0."""
    scores = np.empty(len(order))
    scores[order] = 1 - np.arange(len(order)) / len(order)
    return scores
