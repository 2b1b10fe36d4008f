"""Dividing a text into sentences, with Wikimedia's sentencex."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter

from mlcore.data import Document, Span

LONGEST = 2000
_SUSPICIOUS = 600
# The library's time grows with the square of the length of a text that is not ASCII.
_WINDOW = 4000
_IN_A_TAXON = re.compile(r"\b(spp?|subsp|ssp|gen|nov|var|[bcp]v)\. [a-z]$")
_ENCLOSING = re.compile("""["'`“”‘’„«»‹›「」『』《》()（）\\[\\]{}<>]""")


def split(text: str, names: Sequence[Span] = (), breaks: Collection[int] = ()) -> Iterator[Span]:
    """The sentences, without the space around them. One ends at each of `breaks`, and none inside `names`."""
    inside = bytearray(len(text) + 1)
    for start, end in names:
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    start = 0
    for end in sorted({*_ends(text), *breaks}) if breaks else _ends(text):
        if inside[end] or (end not in breaks and _IN_A_TAXON.search(text, max(0, end - 8), end + 1)):
            continue
        while start < end:
            cut = end if end - start <= LONGEST else min(end, inside.index(0, _forced_end(text, start)))
            sentence = text[start:cut]
            if stripped := sentence.strip():
                first = cut - len(sentence.lstrip())
                yield first, first + len(stripped)
            start = cut


def of(document: Document) -> list[Span]:
    """Those that it came with. One that came with tokens alone is taken as one sentence."""
    if document.sentences or document.tokens:
        return document.sentences or [(0, len(document.text))]
    return list(split(document.text, sorted(mention.span for mention in document.mentions)))


def number_at(sentences: Sequence[Span], offset: int) -> int:
    return max(0, bisect_right(sentences, offset, key=itemgetter(0)) - 1)


def passage(sentences: Sequence[Span], first: Span, second: Span) -> tuple[int, int, int]:
    """The start and end of the sentences from one mention to another, and how many apart the two are."""
    earlier, later = sorted((first, second))
    end = max(first[1], second[1])
    low, high = number_at(sentences, earlier[0]), number_at(sentences, end - 1)
    apart = max(0, number_at(sentences, later[0]) - number_at(sentences, earlier[1] - 1))
    return min(sentences[low][0], earlier[0]), max(sentences[high][1], end), apart


def near(text: str, start: int, end: int, names: Sequence[Span] = ()) -> list[Span]:
    """The sentences around a stretch of a text that may be a whole book."""
    offset, stop = max(0, start - LONGEST), end + LONGEST
    inner = [(a - offset, b - offset) for a, b in sorted(names) if offset <= a and b <= stop]
    return [(a + offset, b + offset) for a, b in split(text[offset:stop], inner)]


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
    import sentencex  # Models that are given sentences do without it.

    # The English rules also know the full stops of Chinese, Japanese, Hindi and other scripts.
    ends = [boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", text)]
    return [*ends[:-1], len(text)]


def _forced_end(text: str, start: int) -> int:
    """Where to divide text that has no sentence end: at the first line end, or else the last space."""
    limit = start + LONGEST
    return text.find("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
