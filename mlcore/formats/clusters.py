"""Mentions that stand for one entity, and relations that hold between whole entities."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import product

from msgspec.structs import replace

from mlcore import sentences
from mlcore.data import Mention, Span

PLACED = "Relations between entities, each put on its nearest two mentions"
_MOST_COMPARED = 300


def linked(mentions: Sequence[Mention], clusters: Iterable[Collection[int]]) -> list[Mention]:
    """Each cluster becomes an entity, whose id is one that a member has, or else their longest name."""
    found, taken = list(mentions), Counter[str]()
    for cluster in filter(None, clusters):
        members = [found[at] for at in cluster]
        if not (entity := next((one.entity for one in members if one.entity), "")):
            name = max((one.name for one in members), key=len)
            taken[name] += 1
            entity = name if taken[name] == 1 else f"{name} ({taken[name]})"
        for at in cluster:
            found[at] = replace(found[at], entity=found[at].entity or entity)
    return found


def nearest_pair(
    mentions: Sequence[Mention],
    heads: Sequence[int],
    tails: Sequence[int],
    spans: Sequence[Span],
    evidence: Collection[int] = (),
) -> tuple[int, int]:
    """The two mentions that stand in for their entities: the nearest, in the `evidence` sentences if any."""
    number = {at: sentences.number_at(spans, mentions[at].start) for at in (*heads, *tails)}

    def remoteness(pair: tuple[int, int]) -> tuple[int, ...]:
        head, tail = pair
        return (
            mentions[head].span == mentions[tail].span,
            sum(number[at] not in evidence for at in pair),
            abs(number[head] - number[tail]),
            abs(mentions[head].start - mentions[tail].start),
        )

    return min(product(heads[:_MOST_COMPARED], tails[:_MOST_COMPARED]), key=remoteness)
