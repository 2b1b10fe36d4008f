"""Statistics of the group that each label belongs to."""

from collections.abc import Hashable, Iterable

import numpy as np


def number(keys: Iterable[Hashable]) -> np.ndarray:
    """Equal keys get equal numbers, counted from 0."""
    seen: dict[Hashable, int] = {}
    return np.fromiter((seen.setdefault(key, len(seen)) for key in keys), np.int32)


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)[1].astype(np.int32)


def total(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return np.bincount(group, values)[group]


def mean_of_others(values: np.ndarray, group: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Over the rest of each one's group, where `counts`; drawn towards 0 in a small group."""
    counted = np.where(counts, values, 0)
    return (total(counted, group) - counted) / (total(counts, group) - counts + 1)


def rank_within(group: np.ndarray) -> np.ndarray:
    """How many earlier entries are of the same group."""
    order = np.argsort(group, kind="stable")
    ranks = np.empty(len(group), np.int64)
    ranks[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return ranks
