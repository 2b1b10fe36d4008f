"""Index arithmetic for lists of unequal length that lie end to end in one array."""

from collections.abc import Iterator

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each list starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def owners(lengths: np.ndarray) -> np.ndarray:
    """For each item, the number of its list."""
    return np.repeat(np.arange(len(lengths)), lengths)


def firsts_of(owner: np.ndarray) -> np.ndarray:
    """Where each list starts, given the number of each item's list."""
    return np.flatnonzero(np.diff(owner, prepend=-1))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges [start, start + length), joined."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def runs(offsets: np.ndarray, size: int) -> Iterator[tuple[int, int]]:
    """Cut the lists into runs [first, last) of at most `size` items. A longer list stands alone."""
    first = 0
    while first < len(offsets) - 1:
        last = max(first + 1, int(np.searchsorted(offsets, offsets[first] + size, side="right")) - 1)
        yield first, last
        first = last
