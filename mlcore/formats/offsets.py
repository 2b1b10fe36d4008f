"""What a file's offsets count, going by the words that it says stand there."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from mlcore.data import Span

Convert = Callable[[int], int]


def squeezed(text: str) -> str:
    return "".join(text.split())


def counting(text: str, claims: Sequence[tuple[Sequence[Span], str]]) -> tuple[str, Convert]:
    """The way of counting that most claims fit, in words unless it is code points, and its conversion.

    A claim is the parts of a mention, and its words.
    """
    best: tuple[int, str, Convert] = (-1, "", int)
    for name, convert in _countings(text):
        fitting = 0
        for parts, words in claims:
            found = " ".join(text[convert(start) : convert(end)] for start, end in parts)
            fitting += 2 if found == words else squeezed(found) == squeezed(words)
        if fitting > best[0]:
            best = fitting, name, convert
        if fitting == 2 * len(claims):
            break
    return best[1:]


def _countings(text: str) -> Iterator[tuple[str, Convert]]:
    yield "", int
    if not text.isascii():
        yield "UTF-16 units", _by_width(text, lambda character: 1 + (character > "\uffff"))
        yield "bytes of UTF-8", _by_width(text, lambda character: len(character.encode()))
    if "\r\n" in text:
        yield "CRLF as one character", _by_width(text.replace("\r\n", "\n\0"), lambda one: one != "\0")
    elif "\n" in text:
        yield "each line end as two characters", _by_width(text, lambda one: 1 + (one == "\n"))
    yield "a byte-order mark too", lambda offset: offset - 1


def _by_width(text: str, width: Callable[[str], int]) -> Convert:
    starts = [0, *accumulate(map(width, text))]

    def convert(offset: int) -> int:
        at = bisect_left(starts, offset)
        return at + (at < len(text) and starts[at + 1] == offset)  # past a character that is not counted

    return convert
