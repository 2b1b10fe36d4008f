"""Every two mentions that stand near each other in a corpus, with the patterns between them."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mlcore import arrays
from mlcore.bootstrap.patterns import patterns_of
from mlcore.data import Mention, Relation
from mlcore.errors import InputError
from mlcore.ranking.graph import Graph

REACH = 5  # later mentions that each one is paired with
EXAMPLES = 3
Entity = tuple[str, str, str]  # id, name and type
Sentence = tuple[int, str, int, int, list[Mention]]  # a document's number and text, a span of it, mentions
DOCUMENT, START, END, FIRST, SECOND = 0, 1, 2, slice(3, 6), slice(6, 9)


@dataclass(eq=False)
class Index:
    """A match counts as two triples: number 2n has the earlier mention as its head, and 2n + 1 the later.

    Patterns are numbered likewise.
    """

    entities: list[Entity]
    patterns: list[str]
    occurrences: np.ndarray  # document, sentence's span, and each mention's span and entity
    matches: np.ndarray  # an occurrence and a pattern that it fits

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Index":
        entities: dict[str, tuple[int, Entity]] = {}
        patterns: dict[str, int] = {}
        occurrences, matches = array("i"), array("i")
        for document, text, start, end, mentions in sentences:
            ends = [
                (
                    m.start,
                    m.end,
                    entities.setdefault(m.entity, (len(entities), (m.entity, m.name, m.type)))[0],
                )
                for m in mentions
            ]
            for at, first in enumerate(mentions):
                for later, second in enumerate(mentions[at + 1 : at + 1 + REACH], at + 1):
                    if first.end <= second.start and first.entity != second.entity:
                        for pattern in patterns_of(text[first.end : second.start]):
                            matches.extend(
                                (len(occurrences) // 9, patterns.setdefault(pattern, len(patterns)))
                            )
                        occurrences.extend((document, start, end, *ends[at], *ends[later]))
        # What occurs once can lead from no pair to another.
        found = np.array(matches).reshape(-1, 2)
        found = found[np.bincount(found[:, 1])[found[:, 1]] > 1]
        if not len(found):
            raise InputError(
                "The corpus has too few sentences with two mentions. Import more names, or use a tagger."
            )
        kept, found[:, 1] = np.unique(found[:, 1], return_inverse=True)
        every, named = list(patterns), [entity for _, entity in entities.values()]
        return cls(named, [every[at] for at in kept], np.array(occurrences).reshape(-1, 9), found)

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs' keys, and the number of each occurrence's pair in either direction."""
        first, second = (self.occurrences[:, end][:, 2].astype(np.int64) for end in (FIRST, SECOND))
        keys, number = np.unique(
            np.column_stack([first << 32 | second, second << 32 | first]), return_inverse=True
        )
        return keys, number.astype(np.int32).reshape(-1, 2)

    @cached_property
    def ends(self) -> np.ndarray:
        """(n_pairs, 2): the numbers of each pair's head and tail."""
        return np.column_stack(np.divmod(self._pairs[0], 2**32))

    @cached_property
    def graph(self) -> Graph:
        occurrence, pattern = self.matches.T
        both = np.column_stack([2 * pattern, 2 * pattern + 1]).ravel()
        return Graph(self._pairs[1][occurrence].ravel(), both, n_pairs=len(self.ends))

    @cached_property
    def number_of(self) -> dict[str, int]:
        return {entity[0]: at for at, entity in enumerate(self.entities)}

    def pairs(self, ids: Iterable[tuple[str, str]]) -> np.ndarray:
        """The number of each (head id, tail id), or -1 if the corpus never has the two together."""
        number, known = self.number_of.get, self._pairs[0]
        keys = np.array([number(head, -1) << 32 | number(tail, -1) for head, tail in ids], np.int64)
        at = np.searchsorted(known, keys).clip(max=len(known) - 1)
        return np.where(known[at] == keys, at, -1)

    def offsets(self, vectors: np.ndarray, pairs: list[int]) -> np.ndarray:
        return vectors[self.ends[pairs, 0]] - vectors[self.ends[pairs, 1]]

    def documents_of(self, pairs: np.ndarray) -> list[int]:
        return np.unique(self.occurrences[np.isin(self._pairs[1], pairs).any(axis=1), DOCUMENT]).tolist()

    def misfits(self, relation: Relation, seeds: Iterable[int]) -> np.ndarray:
        """Pairs whose types the relation does not allow, or with a kind of name that no seed has there.

        A name's kind is its type, or else whether it starts in lower case.
        """
        types, of_type = np.unique([entity[2] for entity in self.entities], return_inverse=True)
        allowed = np.array([[relation.allows(head, tail) for tail in types] for head in types])
        fits = allowed[of_type[self.ends[:, 0]], of_type[self.ends[:, 1]]]
        kinds = np.unique(
            [kind or str(name[:1].islower()) for _, name, kind in self.entities], return_inverse=True
        )[1]
        for end, declared in zip(kinds[self.ends].T, (relation.head_types, relation.tail_types), strict=True):
            fits &= bool(declared) | np.isin(end, end[list(seeds)])
        return np.flatnonzero(~fits)

    def wording(self, number: int) -> str:
        first, second = ("{tail}", "{head}") if number % 2 else ("{head}", "{tail}")
        return " ".join(filter(None, (first, self.patterns[number // 2], second)))

    def patterns_worded(self, wordings: Iterable[str]) -> set[int]:
        """The numbers of those that the corpus has."""
        number = self._pattern_numbers
        found = ((number.get(one[6:-6].strip()), one.startswith("{tail}")) for one in wordings)
        return {2 * at + backwards for at, backwards in found if at is not None}

    @cached_property
    def _pattern_numbers(self) -> dict[str, int]:
        return {pattern: at for at, pattern in enumerate(self.patterns)}

    def sentences_of(self, pair: int) -> int:
        return len(np.unique(self.occurrences[(self._pairs[1] == pair).any(axis=1), :END], axis=0))

    def examples(self, *, pair: int = -1, pattern: int = -1, by: np.ndarray | None = None) -> list[int]:
        """A few triples of a pair or a pattern, from different sentences.

        The pair's best patterns come first, or the pattern's best pairs, by the scores `by`.
        """
        own, other = (
            (self.graph.pair, self.graph.pattern) if pair >= 0 else (self.graph.pattern, self.graph.pair)
        )
        triples = np.flatnonzero(own == max(pair, pattern))
        found = self.occurrences[self.matches[triples // 2, 0]]
        gaps = found[:, SECOND][:, 0] - found[:, FIRST][:, 1]
        order = np.lexsort([gaps, -by[other[triples]] if by is not None else gaps])
        # The same sentence in two documents has the same length and gap.
        alike = np.column_stack([found[:, END] - found[:, START], gaps])[order]
        return triples[order[np.sort(np.unique(alike, axis=0, return_index=True)[1])[:EXAMPLES]]].tolist()

    def place(self, triple: int) -> tuple[int, int, int, Mention, Mention]:
        """Its document, its sentence's start and end, and its head and tail within the sentence."""
        found = self.occurrences[self.matches[triple // 2, 0]].tolist()
        first, second = (
            Mention(start - found[START], end - found[START], *self.entities[entity])
            for start, end, entity in (found[FIRST], found[SECOND])
        )
        head, tail = (second, first) if triple % 2 else (first, second)
        return found[DOCUMENT], found[START], found[END], head, tail

    def save(self, path: Path) -> None:
        names = arrays.as_json([self.entities, self.patterns])
        arrays.save({"names": names, "occurrences": self.occurrences, "matches": self.matches}, path)

    @classmethod
    def load(cls, path: Path) -> "Index":
        stored = arrays.load(path)
        entities, patterns = arrays.from_json(stored.pop("names"), tuple[list[Entity], list[str]])
        return cls(entities, patterns, **stored)
