"""Finding a name in a sentence, for files that give no offsets or doubtful ones."""

from collections.abc import Callable, Iterator
from itertools import product

from mlcore.data import Span
from mlcore.formats.report import RowError, Tally, quote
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


def pair(
    head: str,
    tail: str,
    text: str,
    tally: Tally,
    line: int,
    head_span: Span | None = None,
    tail_span: Span | None = None,
) -> tuple[Span, Span]:
    """The spans of two names, of which either may be known already."""
    if not head or not tail:
        raise RowError(f"the {'tail' if head else 'head'} has no name")
    if head_span and tail_span:
        return head_span, tail_span
    heads, tails = _every_kind("head", head, text, head_span), _every_kind("tail", tail, text, tail_span)
    best_heads, best_tails = next(heads), next(tails)
    if len(best_heads) > 1 or len(best_tails) > 1:
        tally.add("a name occurs more than once, so the closest pair was taken", line)
    if found := closest(best_heads, best_tails):
        return found
    # One name lies within the other, as in "york" and "new york": a poorer match may stand apart.
    for other_heads, other_tails in product([best_heads, *heads], [best_tails, *tails]):
        if found := closest(other_heads, other_tails):
            return found
    tally.add("one name occurs only within the other, so the two mentions overlap", line)
    return best_heads[0], best_tails[0]


def _every_kind(role: str, name: str, text: str, known: Span | None) -> Iterator[list[Span]]:
    if known:
        yield [known]
        return
    yield from places(name, text)
    if not any(places(name, text)):
        raise RowError(f"the {role} {quote(name)} does not occur in the sentence")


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
