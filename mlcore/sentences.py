"""Dividing a text into sentences, with Wikimedia's sentencex."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import sentencex

from mlcore.data import Span

LONGEST = 2000
_SUSPICIOUS = 600
# The library's time grows with the square of the length of a text that is not ASCII.
_WINDOW = 4000
_ENCLOSING = re.compile("""["'`“”‘’„«»‹›「」『』《》()（）\\[\\]{}<>]""")


def split(text: str, names: Sequence[Span] = ()) -> Iterator[Span]:
    """The sentences, without the space around them. None ends inside one of `names`, which are in order."""
    inside = bytearray(len(text) + 1)
    for start, end in names:
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    start = 0
    for end in _ends(text):
        if inside[end]:
            continue
        while start < end:
            cut = end if end - start <= LONGEST else min(end, inside.index(0, _forced_end(text, start)))
            sentence = text[start:cut]
            if stripped := sentence.strip():
                first = cut - len(sentence.lstrip())
                yield first, first + len(stripped)
            start = cut


def around(text: str, start: int, end: int) -> Span:
    """The sentences that a span touches, as one span."""
    offset = max(0, start - LONGEST)
    edges = [start, end]
    for first, last in split(text[offset : end + LONGEST]):
        if first + offset < end and start < last + offset:
            edges += first + offset, last + offset
    return min(edges), max(edges)


def _ends(text: str) -> Iterator[int]:
    start = 0
    while start + _WINDOW < len(text):
        # The last sentence of a window may go on, so the next window reads it again.
        ends = [start + end for end in _window_ends(text[start : start + _WINDOW])[:-1]]
        yield from ends
        start = ends[-1] if ends else start + _WINDOW // 2
    yield from (start + end for end in _window_ends(text[start:]))


def _window_ends(text: str) -> list[int]:
    ends = []
    for start, end in pairwise([0, *_library_ends(text)]):
        if end - start > _SUSPICIOUS:
            # The library keeps what is quoted or bracketed together, so one stray mark can join a page.
            ends += [start + inner for inner in _library_ends(_ENCLOSING.sub(" ", text[start:end]))]
        else:
            ends.append(end)
    return ends


def _library_ends(text: str) -> list[int]:
    # The English rules also know the full stops of Chinese, Japanese, Hindi and other scripts.
    ends = [boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", text)]
    return [*ends[:-1], len(text)]


def _forced_end(text: str, start: int) -> int:
    """Where to divide text that has no sentence end: at the first line end, or else the last space."""
    limit = start + LONGEST
    return text.find("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
