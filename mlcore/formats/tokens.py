"""Between a list of tokens and a text with the tokens' spans."""

import re
from functools import lru_cache
from itertools import pairwise

from mlcore.data import Span

# Chinese and Japanese, with their punctuation. Korean is written with spaces.
CJK = re.compile(
    "[\u2e80-\u2fdf\u3001-\u312f\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U000323af]"
)
_TOKEN = re.compile(r"[^ \t]+")


def join(tokens: list[str]) -> tuple[str, list[Span]]:
    """Put single spaces between tokens, but none between two CJK characters."""
    text = " ".join(tokens)
    if text.isascii() or not CJK.search(text):
        return text, _spaced(tokens)
    pieces: list[str] = []
    spans: list[Span] = []
    end, after_cjk = 0, False
    for token in tokens:
        starts_cjk, ends_cjk = _cjk_ends(token)
        if spans and not (after_cjk and starts_cjk):
            pieces.append(" ")
            end += 1
        pieces.append(token)
        spans.append((end, end := end + len(token)))
        after_cjk = ends_cjk
    return "".join(pieces), spans


def within(text: object, tokens: list[str]) -> tuple[str, list[Span]] | None:
    """The text and the tokens' spans in it, if it holds them all in order."""
    if not isinstance(text, str):
        return None
    spans, end = [], 0
    for token in tokens:
        if (start := text.find(token, end)) < 0:
            return None
        spans.append((start, end := start + len(token)))
    return text, spans


def split(text: str) -> list[Span]:
    """The spans between the spaces of a text that is already tokenised."""
    if "  " in text or "\t" in text:
        return [match.span() for match in _TOKEN.finditer(text)]
    return _spaced(text.split(" "))


def cut(tokens: list[Span], edges: set[int]) -> list[Span]:
    """Divide the tokens that have one of `edges` inside them."""
    return [
        piece
        for start, end in tokens
        for piece in pairwise([start, *sorted(edge for edge in edges if start < edge < end), end])
    ]


def _spaced(tokens: list[str]) -> list[Span]:
    end = -1
    return [(end + 1, end := end + 1 + len(token)) for token in tokens]


@lru_cache(maxsize=2**16)
def _cjk_ends(token: str) -> tuple[bool, bool]:
    return bool(CJK.match(token)), bool(CJK.match(token[-1:]))
