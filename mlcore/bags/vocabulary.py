"""The words that have a vector."""

import numpy as np

from mlcore.progress import Progress

UNKNOWN = 0
_CHUNK = 4_000_000


class Vocabulary:
    """Numbers word hashes from 1 in the order given; any other word is `UNKNOWN`."""

    def __init__(self, words: np.ndarray) -> None:
        self.words = words
        self._numbers = np.argsort(words).astype(np.int32) + 1
        self._sorted = np.sort(words)

    def __len__(self) -> int:
        return len(self.words) + 1

    def numbers(self, words: np.ndarray) -> np.ndarray:
        if not len(self.words):
            return np.full(len(words), UNKNOWN, np.int32)
        places = np.minimum(np.searchsorted(self._sorted, words), len(self.words) - 1)
        return np.where(self._sorted[places] == words, self._numbers[places], UNKNOWN)


def count_words(words: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The distinct hashes among `words` and their counts, the most frequent first."""
    parts = []
    for start in range(0, len(words), _CHUNK):
        progress.step("Counting words", start, len(words))
        parts.append(np.unique(words[start : start + _CHUNK], return_counts=True))
    distinct, inverse = np.unique(np.concatenate([part[0] for part in parts]), return_inverse=True)
    counts = np.bincount(inverse, np.concatenate([part[1] for part in parts]))
    order = np.argsort(-counts, kind="stable")
    return distinct[order], counts[order]
