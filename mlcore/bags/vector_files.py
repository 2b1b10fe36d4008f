"""Read word vectors: GloVe's text form and word2vec's text and binary forms, each also as gzip."""

import gzip
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mlcore.errors import InputError
from mlcore.progress import Progress
from mlcore.tokens import hash_words

_CHUNK = 5_000
_MAX_SIZE = 4096

Entry = tuple[str, np.ndarray]


def read_vectors(
    path: Path, *, wanted: np.ndarray, first: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The hashes and vectors of the `wanted` words and of the file's `first` words, in file order.

    Of several words that fold to the same hash ("The", "the"), the earliest is kept.
    """
    words, vectors, read = [], [], 0
    missing = set(wanted.tolist())
    try:
        with _open(path) as file:
            entries = _entries(file, path.name)
            while chunk := list(islice(entries, _CHUNK)):
                progress.step("Reading word vectors", read)
                for word, (_, vector) in zip(hash_words([e[0] for e in chunk]).tolist(), chunk, strict=True):
                    if read < first or word in missing:
                        missing.discard(word)
                        words.append(word)
                        vectors.append(vector)
                    read += 1
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
    if not words:
        raise InputError(f"{path.name}: holds no word vectors.")
    hashes = np.array(words, np.uint64)
    earliest = np.sort(np.unique(hashes, return_index=True)[1])
    return hashes[earliest], np.stack(vectors)[earliest]


def _open(path: Path) -> BufferedIOBase:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def _entries(file: BufferedIOBase, name: str) -> Iterator[Entry]:
    header = file.readline(1 << 20).removeprefix(b"\xef\xbb\xbf")
    fields = header.split()
    counted = len(fields) == 2 and all(field.isdigit() for field in fields)
    size = int(fields[1]) if counted else len(fields) - 1
    if not 1 <= size <= _MAX_SIZE:
        raise InputError(f"{name}:1: expected a word and its numbers, or word2vec's line of count and size.")
    if not counted:
        return _text_entries(enumerate(chain([header], file), 1), size, name)
    sample = file.read(4 * size + 200).partition(b" ")[2][: 4 * size]
    file.seek(len(header))
    if _is_text(sample):
        return _text_entries(enumerate(file, 2), size, name)
    return _binary_entries(file, int(fields[0]), size, name)


def _is_text(sample: bytes) -> bool:
    """Raw floats soon hold a control byte or break UTF-8. The sample may end inside a character."""
    text = sample.decode(errors="replace").rstrip("\ufffd")
    return all(character != "\ufffd" and (character >= " " or character in "\t\r\n") for character in text)


def _text_entries(lines: Iterator[tuple[int, bytes]], size: int, name: str) -> Iterator[Entry]:
    for number, line in lines:
        # Split from the right: some GloVe words contain spaces.
        fields = line.rsplit(None, size)
        if not fields:
            continue
        if len(fields) <= size:
            raise InputError(f"{name}:{number}: expected a word and {size} numbers, found {len(fields) - 1}.")
        try:
            vector = np.array(fields[1:], np.float32)
        except ValueError:
            raise InputError(f"{name}:{number}: the last {size} fields are not all numbers.") from None
        yield _entry(fields[0], vector, f"{name}:{number}")


def _binary_entries(file: BufferedIOBase, count: int, size: int, name: str) -> Iterator[Entry]:
    for number in range(1, count + 1):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        data = file.read(4 * size)
        if len(data) < 4 * size:
            raise InputError(f"{name}: ends in word {number:,}, but its first line promises {count:,}.")
        yield _entry(bytes(word).lstrip(b"\n"), np.frombuffer(data, "<f4"), f"{name}: word {number:,}")


def _entry(word: bytes, vector: np.ndarray, place: str) -> Entry:
    if not np.isfinite(vector).all():
        raise InputError(f"{place}: the vector holds a value that is not finite.")
    return word.decode(errors="replace"), vector
