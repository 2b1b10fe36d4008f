"""Finding documents and entities by their words, whatever the letter case."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from heapq import merge
from itertools import chain, groupby, islice

import numpy as np
from django.db.models import Q

from annotator.models import Entity, Label, Project
from annotator.services.store import catalogue, tables
from mlcore.haystack import Needle, folded

# Up to this many entities are named to the database. Words that more of them have are quickly met by it.
FEW_ENTITIES = 3_000


def _holding(project: Project, words: str, ids: np.ndarray, offsets: np.ndarray, after: int) -> Iterator[int]:
    start = int(offsets[np.searchsorted(ids, after, side="right")])
    for hits in catalogue.needle(project, words).hits(start, int(offsets[-1])):
        found = np.unique(ids[np.searchsorted(offsets, hits, side="right") - 1])
        yield from found[found > after].tolist()
        after = found[-1]


def documents(project: Project, words: str, after: int = 0) -> Iterator[int]:
    """The ids, in order, of those with the words in their text or name."""
    known = catalogue.of(project)
    return _holding(project, words, known.document, known.document_offsets, after)


def entities(project: Project, words: str, after: int = 0) -> Iterator[int]:
    """The ids, in order, of those with the words in a name, or as their own id."""
    known, stored = catalogue.of(project), Entity.objects.of(project).order_by("pk")
    newer = stored.filter(pk__gt=max([after, *known.entity[-1:].tolist()])).values_list(
        "pk", "name", "aliases"
    )
    named = chain(
        _holding(project, words, known.entity, known.entity_offsets, after),
        (pk for pk, name, aliases in newer if folded(words) in folded(f"\n{name}\n{aliases}\n")),
    )
    own = stored.filter(key=words, pk__gt=after).values_list("pk", flat=True)
    return (pk for pk, _ in groupby(merge(named, own)))


def bags(project: Project, words: str, after: tuple[int, ...], count: int) -> list[tuple[int, int]]:
    """The next of the catalogue's, in order. With words, one of their entities has them."""
    known = catalogue.of(project)
    heads, tails = known.bag_head, known.bag_tail
    first = bisect_right(range(len(heads)), after, key=lambda at: (heads[at], tails[at]))
    places = np.arange(first, min(first + count, len(heads)))
    if words:
        named = _named(known, catalogue.needle(project, words)) + _with_key(project, words)
        places = first + np.flatnonzero(np.isin(heads[first:], named) | np.isin(tails[first:], named))[:count]
    return list(zip(heads[places].tolist(), tails[places].tolist(), strict=True))


def _named(known: catalogue.Catalogue, needle: Needle) -> list[int]:
    offsets = known.entity_offsets
    hits = np.concatenate([*needle.hits(int(offsets[0]), int(offsets[-1])), offsets[:0]])
    return known.entity[np.searchsorted(offsets, hits, side="right") - 1].tolist()


def _with_key(project: Project, key: str) -> list[int]:
    return list(Entity.objects.filter(project=project, key=key).values_list("pk", flat=True))


def naming(project: Project, words: str, *fields: str) -> Q:
    """One of these links leads to such an entity."""
    if len(found := list(islice(entities(project, words), FEW_ENTITIES))) < FEW_ENTITIES:
        either = [Q(**{f"{field}__in": tables.among(found)}) for field in fields]
    else:
        either = [containing(f"{field}__{part}", words) for field in fields for part in ("name", "aliases")]
    return Q(*either, _connector=Q.OR)


def containing(field: str, words: str) -> Q:
    # SQLite's own comparison is far faster, but knows the cases of ASCII letters only.
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in words):
        return Q(**{f"{field}__icontains": words})
    return Q(**{f"{field}__iregex": re.escape(words)})


class Labels:
    """Those with the words in their sentence, in a name of their entities, or as their id."""

    def __init__(self, project: Project, words: str) -> None:
        self.known, self.needle = catalogue.of(project), catalogue.needle(project, words)
        self.with_id = list(Label.objects.filter(project=project, row_id=words).values_list("pk", flat=True))
        self.entity = _with_key(project, words)

    def hold(self, places: np.ndarray | slice) -> np.ndarray:
        """For these places of the catalogue."""
        known = self.known
        found = self.needle.within(known.text_start[places], known.text_end[places])
        named = self._named(known.head[places], known.tail[places]) + self.entity
        for column, ids in ((known.label, self.with_id), (known.head, named), (known.tail, named)):
            if ids:
                found |= np.isin(column[places], ids)
        return found

    def _named(self, heads: np.ndarray, tails: np.ndarray) -> list[int]:
        ids, offsets = self.known.entity, self.known.entity_offsets
        if len(heads) < 1_000:
            at = np.searchsorted(ids, np.union1d(heads, tails).astype(ids.dtype)).clip(max=len(ids) - 1)
            return ids[at[self.needle.within(offsets[at], offsets[at + 1])]].tolist()
        return _named(self.known, self.needle)
