"""Between a list of tokens and a text with the tokens' spans."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from mlcore.data import Document, Mention, Span
from mlcore.formats.report import RowError
from mlcore.tokens import word_spans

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


def of_sentences(sentences: list[list[str]], text: object = None) -> tuple[Document, list[Span]]:
    """The document of these tokens, and the span of each, even of an empty one."""
    every = list(chain.from_iterable(sentences))
    joined, spans = within(text, every) or join(every)
    if not joined.strip():
        raise RowError("the document has no tokens")
    firsts = [0, *accumulate(map(len, filter(None, sentences)))]
    edges = [(spans[first][0], spans[last - 1][1]) for first, last in pairwise(firsts)]
    return Document(joined, tokens=[span for span in spans if span[0] < span[1]], sentences=edges), spans


def mention(text: str, spans: list[Span], type: str = "", entity: str = "") -> Mention:
    """Over these tokens, without any space at its edges."""
    words = text[spans[0][0] : spans[-1][1]]
    if not (name := words.strip()):
        raise RowError("a mention has no text")
    start = spans[0][0] + words.index(name)
    return Mention(start, start + len(name), entity, name, type)


class Spelled(NamedTuple):
    """A text as tokens that are divided at its mentions' edges."""

    spans: np.ndarray
    words: list[str]
    mentions: list[Span]  # the tokens [first, last) of each
    text_field: dict[str, str]  # the text, unless the tokens alone give it back

    @classmethod
    def of(cls, text: str, own: list[Span] | None, mentions: Sequence[Mention]) -> "Spelled":
        edges = np.array([mention.span for mention in mentions], np.int64).reshape(-1, 2)
        spans = word_spans(text, own, edges.tolist())
        if not own and np.diff(spans).sum() < len("".join(text.split())):
            # Models read an underscore or a joiner as a space, but a file must keep it.
            between = np.concatenate([[0], spans.ravel(), [len(text)]]).reshape(-1, 2).tolist()
            spans = word_spans(
                text, own, edges.tolist() + [(at, at + 1) for gap in between for at in range(*gap)]
            )
        firsts, lasts = (
            np.searchsorted(spans[:, 1], edges[:, 0], side="right"),
            np.searchsorted(spans[:, 0], edges[:, 1]),
        )
        words = [text[start:end] for start, end in spans.tolist()]
        ranges = list(zip(firsts.tolist(), lasts.tolist(), strict=True))
        return cls(spans, words, ranges, {} if join(words)[0] == text else {"text": text})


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
