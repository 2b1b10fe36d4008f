"""Entity tags for tokens: from a tagger, from a row's own, and from the types of its two mentions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from mlcore.data import Mention, Row
from mlcore.progress import Progress
from mlcore.ragged import offsets_of, ranges
from mlcore.tokens import Tokens, tokenise

MOST_TYPES = 126
N_TAGS = 2 * MOST_TYPES + 3  # outside, and the start and the rest of each type and of an unknown one
_OWN_TAGS = ("ner", "stanford_ner")


class Tags:
    """Without `types`, the first rows decide them."""

    def __init__(self, tagger: str, types: list[str] | None = None) -> None:
        self.types, self._found = types, None
        if tagger:
            from mlcore.alignment.tagger import Tagger  # It loads transformers.

            self._found = lru_cache(100_000)(Tagger(tagger).mentions)

    def source(self, rows: Sequence[Row]) -> str:
        if self._found:
            return "Entity tags come from the tagger."
        if count := sum(bool(_own(row)) for row in rows):
            return f"{count:,} sentences bring their own entity tags."
        return "There is no tagger and no row has tags, so only the two mentions are tagged."

    def tagged(self, rows: Sequence[Row], progress: Progress) -> Iterator[tuple[Tokens, np.ndarray]]:
        others = []
        for done, row in enumerate(rows):
            if self._found:
                progress.step("Tagging entities", done, len(rows))
            others.append(self._found(row.text) if self._found else _own(row))
        if self.types is None:
            counts = Counter(
                m.type for row, more in zip(rows, others, strict=True) for m in (row.head, row.tail, *more)
            )
            self.types = [name for name, _ in counts.most_common(MOST_TYPES) if name]
        number = {name: at for at, name in enumerate(self.types, 1)}
        first = 0
        for tokens in tokenise(rows):
            some = slice(first, first := first + len(tokens.lengths))
            shifts = offsets_of(np.array([len(row.text) + 1 for row in rows[some]])).tolist()
            tags = np.zeros(len(tokens.words), np.uint8)
            # An untyped mention yields to a tagger's type, and a typed one overrules it.
            for rank in range(3):
                spans = [
                    (shift + m.start, shift + m.end, number.get(m.type, 0))
                    for row, more, shift in zip(rows[some], others[some], shifts, strict=False)
                    for m in (more if rank == 1 else (row.head, row.tail))
                    if rank < 2 or m.type
                ]
                _mark(tags, tokens, np.array(spans, np.int64).reshape(-1, 3))
            yield tokens, tags


def _mark(tags: np.ndarray, tokens: Tokens, spans: np.ndarray) -> None:
    firsts = np.searchsorted(tokens.ends, spans[:, 0], side="right")
    counts = (np.searchsorted(tokens.starts, spans[:, 1]) - firsts).clip(0)
    tags[ranges(firsts, counts)] = np.repeat(2 * spans[:, 2] + 2, counts)
    tags[firsts[counts > 0]] = 2 * spans[counts > 0, 2] + 1


def _own(row: Row) -> Sequence[Mention]:
    """From one tag for each of the row's tokens, with or without B- and I-."""
    if not row.extra or not row.tokens:
        return ()
    tags = next((row.extra[name] for name in _OWN_TAGS if name in row.extra), None)
    if not isinstance(tags, list) or len(tags) != len(row.tokens):
        return ()
    found: list[Mention] = []
    last = ""
    for tag, (start, end) in zip(map(str, tags), row.tokens, strict=True):
        kind = tag[2:] if tag[:2] in ("B-", "I-") else "" if tag == "O" else tag
        if kind:
            goes_on = kind == last and not tag.startswith("B-")
            found.append(Mention(found.pop().start if goes_on else start, end, type=kind))
        last = kind
    return found
