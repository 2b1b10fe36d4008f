"""Tokenised candidates as a network reads them: cropped, and packed end to end with no padding."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from mlcore.bags.vocabulary import Vocabulary
from mlcore.progress import Progress
from mlcore.ragged import offsets_of, ranges
from mlcore.tokens import Tokens

MAX_DISTANCE = 30
_CHUNK = 1_000_000


@dataclass(frozen=True, slots=True)
class Sentences:
    offsets: np.ndarray  # (n_sentences + 1,)
    words: np.ndarray  # (n_tokens,): hashes, or the numbers that a vocabulary gave them
    places: np.ndarray  # uint8 (n_tokens, 4): head distance, tail distance, piece and tag
    cropped: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def numbered(self, vocabulary: Vocabulary, progress: Progress) -> "Sentences":
        numbers = np.empty(len(self.words), np.int32)
        for start in range(0, len(numbers), _CHUNK):
            progress.step("Looking up words", start, len(numbers))
            numbers[start : start + _CHUNK] = vocabulary.numbers(self.words[start : start + _CHUNK])
        return replace(self, words=numbers)

    def lengths(self, chosen: np.ndarray) -> np.ndarray:
        return self.offsets[chosen + 1] - self.offsets[chosen]


def pack(
    chunks: Iterable[tuple[Tokens, np.ndarray | int]], *, total: int, max_length: int, progress: Progress
) -> Sentences:
    """Join runs of tokens, each with its tags, from `total` rows."""
    lengths, words, places = [np.empty(0, np.int64)], [np.empty(0, np.uint64)], [np.empty((0, 4), np.uint8)]
    done = cropped = 0
    for tokens, tags in chunks:
        progress.step("Tokenising", done, total)
        kept = kept_tokens(tokens, max_length)
        lengths.append(np.minimum(tokens.lengths, max_length))
        words.append(tokens.words[kept])
        places.append(_places(tokens, tags).take(kept, axis=0))
        done += len(tokens.lengths)
        cropped += int((tokens.lengths > max_length).sum())
    offsets = offsets_of(np.concatenate(lengths))
    return Sentences(offsets, np.concatenate(words), np.concatenate(places), cropped)


def _places(tokens: Tokens, tags: np.ndarray | int) -> np.ndarray:
    head, tail = tokens.distances(tokens.head), tokens.distances(tokens.tail)
    places = np.empty((len(head), 4), np.uint8)
    places[:, 0] = head.clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
    places[:, 1] = tail.clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
    places[:, 2] = np.add(head > 0, tail > 0, dtype=np.uint8)
    places[:, 3] = tags
    return places


def kept_tokens(tokens: Tokens, limit: int) -> np.ndarray:
    """The tokens of a window around both mentions. If they lie too far apart, its middle is dropped."""
    first = np.minimum(tokens.head[:, 0], tokens.tail[:, 0])
    extent = np.maximum(tokens.head[:, 1], tokens.tail[:, 1]) - first
    width = np.minimum(tokens.lengths, np.maximum(limit, extent + limit // 4))
    start = offsets_of(tokens.lengths)[:-1] + np.clip(
        first - (width - extent) // 2, 0, tokens.lengths - width
    )
    size = np.minimum(width, limit)
    left, right = size // 2, size - size // 2
    return ranges(np.c_[start, start + width - right].ravel(), np.c_[left, right].ravel())
