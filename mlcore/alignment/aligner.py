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
    """A distant label. `start` and `end` bound its sentence; all offsets count in the document."""

    start: int
    end: int
    head: Mention
    tail: Mention
    relation: str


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
    ) -> None:
        self.name_counts: Counter[str] = Counter()
        self._names = Names(entities, settings)
        self._pairs = Pairs(facts, frozenset(symmetric), settings.na_rate)
        self._linked = settings.mentions in ("linked", "spert")
        self._tagger = None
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
            yield (
                start,
                end,
                [mention_of(spot, spot.entities[0]) for spot in spots if len(spot.entities) == 1],
            )

    def _sentences(self, document: Document) -> Iterator[tuple[int, int, list[Spot]]]:
        spots = self._spots(document)
        self.name_counts.update([spot.name for spot in spots if spot.name])
        if len(spots) < 2:
            return
        first = 0
        for start, end in sentences.split(document.text, [(spot.start, spot.end) for spot in spots]):
            last = first
            while last < len(spots) and spots[last].start < end:
                last += 1
            if last - first > 1:
                yield start, end, spots[first:last]
            first = last

    def _matches(self, document: Document) -> list[Match]:
        matches = [
            Match(start, end, head, tail, relation)
            for start, end, spots in self._sentences(document)
            for head, relation, tail in self._pairs.claims(spots)
        ]
        matches.sort(key=lambda match: (match.head.start, match.tail.start))
        return matches
