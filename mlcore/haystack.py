"""Finding words in a million texts, whatever their letter case, by reading one flat file."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

END = b"\0"
_CHUNK = 1 << 19  # It stays in the processor's cache.


def folded(text: str) -> bytes:
    return text.casefold().encode()


def append(stream: BinaryIO, texts: Sequence[str]) -> np.ndarray:
    """Return where each starts, and then where a next one would."""
    parts = list(map(folded, texts))
    offsets = np.cumsum([stream.tell(), *(len(part) + 1 for part in parts)])
    stream.write(END.join([*parts, b""]))
    return offsets


def byte_offsets(text: str, offsets: np.ndarray) -> np.ndarray:
    """Where offsets of a text lie in its folded form."""
    if text.isascii():
        return offsets
    edges = np.unique(offsets)
    sizes = (len(folded(text[start:end])) for start, end in pairwise([0, *edges.tolist()]))
    return np.array(list(accumulate(sizes)))[np.searchsorted(edges, offsets)]


class Needle:
    def __init__(self, path: Path, words: str) -> None:
        self.path, self.bytes = path, folded(words)

    def hits(self, start: int, end: int) -> Iterator[np.ndarray]:
        """Where it starts in that part of the file, in order and a stretch at a time."""
        matcher, buffer = BytesAhoCorasick([self.bytes]), memoryview(bytearray(_CHUNK + len(self.bytes) - 1))
        overlaps = any(self.bytes.startswith(self.bytes[at:]) for at in range(1, len(self.bytes)))
        with self.path.open("rb", buffering=0) as stream:
            for at in range(start, end, _CHUNK):
                stream.seek(at)
                size = stream.readinto(buffer[: end - at])
                if found := matcher.find_matches_as_indexes(buffer[:size], overlapping=overlaps):
                    yield at + np.array([match[1] for match in found])

    def within(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether each of these parts holds it. Many are settled by one reading of all that lies between."""
        if len(starts) < 2_000:
            with self.path.open("rb", buffering=0) as stream:
                parts = zip(map(stream.seek, starts.tolist()), (ends - starts).tolist(), strict=True)
                return np.array([self.bytes in stream.read(size) for _, size in parts], bool)
        last = int(ends.max())
        hits = np.concatenate([*self.hits(int(starts.min()), last), [last]]).astype(starts.dtype)
        return hits[np.searchsorted(hits, starts)] <= ends - len(self.bytes)
