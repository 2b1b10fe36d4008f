"""The names of a knowledge base, and finding them in a text."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from ahocorasick_rs import AhoCorasick
from msgspec import Struct

from mlcore.alignment.folding import Folder
from mlcore.alignment.settings import AlignSettings
from mlcore.data import Mention
from mlcore.formats import Entity

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u312f\u31f0-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U000323af]"
)


class Spot(Struct, gc=False):
    """A place in a text, with the entities that it may stand for.

    `name` is the knowledge base's name or alias that it was found by, if any.
    """

    start: int
    end: int
    name: str
    entities: list[Entity]
    type: str = ""


class Names:
    def __init__(self, entities: Iterable[Entity], settings: AlignSettings) -> None:
        self._fold = Folder(case_sensitive=settings.case_sensitive)
        self._banned = set(map(self._fold.name, settings.banned))
        self._by_id = {entity.id: entity for entity in entities}
        self._by_name: dict[str, tuple[str, list[Entity]]] = {}
        # An entity's own name comes before another's alias, and the order of the input plays no part.
        ordered = [self._by_id[key] for key in sorted(self._by_id)]
        for entity in ordered:
            self._add(entity.name, entity)
        for entity in ordered:
            keys = {self._fold.name(entity.name)} if entity.aliases else set()
            for alias in entity.aliases:
                if (key := self._fold.name(alias)) not in keys:
                    keys.add(key)
                    self._add(alias, entity)

    def find(self, text: str) -> list[Spot]:
        """The names that stand on word boundaries, in order. Of two that overlap, the longer one stays."""
        automaton, entries = self._index
        folded = self._fold.text(text)
        spots = []
        # A name that fails the boundary test must not hide a shorter one, so all overlaps are asked for.
        for index, start, end in automaton.find_matches_as_indexes(folded.text, overlapping=True):
            span = folded.original(start, end)
            if span and _on_boundaries(text, *span):
                spots.append(Spot(*span, *entries[index]))
        return _longest_first(spots)

    def link(self, mentions: Iterable[Mention], text: str) -> list[Spot]:
        """Look mentions up by id, then by name. One that is unknown becomes an entity of its own."""
        spots = []
        for mention in sorted(set(mentions), key=lambda m: (m.start, m.end, m.entity, m.name, m.type)):
            written = text[mention.start : mention.end]
            words = " ".join(written.split())
            keys = [self._fold.name(name) for name in (mention.name or words, words)]
            if not words or not self._banned.isdisjoint(keys):
                continue
            if entity := self._by_id.get(mention.entity):
                if self._fold.name(entity.name) in self._banned:
                    continue
                name, entities = entity.name, [entity]
            else:
                unknown = Entity(mention.entity or words, mention.name or words)
                name, entities = self._by_name.get(keys[0]) or self._by_name.get(keys[1]) or ("", [unknown])
            start = mention.start + len(written) - len(written.lstrip())
            spots.append(Spot(start, start + len(written.strip()), name, entities, mention.type))
        return sorted(spots, key=lambda spot: spot.start)

    def _add(self, name: str, entity: Entity) -> None:
        key = self._fold.name(name)
        if key not in self._banned and any(map(str.isalnum, key)):
            self._by_name.setdefault(key, (name, []))[1].append(entity)

    @cached_property
    def _index(self) -> tuple[AhoCorasick, list[tuple[str, list[Entity]]]]:
        return AhoCorasick(list(self._by_name), store_patterns=False), list(self._by_name.values())


def _on_boundaries(text: str, start: int, end: int) -> bool:
    if start and _one_word(text[start - 1], text[start]):
        return False
    # Korean joins its particles to the end of a name.
    return end == len(text) or not _one_word(text[end - 1], text[end]) or "가" <= text[end] <= "힣"


def _one_word(left: str, right: str) -> bool:
    if left == " " or right == " ":
        return False
    return _in_word(left) and _in_word(right) and not _UNSPACED.search(left + right)


def _in_word(character: str) -> bool:
    # Variation selectors are marks too, but they follow emoji rather than letters.
    is_mark = unicodedata.category(character)[0] == "M" and not "\ufe00" <= character <= "\ufe0f"
    return character.isalnum() or character == "_" or is_mark


def _longest_first(spots: list[Spot]) -> list[Spot]:
    """`spots` come in the order of their ends."""
    if all(first.end <= second.start for first, second in pairwise(spots)):
        return spots
    taken = bytearray(spots[-1].end)
    kept = []
    for spot in sorted(spots, key=lambda spot: (spot.start - spot.end, spot.start)):
        # What was taken is at least as long, so it cannot lie strictly inside this one.
        if not taken[spot.start] and not taken[spot.end - 1]:
            taken[spot.start : spot.end] = b"\1" * (spot.end - spot.start)
            kept.append(spot)
    return sorted(kept, key=lambda spot: spot.start)
