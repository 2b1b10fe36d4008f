"""Which pairs of mentions in one sentence get which labels."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from operator import attrgetter

from mlcore.alignment.names import Spot
from mlcore.data import NA, Mention, pair_fraction
from mlcore.formats import Entity

Claim = tuple[Mention, str, Mention]

# In a list of hundreds of names, NA for every pair would swamp the data and take quadratic time.
NA_REACH = 10

_start = attrgetter("start")


class Pairs:
    def __init__(
        self, facts: Iterable[tuple[str, str, str]], symmetric: Collection[str], na_rate: float
    ) -> None:
        # Head to tail to relations. The reverse of a symmetric fact has an entry too, which may be empty.
        self._facts: dict[str, dict[str, tuple[str, ...]]] = {}
        self._na_rate = na_rate
        for head, relation, tail in facts:
            if head != tail:
                tails = self._facts.setdefault(head, {})
                tails[tail] = tuple(sorted({*tails.get(tail, ()), relation}))
                if relation in symmetric:
                    self._facts.setdefault(tail, {}).setdefault(head, ())

    def claims(self, spots: list[Spot]) -> Iterator[Claim]:
        """The labels of a sentence whose mentions are `spots`, in order."""
        entities: dict[str, Entity] = {}
        places: dict[str, list[Spot]] = defaultdict(list)
        for spot in spots:
            for entity in spot.entities:
                entities[entity.id] = entity
                places[entity.id].append(spot)

        fitting: set[str] = set()
        made: set[tuple[int, int, int, int, str]] = set()
        for head in entities:
            tails = self._facts.get(head)
            for tail in sorted(tails.keys() & entities.keys()) if tails else ():
                if not (pair := _closest(places[head], places[tail])):
                    continue
                fitting.update((head, tail))
                first, second = pair
                for relation in self._facts[head][tail]:
                    # Namesakes with the same fact would make one label twice.
                    if (label := (first.start, first.end, second.start, second.end, relation)) not in made:
                        made.add(label)
                        yield mention_of(first, entities[head]), relation, mention_of(second, entities[tail])
        if self._na_rate:
            yield from self._unrelated(spots, fitting)

    def _unrelated(self, spots: list[Spot], fitting: set[str]) -> Iterator[Claim]:
        settled = [(spot, entity) for spot in spots if (entity := _settle(spot, fitting))]
        nearest: dict[tuple[str, str], tuple[int, int, int]] = {}
        for index, (first, one) in enumerate(settled):
            for later, (second, other) in enumerate(settled[index + 1 : index + 1 + NA_REACH], index + 1):
                gap = second.start - first.end
                if one.id != other.id and gap >= 0:
                    key = (one.id, other.id) if one.id < other.id else (other.id, one.id)
                    if _draw(*key) < self._na_rate and (key not in nearest or gap < nearest[key][0]):
                        nearest[key] = gap, index, later
        for _, index, later in nearest.values():
            pair = mention_of(*settled[index]), mention_of(*settled[later])
            for head, tail in (pair, pair[::-1]):
                if tail.entity not in self._facts.get(head.entity, ()):
                    yield head, NA, tail


@lru_cache(maxsize=2**16)
def _draw(first: str, second: str) -> float:
    return pair_fraction(first, second, purpose="na")


def _settle(spot: Spot, fitting: set[str]) -> Entity | None:
    """The one entity that a mention stands for, unless the sentence's triples leave that open."""
    entities = spot.entities
    if len(entities) > 1:
        entities = [entity for entity in entities if entity.id in fitting]
    return entities[0] if len(entities) == 1 else None


def _closest(heads: list[Spot], tails: list[Spot]) -> tuple[Spot, Spot] | None:
    """The nearest head and tail that do not overlap; of equally near pairs, the first."""
    best, least = None, 0
    for head in heads:
        before, after = bisect_left(tails, head.start, key=_start), bisect_left(tails, head.end, key=_start)
        # The tail just before may reach into the head, if the corpus brought nested mentions.
        for tail in tails[max(before - 2, 0) : before] + tails[after : after + 1]:
            gap = max(tail.start - head.end, head.start - tail.end)
            if gap >= 0 and (best is None or gap < least):
                best, least = (head, tail), gap
    return best


def mention_of(spot: Spot, entity: Entity) -> Mention:
    return Mention(spot.start, spot.end, entity.id, entity.name or spot.name, entity.type or spot.type)
