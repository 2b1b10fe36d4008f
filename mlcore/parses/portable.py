"""Fitting a parse to a text that another program has spaced or divided differently."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from mlcore.data import Document, Parse
from mlcore.parses.tree import Tree


def without_spaces(parse: Parse, text: str) -> Parse:
    """With offsets that count only the characters that are no space."""
    return replace(parse, words=list(map(tuple, np.searchsorted(_visible(text), parse.words).tolist())))


def onto(parse: Parse, text: str) -> Parse:
    """The reverse of `without_spaces`, for any text with the same other characters."""
    edges = np.array(parse.words, np.int64).reshape(-1, 2) - (0, 1)
    return replace(parse, words=list(map(tuple, (_visible(text).take(edges, mode="clip") + (0, 1)).tolist())))


def by_sentence(document: Document) -> Iterator[tuple[str, Parse]]:
    """Of a document whose parse follows its own sentences."""
    assert document.parse and document.sentences
    tree, whole = Tree(document.parse), document.parse
    for start, end in document.sentences:
        first, last = (words := tree.within(start, end)).start, words.stop
        yield (
            document.text[start:end],
            Parse(
                [(a - start, b - start) for a, b in whole.words[first:last]],
                [max(head - first, -1) for head in whole.heads[first:last]],
                [whole.labels[at] if whole.heads[at] >= first else "root" for at in words],
                whole.tags[first:last],
            ),
        )


def _visible(text: str) -> np.ndarray:
    return np.flatnonzero([not character.isspace() for character in text])
