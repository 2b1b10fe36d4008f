"""The order in which labels come up for review."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from annotator.models import FlagSet, Label, Project, Verdict
from annotator.models.labels import DISPUTED, OPEN, REJECTED, UNREVIEWED
from annotator.services.flags import scores
from annotator.services.project import search
from annotator.services.store import catalogue, derived
from annotator.services.store.prepared import prepared
from mlcore.arrays import Arrays
from mlcore.data import SPLITS

Ids = NDArray[np.int64]
ORDERS = {
    "teach": "Order: teaches the model most",
    "suspect": "Order: most suspect",
    "random": "Order: random",
    "file": "Order: as imported",
}
FEW = 500
FLAGGED_ORDERS = ("teach", "suspect")
OUTCOMES_OF_VERDICTS = (*Verdict.Kind.values, DISPUTED)
STATUSES = {
    "unreviewed": "Unreviewed",
    "flagged": "Unreviewed and likely wrong",
    "right": "Confirmed",
    "rejected": "Rejected",
    "bad_mention": "Bad mention",
    "unsure": "Unsure",
    "disputed": "Disputed",
    "all": "All",
}
OUTCOMES = {"unreviewed": OPEN, "flagged": OPEN, "rejected": REJECTED, "disputed": (DISPUTED,)} | {
    kind: (kind,)
    for kind in (Verdict.Kind.RIGHT.value, Verdict.Kind.BAD_MENTION.value, Verdict.Kind.UNSURE.value)
}


@dataclass(frozen=True)
class Filters:
    order: str = "teach"
    status: str = "unreviewed"
    relation: int | None = None
    split: str = ""
    search: str = ""
    head: int | None = None
    tail: int | None = None
    # A label: only those with its pattern.
    like: int | None = None
    audit: int | None = None

    @property
    def is_leased(self) -> bool:
        """Whoever asks for particular labels gets them, even if someone else has them too."""
        return self.status in ("unreviewed", "flagged") and not (self.head or self.search or self.like)

    @property
    def is_sampling(self) -> bool:
        """The reviewer takes what comes, and has not asked for particular labels."""
        return self.order != "file" and self.status == "unreviewed" and self.is_leased


class Claim(NamedTuple):
    """The labels of one bag for one relation: what a reviewer sees at a time."""

    head: int
    tail: int
    relation: int


@dataclass(frozen=True, eq=False)
class Order(Arrays):
    """Places in the catalogue."""

    by_label: np.ndarray
    by_claim: np.ndarray  # each claim's labels have moved up to its first
    claim_end: np.ndarray  # for each of those, where the next claim starts


@prepared
def _judged(project: Project) -> QuerySet[Any]:
    return Label.objects.filter(project=project, verdict__isnull=False).values_list("pk", "outcome")


# Asked for the judged ones only, PostgreSQL may read the index of all those.
_outcomes = prepared(lambda labels: Label.objects.filter(pk__in=labels).values_list("pk", "outcome"))


class Queue:
    def __init__(self, project: Project, filters: Filters) -> None:
        self.project, self.filters = project, filters
        self.flags = scores.newest(project)
        self.scores = scores.load(self.flags)
        self.index = catalogue.of(project)
        # Places in the queue hold only as long as this does.
        self.version = f"{project.data_position}.{self.flags.pk if self.flags else 0}"
        self._search = search.Labels(project, filters.search) if filters.search else None

    def labels(self) -> Iterator[list[int]]:
        for _, at in self._walk(order_of(self.project, self.flags, self.filters.order).by_label, 0):
            yield self.index.label[at].tolist()

    def claims(self, start: int = 0) -> Iterator[tuple[Claim, int, int]]:
        """Each comes up once, with its foremost label and the place from which to go on after it."""
        order, index = order_of(self.project, self.flags, self.filters.order), self.index
        for places, at in self._walk(order.by_claim, start):
            columns = (
                places,
                order.claim_end[places],
                index.label[at],
                index.head[at],
                index.tail[at],
                index.relation[at],
            )
            for place, end, label, *claim in zip(*(column.tolist() for column in columns), strict=True):
                if place >= start:
                    yield Claim(*claim), label, (start := end)

    def wanted(self, labels: list[int], outcomes: list[str]) -> list[bool]:
        """Which of these labels the filters ask for."""
        filters, allowed = self.filters, OUTCOMES.get(self.filters.status)
        fitting = set(labels)
        if filters.search or filters.like or filters.status == "flagged":
            at = self.index.places(labels)
            fitting = set(self.index.label[at[self._fit(at)]].tolist())
        return [
            pk in fitting and (allowed is None or outcome in allowed)
            for pk, outcome in zip(labels, outcomes, strict=True)
        ]

    def reviewed(self, outcomes: tuple[str, ...] = ()) -> NDArray[np.bool_]:
        """For each label of the index, whether a verdict has settled it; if given, with one of `outcomes`."""
        found = np.zeros(len(self.index.label), bool)
        chosen = [
            pk for pk, one in self._all_judged if (one in outcomes if outcomes else one not in UNREVIEWED)
        ]
        found[self.index.places(chosen)] = True
        return found

    @cached_property
    def _all_judged(self) -> list[tuple[int, str]]:
        return _judged(self.project)

    def _fit(self, at: Ids | slice) -> NDArray[np.bool_]:
        """By their text and their flags."""
        labels = self.index.label[at]
        keep = self._search.hold(at) if self._search else np.ones(len(labels), bool)
        if self.filters.like:
            keep &= self.scores.column("pattern", labels) == self.scores.of([self.filters.like])[0].pattern
        if self.filters.status == "flagged":
            keep &= self.scores.column("p_wrong", labels) > scores.LIKELY_WRONG
        return keep

    def _passing(self, at: Ids | slice) -> NDArray[np.bool_]:
        filters, index, keep = self.filters, self.index, self._fit(at)
        split = SPLITS.index(filters.split) if filters.split else None
        equal = (
            (index.relation, filters.relation),
            (index.head, filters.head),
            (index.tail, filters.tail),
            (index.split, split),
        )
        for column, value in equal:
            if value is not None:
                keep &= column[at] == value
        return keep

    def _in_status(self, order: Ids, places: Ids) -> Ids:
        if self.filters.status == "all":
            return places
        outcomes, labels = OUTCOMES[self.filters.status], self.index.label[order[places]]
        marked = tuple(set(OUTCOMES_OF_VERDICTS) - set(OPEN)) if outcomes == OPEN else outcomes
        if len(places) > FEW:
            hits = self.reviewed(marked)[order[places]]
        else:
            hits = np.isin(labels, [pk for pk, outcome in _outcomes(labels.tolist()) if outcome in marked])
        return places[hits != (outcomes == OPEN)]

    def _stretches(self, order: Ids, start: int) -> Iterator[Ids]:
        """Most walks end within the first few labels. For the others, filtering all at once is cheaper."""
        for size in (64, FEW):
            yield start + np.flatnonzero(self._passing(order[start : start + size]))
            if (start := start + size) >= len(order):
                return
        places = start + np.flatnonzero(self._passing(slice(None))[order[start:]])
        yield from (places[:FEW], places[FEW:])

    def _walk(self, order: Ids, start: int) -> Iterator[tuple[Ids, Ids]]:
        """What the filters ask for, a few labels at a time: their places in the order and in the index."""
        for stretch in self._stretches(order, start):
            places = self._in_status(order, stretch)
            for first in range(0, len(places), FEW):
                yield places[first : first + FEW], order[places[first : first + FEW]]


def order_of(project: Project, flags: FlagSet | None, name: str) -> Order:
    version = f"{project.data_position}-{flags.file if flags and name in FLAGGED_ORDERS else ''}"
    return derived.arrays(
        derived.path_of(project, name, version), Order, lambda: _ordered(project, flags, name)
    )


def _ordered(project: Project, flags: FlagSet | None, name: str) -> Order:
    index = catalogue.of(project)
    places = np.arange(len(index.label), dtype=np.int32)
    labels = np.random.default_rng(project.pk).permutation(places) if name == "random" else places
    if name in FLAGGED_ORDERS:  # Labels without a flag come last.
        column = scores.load(flags).column("teach" if name == "teach" else "p_wrong", index.label)
        labels = np.argsort(column if name == "teach" else -column, kind="stable").astype(np.int32)
    claims, first = index.claim[labels], np.full(len(places), len(places), np.int32)
    np.minimum.at(first, claims, places)
    moved = np.argsort(first[claims], kind="stable")
    ends = np.cumsum(np.bincount(first[claims]), dtype=np.int32)
    return Order(labels, labels[moved], ends[first[claims[moved]]])
