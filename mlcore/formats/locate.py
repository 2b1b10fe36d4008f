"""Finding a name in a sentence, for files that give no offsets or doubtful ones."""

from collections.abc import Callable, Iterator
from itertools import product

from mlcore.data import Span
from mlcore.formats.tokens import CJK

# Bounds the work on a sentence that repeats a name without end.
_MOST_PLACES = 100


def places(name: str, text: str) -> Iterator[list[Span]]:
    """Where the name stands, best kind first: as whole tokens, as whole words, then inside a word.

    From the second kind on, a match that ignores case and reads underscores as spaces also counts.
    """
    exact = _find(name, text)
    if found := _keep(exact, text, _at_space):
        yield found
    if found := _keep(exact, text, _at_word_edge):
        yield found
    loose = _find(_loosen(name), _loosen(text))
    if found := _keep(loose, text, _at_word_edge):
        yield found
    if loose:
        yield loose


def stands_in(name: str, text: str) -> bool:
    """Whether the name occurs as whole words."""
    return bool(_keep(_find(_loosen(name), _loosen(text)), text, _at_word_edge))


def cuts_a_word(span: Span, text: str) -> bool:
    return not _keep([span], text, _at_word_edge)


def closest(heads: list[Span], tails: list[Span]) -> tuple[Span, Span] | None:
    """The nearest head and tail that do not overlap; of equally near pairs, the first."""
    best, least = None, -1
    for head, tail in product(heads, tails):
        gap = max(tail[0] - head[1], head[0] - tail[1])
        if gap >= 0 and (best is None or gap < least):
            best, least = (head, tail), gap
    return best


def _find(name: str, text: str) -> list[Span]:
    found: list[Span] = []
    start = text.find(name)
    while start >= 0 and len(found) < _MOST_PLACES:
        found.append((start, start + len(name)))
        start = text.find(name, start + 1)
    return found


def _loosen(text: str) -> str:
    # İ is the one letter whose lower case is longer, which would shift the offsets.
    return text.replace("İ", "i").lower().replace("_", " ")


def _keep(spans: list[Span], text: str, at_edge: Callable[[str], bool]) -> list[Span]:
    """The spans that have an edge at both ends. `at_edge` sees the characters on either side of one."""
    return [
        (start, end)
        for start, end in spans
        if (start == 0 or at_edge(text[start - 1 : start + 1]))
        and (end == len(text) or at_edge(text[end - 1 : end + 1]))
    ]


def _at_space(pair: str) -> bool:
    return " " in pair


def _at_word_edge(pair: str) -> bool:
    return not pair.isalnum() or bool(CJK.search(pair))
