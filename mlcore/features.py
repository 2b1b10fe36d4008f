"""Sparse features of a candidate that leave out the names of its mentions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from mlcore.data import Row
from mlcore.progress import Progress
from mlcore.ragged import offsets_of, owners
from mlcore.tokens import Tokens, hash_words, tokenise

_BITS = 18
_HEAD, _TAIL = np.uint64(1), np.uint64(2)
_MIX = np.uint64(0xD6E8FEB86659FD93)
_NEAR = 4
_FAR = 20
# For each kind of feature: the rows that have one, its key, and its weight.
Kinds = Iterator[tuple[np.ndarray, np.ndarray, np.ndarray | float]]


def masked_features(rows: Sequence[Row], progress: Progress) -> sparse.csr_array:
    """One row of hashed features for each of `rows`, of length 1."""
    return _hashed(rows, lambda tokens, _: _words(tokens), _BITS, progress)


def lexical_features(rows: Sequence[Row], progress: Progress) -> sparse.csr_array:
    """Those, and the conjunctions of Mintz et al. (2009)."""
    return _hashed(rows, lambda tokens, own: chain(_words(tokens), _conjunctions(tokens, own)), 22, progress)


def _hashed(
    rows: Sequence[Row], kinds: Callable[[Tokens, Sequence[Row]], Kinds], bits: int, progress: Progress
) -> sparse.csr_array:
    blocks, done = [], 0
    for tokens in tokenise(rows):
        progress.step("Reading sentences", done, len(rows))
        size = len(tokens.lengths)
        blocks.append(_block(kinds(tokens, rows[done : done + size]), size, bits))
        done += size
    return sparse.vstack(blocks, format="csr") if blocks else sparse.csr_array((0, 1 << bits))


def _block(kinds: Kinds, size: int, bits: int) -> sparse.csr_array:
    rows, columns, weights = [], [], []
    for kind, (row, key, weight) in enumerate(kinds):
        rows.append(row.astype(np.int32))
        columns.append((_join(key, np.uint64(kind)) >> np.uint64(64 - bits)).astype(np.int32))
        weights.append(np.broadcast_to(weight, row.shape).astype(np.float32))
    entries = np.concatenate(weights), (np.concatenate(rows), np.concatenate(columns))
    block = sparse.csr_array(entries, shape=(size, 1 << bits))
    norms = np.sqrt(np.add.reduceat(block.data**2, block.indptr[:-1]))
    block.data /= np.repeat(norms, np.diff(block.indptr))
    return block


def _conjunctions(tokens: Tokens, rows: Sequence[Row]) -> Kinds:
    """The mentions' order and types: alone, with all the words between, and with 1 and 2 on either side."""
    every, starts = np.arange(len(rows)), offsets_of(tokens.lengths)[:-1]
    types = (hash_words([getattr(row, end).type for row in rows]) for end in ("head", "tail"))
    key = _join(_join(*types), (tokens.head[:, 0] < tokens.tail[:, 0]).astype(np.uint64))
    yield every, key, 1.0
    head, tail = tokens.distances(tokens.head), tokens.distances(tokens.tail)
    between, key = head * tail < 0, key.copy()
    np.add.at(key, owners(tokens.lengths)[between], _join(tokens.words, abs(head).astype(np.uint64))[between])
    yield every, key, 1.0
    first, end = np.minimum(tokens.head, tokens.tail)[:, 0], np.maximum(tokens.head, tokens.tail)[:, 1]
    for reach in (1, 2):
        for place in (first - reach, end + reach - 1):
            there = (place >= 0) & (place < tokens.lengths)
            key = _join(key, tokens.words.take(starts + place, mode="clip") * there)
        yield every, key, 1.0


def _words(tokens: Tokens) -> Kinds:
    head, tail = tokens.distances(tokens.head), tokens.distances(tokens.tail)
    row, position = owners(tokens.lengths), tokens.positions()
    # Each mention shrinks to one marker, so that not even the length of its name is left.
    marker = np.where(position == tokens.head[row, 0], _HEAD, 0) + np.where(
        position == tokens.tail[row, 0], _TAIL, 0
    )
    nearest = np.minimum(abs(head), abs(tail))
    kept = (marker > 0) | ((nearest > 0) & (nearest <= _FAR))
    word = np.where(marker > 0, marker, tokens.words)[kept]
    row, nearest, head, tail = row[kept], nearest[kept], head[kept], tail[kept]
    between = (head > 0) != (tail > 0)
    zone = (np.sign(head) * 3 + np.sign(tail) + 4).astype(np.uint64)
    gap = np.maximum(tokens.head[:, 0] - tokens.tail[:, 1], tokens.tail[:, 0] - tokens.head[:, 1]).clip(0)
    fading = 1 / np.sqrt(np.maximum(nearest, 1))

    plain = nearest > 0
    yield row[plain], word[plain], fading[plain]
    close = plain & (between | (nearest <= _NEAR))
    yield row[close], _join(word, zone)[close], fading[close]
    joined = (row[1:] == row[:-1]) & (np.maximum(nearest[1:], nearest[:-1]) <= _NEAR)
    yield row[1:][joined], _join(word[:-1], word[1:])[joined], fading[1:][joined]

    every = np.arange(len(tokens.lengths))
    order = (tokens.head[:, 0] < tokens.tail[:, 0]).astype(np.uint64)
    yield every, _join(np.round(2 * np.log2(gap + 1)).astype(np.uint64), order), 1.0
    path = order.copy()
    np.add.at(path, row[between & plain], _join(word, abs(head).astype(np.uint64))[between & plain])
    short = gap <= 2 * _NEAR
    yield every[short], path[short], 1.0


def _join(first: np.ndarray, second: np.ndarray | np.uint64) -> np.ndarray:
    """One well-mixed hash of two."""
    mixed = (first + np.uint64(1)) * _MIX
    return ((mixed ^ (mixed >> np.uint64(32))) + second) * _MIX
