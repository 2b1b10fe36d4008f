"""The words and trees of some documents, end to end, and each pair's way through them."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mlcore import sentences
from mlcore.data import Document
from mlcore.pairs.candidates import Pairs
from mlcore.parses.tree import NEXTS, Tree
from mlcore.progress import Progress
from mlcore.ragged import offsets_of, owners, ranges

# In a sequence, they stand for <e1>, </e1>, <e2> and </e2>.
MARKERS = HEAD_OPENS, HEAD_CLOSES, TAIL_OPENS, TAIL_CLOSES = -1, -2, -3, -4
_LONGEST = 120
_RIVALS = 10  # on either side
_TYPICAL = np.array([0, 2, 0.5, 0.5], np.float32)
CLOSENESS_SIZE = len(_TYPICAL)


@dataclass(frozen=True, slots=True)
class Sequences:
    """A list of words and markers for each pair."""

    items: np.ndarray
    offsets: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def of(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their items, and their lengths."""
        lengths = self.offsets[chosen + 1] - self.offsets[chosen]
        return self.items[ranges(self.offsets[chosen], lengths)], lengths


class Forest:
    """It numbers the words of all the documents that have one of `pairs`. NEXTS edges lead to no child."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        self.texts: dict[int, _Text] = {}
        self.words: list[str] = []
        self.tags: list[str] = []
        self.labels: list[str] = []
        self.types: list[str] = []
        parents, heights = [], []
        for number in np.unique(pairs.document).tolist():
            document, first = pairs.documents[number], len(self.words)
            text = self.texts[number] = _Text(document, first)
            parse = text.tree.parse
            self.words += [document.text[start:end] for start, end in parse.words]
            self.tags += parse.tags
            self.labels += parse.labels
            self.types += text.types()
            own = [
                -1 if name == NEXTS else head for head, name in zip(parse.heads, parse.labels, strict=True)
            ]
            height = [0] * (len(own) + 1)
            for word in reversed(text.tree.order):
                height[own[word]] = max(height[own[word]], height[word] + 1)
            parents += [-1 if head < 0 else head + first for head in own]
            heights += height[:-1]
        self.parent, self.height = np.array(parents), np.array(heights)
        self._children = np.argsort(self.parent, kind="stable")
        self._first_child = np.searchsorted(self.parent[self._children], np.arange(len(parents) + 1))

    def children(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of all these words, and for each its parent's place among them."""
        counts = self._first_child[words + 1] - self._first_child[words]
        return self._children[ranges(self._first_child[words], counts)], owners(counts)

    def paths(self, progress: Progress, *, markers: bool = True) -> Sequences:
        """The shortest path, in the order of the text, with both mentions written out."""
        return self._sequences(True, markers, progress)

    def running_text(self, progress: Progress, *, markers: bool = True) -> Sequences:
        """The sentences from one mention to the other."""
        return self._sequences(False, markers, progress)

    def closeness(self) -> np.ndarray:
        """For each pair: its sentences apart, its path's length, and how many rivals lie nearer each end."""
        measured = [self.texts[number].closeness(head, tail) for number, head, tail in self.pairs]
        return np.log1p(np.column_stack([self.pairs.distance, measured]), dtype=np.float32) - _TYPICAL

    def _sequences(self, by_path: bool, markers: bool, progress: Progress) -> Sequences:
        found = []
        for done, (number, head, tail) in enumerate(self.pairs):
            if done % 5000 == 0:
                progress.step("Finding paths", done, len(self.pairs))
            text = self.texts[number]
            items = text.path(head, tail) if by_path else text.running(head, tail)
            found.append([item + text.first * (item >= 0) for item in items if markers or item >= 0])
        lengths = np.array(list(map(len, found)))
        return Sequences(np.fromiter(chain.from_iterable(found), np.int64), offsets_of(lengths))


class _Text:
    def __init__(self, document: Document, first: int) -> None:
        assert document.parse
        self.document, self.first, self.tree = document, first, Tree(document.parse)
        self.mentions = list(map(self.tree.words_of, document.mentions))
        self.anchors = list(map(self.tree.anchor, self.mentions))
        self.sentences = sentences.of(document)
        self._of_type: dict[str, list[int]] = defaultdict(list)
        for anchor, kind in sorted(
            {(anchor, one.type) for anchor, one in zip(self.anchors, document.mentions, strict=True)}
        ):
            self._of_type[kind].append(anchor)
        self._steps_to_rivals: dict[tuple[int, str], list[int]] = {}

    def closeness(self, head: int, tail: int) -> tuple[int, int, int]:
        steps = len(self.tree.path(self.anchors[head], self.anchors[tail]))
        return steps, self._nearer(head, tail, steps), self._nearer(tail, head, steps)

    def _nearer(self, mention: int, other: int, steps: int) -> int:
        """How many mentions of the other's type have a shorter path to this one."""
        anchor, kind = key = self.anchors[mention], self.document.mentions[other].type
        if key not in self._steps_to_rivals:
            middle = bisect_left(self._of_type[kind], anchor)
            rivals = self._of_type[kind][max(0, middle - _RIVALS) : middle + _RIVALS + 1]
            self._steps_to_rivals[key] = sorted(
                len(self.tree.path(anchor, one)) for one in rivals if one != anchor
            )
        return bisect_left(self._steps_to_rivals[key], steps)

    def types(self) -> list[str]:
        """Each word's is that of the shortest mention that holds it."""
        found = [""] * len(self.tree.heads)
        for at in sorted(range(len(self.mentions)), key=lambda at: -len(self.mentions[at])):
            for word in self.mentions[at]:
                found[word] = self.document.mentions[at].type or "mention"
        return found

    def path(self, head: int, tail: int) -> list[int]:
        ends = [
            [HEAD_OPENS, *self.mentions[head], HEAD_CLOSES],
            [TAIL_OPENS, *self.mentions[tail], TAIL_CLOSES],
        ]
        written = {*self.mentions[head], *self.mentions[tail]}
        between = [
            word for word in self.tree.path(self.anchors[head], self.anchors[tail]) if word not in written
        ]
        if self.document.mentions[tail].span < self.document.mentions[head].span:
            ends, between = ends[::-1], between[::-1]
        return _cropped([*ends[0], *between, *ends[1]])

    def running(self, head: int, tail: int) -> list[int]:
        (a, *_), (b, *_) = own = self.mentions[head], self.mentions[tail]
        first, last = min(a, b), max(own[0][-1], own[1][-1])
        start, end, _ = sentences.passage(
            self.sentences, *(self.document.mentions[at].span for at in (head, tail))
        )
        words, margin = self.tree.within(start, end), max(5, (_LONGEST - last + first) // 2)
        items = list(
            range(min(first, max(words.start, first - margin)), max(last + 1, min(words.stop, last + margin)))
        )
        places = {
            HEAD_OPENS: a - 0.4,
            TAIL_OPENS: b - 0.3,
            TAIL_CLOSES: own[1][-1] + 0.3,
            HEAD_CLOSES: own[0][-1] + 0.4,
        }
        return _cropped(sorted([*items, *places], key=lambda item: places.get(item, item)))


def _cropped(items: list[int]) -> list[int]:
    """Both mentions are near its ends."""
    return items if len(items) <= _LONGEST else items[: _LONGEST // 2] + items[-_LONGEST // 2 :]
