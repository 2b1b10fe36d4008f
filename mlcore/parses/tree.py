"""A document as one tree, and the shortest path between two of its mentions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlcore.data import Mention, Parse, Span

NEXTS = "NEXTS"
_UNSPECIFIED = "dep"


class Word(NamedTuple):
    span: Span
    head: int  # counted within its sentence; -1 for a root
    label: str
    tag: str


def joined(sentences: Iterable[Sequence[Word]]) -> Parse:
    """A sentence's further roots hang on its first."""
    parse, previous = Parse([], [], [], []), -1
    for words in filter(None, sentences):
        first = len(parse.words)
        root = next(at for at, word in enumerate(words) if word.head < 0)
        for at, (span, head, label, tag) in enumerate(words):
            if at == root:
                head, label = previous - first, label if previous < 0 else NEXTS
            elif head < 0:
                head, label = root, _UNSPECIFIED
            parse.words.append(span)
            parse.heads.append(first + head)
            parse.labels.append(label)
            parse.tags.append(tag)
        previous = first + root
    return parse


def top_down(heads: Sequence[int]) -> list[int]:
    """Each word after its head. Those in a cycle, or below one, are missing."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads):
        children[head].append(word)
    order = children[-1]
    for word in order:
        order += children[word]
    return order


def is_sound(parse: Parse) -> bool:
    heads, count = parse.heads, len(parse.words)
    fits = len(heads) == len(parse.labels) == len(parse.tags) == count and all(
        -1 <= at < count for at in heads
    )
    return fits and heads.count(-1) == 1 and len(top_down(heads)) == count


class Tree:
    def __init__(self, parse: Parse) -> None:
        self.parse, self.heads, self.order = parse, parse.heads, top_down(parse.heads)
        self.starts, self.ends = [start for start, _ in parse.words], [end for _, end in parse.words]
        self.depths = [0] * len(self.heads)
        for word in self.order[1:]:
            self.depths[word] = self.depths[self.heads[word]] + 1

    def within(self, start: int, end: int) -> range:
        """The words that a span touches."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def words_of(self, mention: Mention) -> list[int]:
        """Never none: a mention that lies between two words gets one of them."""
        found = sorted({word for part in mention.parts for word in self.within(*part)})
        return found or [min(bisect_left(self.starts, mention.start), len(self.heads) - 1)]

    def anchor(self, words: Sequence[int]) -> int:
        """The last of a mention's words whose head lies outside it."""
        own = set(words)
        return next(word for word in reversed(words) if self.heads[word] not in own)

    def path(self, first: int, last: int) -> list[int]:
        """Both ends included."""
        up, down = [first], [last]
        while up[-1] != down[-1]:
            deeper = up if self.depths[up[-1]] >= self.depths[down[-1]] else down
            deeper.append(self.heads[deeper[-1]])
        return up + down[-2::-1]

    def edges(self, path: Sequence[int]) -> list[tuple[int, int, str]]:
        """Along a path: each head, its dependant, and the label."""
        steps = ((b, a) if self.heads[a] == b else (a, b) for a, b in zip(path, path[1:], strict=False))
        return [(head, dependant, self.parse.labels[dependant]) for head, dependant in steps]
