"""Documents as the encoder reads them: words, subwords, and passages that fit its window."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mlcore import sentences
from mlcore.data import Document, Span
from mlcore.ragged import offsets_of
from mlcore.tokens import word_spans


@dataclass(frozen=True, slots=True)
class Passage:
    document: int
    words: np.ndarray  # (n_words, 2): their spans in the document's text
    subwords: np.ndarray
    bounds: np.ndarray  # (n_words + 1,): where each word's subwords start

    def locate(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these spans of text lie in the passage, and the words [first, last) of those."""
        first = np.searchsorted(self.words[:, 1], spans[:, 0], side="right")
        last = np.searchsorted(self.words[:, 0], spans[:, 1])
        inside = (spans[:, 0] >= self.start) & (spans[:, 1] <= self.end) & (first < last)
        return np.flatnonzero(inside), np.stack([first, last], axis=1)[inside]

    def in_text(self, spans: np.ndarray) -> list[Span]:
        starts, ends = self.words[spans[:, 0], 0], self.words[spans[:, 1] - 1, 1]
        return list(zip(starts.tolist(), ends.tolist(), strict=True))

    def spans(self, max_width: int, *, but: np.ndarray) -> np.ndarray:
        """Every run [first, last) of at most `max_width` words, but for the given ones."""
        free = np.add.outer(np.arange(len(self.words)), np.arange(max_width)) < len(self.words)
        but = but[but[:, 1] - but[:, 0] <= max_width]
        free[but[:, 0], but[:, 1] - but[:, 0] - 1] = False
        first, extra = np.nonzero(free)
        return np.stack([first, first + extra + 1], axis=1)

    def margin(self, start: int, end: int) -> int:
        """How much text the passage has on the shorter side of a span."""
        return min(start - self.start, self.end - end)

    @property
    def start(self) -> int:
        return int(self.words[0, 0])

    @property
    def end(self) -> int:
        return int(self.words[-1, 1])


def spans_of(document: Document) -> np.ndarray:
    """Its mentions' spans, without any space at their edges."""
    spans = []
    for mention in document.mentions:
        text = document.text[mention.start : mention.end]
        spans.append((mention.end - len(text.lstrip()), mention.start + len(text.rstrip())))
    return np.array(spans, np.int64).reshape(-1, 2)


def passages_of(
    documents: Sequence[Document],
    pieces: Callable[[Sequence[str]], list[list[int]]],
    *,
    window: int,
    sentence_range: int,
) -> Iterator[Passage]:
    """Each run of `sentence_range` + 1 sentences, in half-overlapping windows if it is too long."""
    words = [word_spans(one.text, one.tokens, spans_of(one).tolist()) for one in documents]
    spelled = [
        [
            " " * (not start or one.text[start - 1].isspace()) + one.text[start:end]
            for start, end in spans.tolist()
        ]
        for one, spans in zip(documents, words, strict=True)
    ]
    distinct = list(set(chain.from_iterable(spelled)))
    known = dict(zip(distinct, pieces(distinct), strict=True)) if distinct else {}
    for number, (document, spans, spelling) in enumerate(zip(documents, words, spelled, strict=True)):
        parts = [known[word] for word in spelling]
        subwords = np.fromiter(chain.from_iterable(parts), np.int64)
        bounds = offsets_of(np.fromiter(map(len, parts), np.int64))
        starts = [start for start, _ in sentences.of(document)]
        edges = np.unique([0, *np.searchsorted(spans[:, 0], starts), len(spans)]).tolist()
        for at in range(max(1, len(edges) - 1 - sentence_range) if len(spans) else 0):
            last = edges[min(at + sentence_range + 1, len(edges) - 1)]
            for a, b in _windows(bounds, edges[at], last, window):
                yield Passage(
                    number, spans[a:b], subwords[bounds[a] : bounds[b]], bounds[a : b + 1] - bounds[a]
                )


def _windows(bounds: np.ndarray, first: int, last: int, window: int) -> Iterator[tuple[int, int]]:
    while (end := int(np.searchsorted(bounds, bounds[first] + window, side="right")) - 1) < last:
        yield first, end
        first = max(first + 1, (first + end) // 2)
    yield first, last
