"""From documents to labelled pairs of mentions."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from mlcore import sentences
from mlcore.alignment.names import Names, Spot
from mlcore.alignment.pairs import Pairs, mention_of
from mlcore.alignment.settings import AlignSettings
from mlcore.data import Document, Mention
from mlcore.formats import Entity


class Match(Struct, frozen=True, gc=False):
    """A distant label. `start` and `end` bound its sentences; all offsets count in the document."""

    start: int
    end: int
    head: Mention
    tail: Mention
    relation: str
    distance: int = 0


class Aligner:
    """Labels documents with `facts`, which are (head id, relation, tail id).

    `name_counts` says how often each name or alias of the knowledge base was found so far.
    """

    def __init__(
        self,
        entities: Iterable[Entity],
        facts: Iterable[tuple[str, str, str]],
        settings: AlignSettings,
        *,
        symmetric: Collection[str] = (),
        sentence_range: int = 0,
    ) -> None:
        self.name_counts: Counter[str] = Counter()
        self._names = Names(entities, settings)
        self._pairs = Pairs(facts, frozenset(symmetric), settings.na_rate)
        self._linked = settings.mentions in ("linked", "spert")
        self._range, self._tagger = sentence_range, None
        if settings.mentions == "tagger":
            from mlcore.alignment.tagger import Tagger  # Only a tagger needs torch.

            self._tagger = Tagger(settings.tagger)

    def align(self, documents: Sequence[Document]) -> list[list[Match]]:
        """The matches of each document in reading order. They do not depend on the other documents."""
        return [self._matches(document) for document in documents]

    def _spots(self, document: Document) -> list[Spot]:
        if self._tagger:
            return self._names.link(self._tagger.mentions(document.text), document.text)
        if self._linked:
            return self._names.link(document.mentions, document.text)
        return self._names.find(document.text)

    def mentions(self, document: Document) -> Iterator[tuple[int, int, list[Mention]]]:
        """Each sentence that has several mentions, with those of them that stand for one entity only."""
        for start, end, spots in self._sentences(document):
            if len(spots) > 1:
                yield (
                    start,
                    end,
                    [mention_of(one, one.entities[0]) for one in spots if len(one.entities) == 1],
                )

    def _sentences(self, document: Document) -> Iterator[tuple[int, int, list[Spot]]]:
        spots = self._spots(document)
        self.name_counts.update([spot.name for spot in spots if spot.name])
        if len(spots) < 2:
            return
        first = 0
        names = [(spot.start, spot.end) for spot in spots]
        for start, end in document.sentences or sentences.split(document.text, names):
            last = first
            while last < len(spots) and spots[last].start < end:
                last += 1
            yield start, max([end, *(spot.end for spot in spots[first:last])]), spots[first:last]
            first = last

    def _matches(self, document: Document) -> list[Match]:
        found = list(self._sentences(document))
        matches = [
            Match(start, end, head, tail, relation)
            for start, end, spots in found
            if len(spots) > 1
            for head, relation, tail in self._pairs.claims(spots)
        ]
        for at in range(len(found) - 1 if self._range else 0):
            matches += self._across(found[at : at + self._range + 1])
        matches.sort(key=lambda match: (match.head.start, match.tail.start))
        return matches

    def _across(self, window: list[tuple[int, int, list[Spot]]]) -> Iterator[Match]:
        """From the first sentence to each later one, where no fewer of them name the same two entities."""
        (start, _, left), *later = window
        passed = _entities(left)
        for distance, (middle, end, spots) in enumerate(later, 1):
            here = _entities(spots)
            left = [spot for spot in left if here.isdisjoint(_entities([spot]))]
            right = [spot for spot in spots if passed.isdisjoint(_entities([spot]))]
            passed |= here
            for head, relation, tail in self._pairs.claims(left + right) if left and right else ():
                if (head.start < middle) != (tail.start < middle):
                    yield Match(start, end, head, tail, relation, distance)


def _entities(spots: list[Spot]) -> set[str]:
    return {entity.id for spot in spots for entity in spot.entities}
