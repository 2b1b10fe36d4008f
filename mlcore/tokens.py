"""Tokenise thousands of rows at once, as array operations on their code points.

A word is known by a 64-bit hash of its folded form (lower case, every digit 0, no punctuation around
it), so no string is ever made for a token. Saved models hold these hashes: changing them means a new
version of the model files.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from mlcore.data import Row, Span
from mlcore.ragged import offsets_of, ranges, runs

_SPACE, _LETTER, _ALONE = range(3)
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces.
_UNSPACED = ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x2E80, 0xA000), (0xF900, 0xFB00))
_BASE = np.uint64(0x9E3779B97F4A7C15)
_CHUNK_CHARACTERS = 200_000


@dataclass(frozen=True, slots=True)
class Tokens:
    """The tokens of some rows, end to end. Spans count tokens within the row and are never empty."""

    words: np.ndarray  # uint64 (n_tokens,)
    lengths: np.ndarray  # (n_rows,)
    head: np.ndarray  # (n_rows, 2)
    tail: np.ndarray  # (n_rows, 2)
    starts: np.ndarray  # (n_tokens,): in the rows' texts, as if joined by line breaks
    ends: np.ndarray

    def positions(self) -> np.ndarray:
        """Each token's place in its row."""
        return ranges(np.zeros_like(self.lengths), self.lengths)

    def distances(self, spans: np.ndarray) -> np.ndarray:
        """Each token's signed distance to the nearer edge of its row's span, and 0 inside it."""
        positions = self.positions()
        first, last = np.repeat(spans[:, 0], self.lengths), np.repeat(spans[:, 1] - 1, self.lengths)
        return positions - np.minimum(np.maximum(positions, first), last)


def tokenise(rows: Sequence[Row]) -> Iterator[Tokens]:
    """Yield the tokens of `rows`, a cache-sized run of rows at a time.

    A row's own tokens are used if it has any. Otherwise a token is a run of letters and digits, or any
    other visible character, or one character of a script without spaces. Mention edges always cut.
    """
    sizes = np.fromiter((len(row.text) + 1 for row in rows), np.int64, len(rows))
    for first, last in runs(offsets_of(sizes), _CHUNK_CHARACTERS):
        yield _tokenise(rows[first:last], offsets_of(sizes[first:last]))


def hash_words(words: Sequence[str]) -> np.ndarray:
    """The hashes that these words have as tokens."""
    offsets = offsets_of(np.array([len(word) for word in words], np.int64))
    codes = _code_points("".join(words))
    return _hash(codes, *_trimmed(_kinds(codes) == _LETTER, offsets[:-1], offsets[1:]))


def word_spans(
    text: str, tokens: Sequence[Span] | None = None, mentions: Sequence[Sequence[int]] = ()
) -> np.ndarray:
    """The (start, end) of each of `tokens`, or else of the text's words. The edges of `mentions` cut."""
    if tokens:
        spans = np.array(tokens, np.int64)
        inside, cut = np.zeros(len(text), bool), np.zeros(len(text) + 1, bool)
        inside[ranges(spans[:, 0], spans[:, 1] - spans[:, 0])] = True
        cut[spans] = True
    else:
        inside, cut = _divide(_kinds(_code_points(text)))
    for start, end in mentions:
        cut[[start, end]] = True
        for edge in (start, end - 1):
            if start < end and not inside[edge] and not text[edge].isspace():  # such as "_"
                inside[edge] = cut[edge] = cut[edge + 1] = True
    return np.stack([np.flatnonzero(inside & cut[:-1]), np.flatnonzero(inside & cut[1:]) + 1], axis=1)


def _divide(kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which characters are in a token, and the places i where none holds both character i - 1 and i."""
    cut = np.ones(len(kinds) + 1, bool)
    cut[1:-1] = (kinds[1:] != _LETTER) | (kinds[:-1] != _LETTER)
    return kinds != _SPACE, cut


def _tokenise(rows: Sequence[Row], offsets: np.ndarray) -> Tokens:
    codes = _code_points("\n".join(row.text for row in rows) + "\n")
    kinds = _kinds(codes)
    inside, cut = _divide(kinds)
    _impose_own_tokens(rows, offsets, inside, cut)

    edges = np.array([(row.head.start, row.head.end, row.tail.start, row.tail.end) for row in rows])
    edges += offsets[:-1, None]
    cut[edges] = True
    inside[edges[:, ::2]] = True  # even a blank mention gets a token

    starts, ends = np.flatnonzero(inside & cut[:-1]), np.flatnonzero(inside & cut[1:]) + 1
    firsts = np.searchsorted(starts, offsets)
    spans = np.searchsorted(starts, edges) - firsts[:-1, None]
    spans[:, 1::2] = np.maximum(spans[:, 1::2], spans[:, ::2] + 1)
    words = _hash(codes, *_trimmed(kinds == _LETTER, starts, ends))
    return Tokens(words, np.diff(firsts), spans[:, :2], spans[:, 2:], starts, ends)


def _impose_own_tokens(rows: Sequence[Row], offsets: np.ndarray, inside: np.ndarray, cut: np.ndarray) -> None:
    counts = np.array([len(row.tokens or ()) for row in rows])
    if not counts.any():
        return
    flat = chain.from_iterable(chain.from_iterable(row.tokens or () for row in rows))
    spans = np.fromiter(flat, np.int64).reshape(-1, 2) + np.repeat(offsets[:-1], counts)[:, None]
    own = np.repeat(counts > 0, np.diff(offsets))
    inside[own] = False
    inside[ranges(spans[:, 0], spans[:, 1] - spans[:, 0])] = True
    cut[:-1][own] = False
    cut[:-1] |= ~inside
    cut[1:] |= ~inside
    cut[spans] = True


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _kinds(codes: np.ndarray) -> np.ndarray:
    return _tables()[0].take(codes, mode="clip")


def _trimmed(letter: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leave out the punctuation around a word: files that split at spaces alone have "Paris," as a token."""
    filled = np.flatnonzero(ends - starts > 1)
    rough = filled[~(letter[starts[filled]] & letter[ends[filled] - 1])]
    if not len(rough):
        return starts, ends
    letters = np.flatnonzero(letter)
    first, last = np.searchsorted(letters, starts[rough]), np.searchsorted(letters, ends[rough]) - 1
    worded = first <= last
    starts, ends = starts.copy(), ends.copy()
    starts[rough[worded]], ends[rough[worded]] = letters[first[worded]], letters[last[worded]] + 1
    return starts, ends


def _hash(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A polynomial hash of every span, from one running sum. Overflow is the modulus."""
    folded = _tables()[1]
    powers = np.cumprod(np.full(len(codes) + 1, _BASE))
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum(folded.take(codes) * powers[:-1], out=sums[1:])
    # The first product gives every span the same leading power, wherever it stands.
    return (sums[ends] - sums[starts]) * powers[::-1][starts] * _inverse_power(len(codes) + 1)


def _inverse_power(exponent: int) -> np.uint64:
    return np.uint64(pow(int(_BASE), -exponent, 2**64))


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """The kind and the folded form of every character. Above the basic plane, each stands alone."""
    kinds = np.full(0x10001, _ALONE, np.uint8)
    folded = np.arange(0x110000, dtype=np.uint32)
    for code in range(0x10000):
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] == "Z" or category in ("Cc", "Cf") or character == "_":
            kinds[code] = _SPACE
        elif category[0] in "LMN":
            kinds[code] = _LETTER
            folded[code] = ord("0" if category == "Nd" else character.lower()[0])
    for start, end in _UNSPACED:
        kinds[start:end][kinds[start:end] == _LETTER] = _ALONE
    return kinds, folded
