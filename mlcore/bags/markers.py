"""Sentences as a pretrained encoder reads them: `@ * type * head @` and `# ^ type ^ tail #`.

Such markers (Zhou and Chen 2022) are plain punctuation, which every encoder knows already.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from mlcore.data import Mention, Row
from mlcore.ragged import offsets_of, runs
from mlcore.tokens import Tokens

_CHUNK_CHARACTERS = 200_000


def subwords(rows: Sequence[Row], tokenizer: Any) -> Iterator[Tokens]:
    """A mention's tokens include its markers, which cover none of the row's own text."""
    for first, last in runs(offsets_of(np.array([len(row.text) + 1 for row in rows])), _CHUNK_CHARACTERS):
        texts, insertions, edges = zip(*map(_marked, rows[first:last]), strict=True)
        found = tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        lengths = np.array(list(map(len, found["input_ids"])))
        shifts = offsets_of(np.array([len(text) + 1 for text in texts]))[:-1]
        spans = np.fromiter(chain.from_iterable(chain.from_iterable(found["offset_mapping"])), np.int64)
        spans = spans.reshape(-1, 2) + np.repeat(shifts, lengths)[:, None]
        # The token that holds each marker's character.
        held = np.searchsorted(spans[:, 1], np.array(edges) + shifts[:, None], side="right")
        held += np.array([0, 1, 0, 1]) - offsets_of(lengths)[:-1, None]
        inserted = np.array(insertions) + shifts[:, None, None]
        sizes = np.diff(inserted, axis=2).ravel()
        before = np.repeat(offsets_of(sizes), 2)[1:-1]
        own = spans - np.interp(spans, inserted.ravel(), before).astype(np.int64)
        words = np.fromiter(chain.from_iterable(found["input_ids"]), np.uint64)
        yield Tokens(words, lengths, held[:, :2], held[:, 2:], own[:, 0], own[:, 1])


def _marked(row: Row) -> tuple[str, list[tuple[int, int]], list[int]]:
    """The text with markers, the span of each insertion, and where each mention's two markers stand."""
    text = row.text.replace("_", " ")  # Many files join the words of a name with it.
    marks = [*_marks(row.head, "@", "*", 0), *_marks(row.tail, "#", "^", 2)]
    marked, done, insertions, edges = "", 0, [], [0] * 4
    for place, _, edge, mark in sorted(marks):
        marked, done = marked + text[done:place], place
        # Some tokenizers make a token of a second space.
        left = "" if not marked or marked[-1].isspace() else " "
        right = "" if text[place : place + 1].isspace() else " "
        edges[edge] = len(marked) + len(left)
        insertions.append((len(marked), len(marked := marked + left + mark + right)))
    return marked + text[done:], insertions, edges


def _marks(mention: Mention, sign: str, type_sign: str, edge: int) -> list[tuple[int, bool, int, str]]:
    kind = f" {type_sign} {mention.type.replace('_', ' ').lower()} {type_sign}" if mention.type else ""
    return [
        (mention.start, True, edge, sign + kind),
        (mention.end, mention.start == mention.end, edge + 1, sign),
    ]
