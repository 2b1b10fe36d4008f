"""The order in which labels come up for review."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db.models import Case, QuerySet, When
from numpy.typing import NDArray

from annotator.models import FlagSet, Label, Project, Verdict
from annotator.models.labels import DISPUTED, OPEN, REJECTED, UNREVIEWED, within
from annotator.services import scores, search, tables
from mlcore.data import SPLITS
from mlcore.flags import groups

Ids = NDArray[np.int64]
ORDERS = {
    "teach": "Teaches the model most",
    "suspect": "Most suspect",
    "random": "Random",
    "file": "As imported",
}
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


class Index(NamedTuple):
    """What ordering and filtering need to know of each label, by id."""

    label: Ids
    head: Ids
    tail: Ids
    relation: Ids
    split: Ids
    claim: Ids


class Queue:
    def __init__(self, project: Project, filters: Filters) -> None:
        self.project, self.filters = project, filters
        self.flags = project.flag_sets.first()
        self.scores = scores.load(self.flags)
        self.index = _index(project, project.data_position)
        # Places in the queue hold only as long as this does.
        self.version = f"{project.data_position}.{self.flags.pk if self.flags else 0}"

    def labels(self) -> Iterator[list[int]]:
        order = _label_order(self.project, self.project.data_position, self.flags, self.filters.order)
        for _, at in self._walk(order, 0):
            yield self.index.label[at].tolist()

    def claims(self, start: int = 0) -> Iterator[tuple[Claim, int, int]]:
        """Each comes up once, with its foremost label and the place from which to go on after it."""
        order, ends = _claim_order(self.project, self.project.data_position, self.flags, self.filters.order)
        index = self.index
        for places, found in self._walk(order, start):
            for place, at in zip(places.tolist(), found.tolist(), strict=True):
                if place >= start:
                    start = int(ends[np.searchsorted(ends, place, side="right")])
                    yield (
                        Claim(int(index.head[at]), int(index.tail[at]), int(index.relation[at])),
                        int(index.label[at]),
                        start,
                    )

    def wanted(self, labels: list[int], outcomes: list[str]) -> list[bool]:
        """Which of these labels the filters ask for."""
        keep = self._fits(np.array(labels, np.int64))
        allowed = OUTCOMES.get(self.filters.status)
        return [
            fits and (allowed is None or outcome in allowed)
            for fits, outcome in zip(keep.tolist(), outcomes, strict=True)
        ]

    def reviewed(self, outcomes: tuple[str, ...] = ()) -> NDArray[np.bool_]:
        """For each label of the index, whether a verdict has settled it; if given, with one of `outcomes`."""
        judged = Label.objects.filter(project=self.project, verdict__isnull=False)
        judged = judged.filter(outcome__in=outcomes) if outcomes else judged.exclude(outcome__in=UNREVIEWED)
        return np.isin(self.index.label, list(judged.values_list("pk", flat=True)))

    def _fits(self, labels: Ids) -> NDArray[np.bool_]:
        keep = np.ones(len(labels), bool)
        if self.filters.search:
            keep &= _among(labels, _search(self.project, self.project.data_position, self.filters.search))
        if self.filters.like:
            keep &= self.scores.column("pattern", labels) == self.scores.column(
                "pattern", np.array([self.filters.like])
            )
        if self.filters.status == "flagged":
            keep &= self.scores.column("p_wrong", labels) > scores.LIKELY_WRONG
        return keep

    def _walk(self, order: Ids, start: int) -> Iterator[tuple[Ids, Ids]]:
        """Stretches of the order, filtered: their places in it, and in the index."""
        filters, index = self.filters, self.index
        split = SPLITS.index(filters.split) if filters.split else None
        equal = (
            (index.relation, filters.relation),
            (index.head, filters.head),
            (index.tail, filters.tail),
            (index.split, split),
        )
        size, judged = 64, None
        while start < len(order):
            places = np.arange(start, min(start + size, len(order)))
            for column, value in equal:
                if value is not None:
                    places = places[column[order[places]] == value]
            places = places[self._fits(index.label[order[places]])]
            if filters.status != "all" and len(places):
                labels = index.label[order[places]]
                # Near the start, ask about a few labels. Further on, one query for all is cheaper.
                if len(labels) > 256 and judged is None:
                    judged = self._judged(Label.objects.filter(project=self.project))
                hits = _among(
                    labels,
                    self._judged(Label.objects.filter(pk__in=labels.tolist())) if judged is None else judged,
                )
                places = places[hits != (OUTCOMES[filters.status] == OPEN)]
            yield places, order[places]
            start, size = start + size, min(size * 4, 65_536)

    def _judged(self, labels: QuerySet[Label]) -> Ids:
        """The labels that a verdict brings into the status, or takes out of it if that is unreviewed."""
        outcomes, labels = OUTCOMES[self.filters.status], labels.filter(verdict__isnull=False)
        labels = (
            labels.exclude(outcome__in=outcomes) if outcomes == OPEN else labels.filter(outcome__in=outcomes)
        )
        return np.sort(np.fromiter(labels.values_list("pk", flat=True), np.int64))


def _among(values: Ids, ordered: Ids) -> NDArray[np.bool_]:
    return np.searchsorted(ordered, values, side="right") > np.searchsorted(ordered, values)


@lru_cache(maxsize=2)
def _index(project: Project, position: int) -> Index:
    labels = (
        Label.objects.of(project, position)
        .exclude(origin=Label.Origin.HUMAN)
        .filter(within(project.sentence_range))
    )
    split = Case(*(When(split=name, then=number) for number, name in enumerate(SPLITS)))
    found = tables.pages(
        labels.annotate(part=split), "head_entity", "tail_entity", "relation", "part", size=50_000
    )
    label, head, tail, relation, part = np.concatenate(
        [np.empty((0, 5), np.int64), *map(np.array, found)]
    ).T.copy()
    claim = groups.cross(groups.cross(head, tail), relation)
    return Index(label, head, tail, relation, part, claim)


@lru_cache(maxsize=4)
def _label_order(project: Project, position: int, flags: FlagSet | None, order: str) -> Ids:
    index = _index(project, position)
    if order == "file":
        return np.arange(len(index.label))
    if order == "random":
        return np.random.default_rng(project.pk).permutation(len(index.label))
    # Labels without a flag come last.
    column = scores.load(flags).column("teach" if order == "teach" else "p_wrong", index.label)
    return np.argsort(column if order == "teach" else -column, kind="stable")


@lru_cache(maxsize=4)
def _claim_order(project: Project, position: int, flags: FlagSet | None, order: str) -> tuple[Ids, Ids]:
    """The label order with each claim's labels moved up to its first, and where each claim ends."""
    labels = _label_order(project, position, flags, order)
    claims = _index(project, position).claim[labels]
    _, first, sizes = np.unique(claims, return_index=True, return_counts=True)
    return labels[np.argsort(first[claims], kind="stable")], np.cumsum(sizes[np.argsort(first)])


@lru_cache(maxsize=8)
def _search(project: Project, position: int, words: str) -> Ids:
    return np.sort(np.fromiter(search.labels(project, words).values_list("pk", flat=True), np.int64))
