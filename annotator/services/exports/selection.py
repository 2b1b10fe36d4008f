"""Choosing among the rows of a view, with an account of what changed and what was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from annotator.models import Label, Snapshot
from annotator.services.exports import implied_na
from annotator.services.store import label_views, sentence_range, stored_labels
from annotator.services.store.stored_labels import Entry
from mlcore.data import NA, pair_fraction
from mlcore.errors import InputError
from mlcore.flags import groups
from mlcore.progress import SILENT, Progress

LARGEST = 10**6
_UNSURE = 0.5
_CREATED = (Label.Origin.HUMAN.value, Label.Origin.MODEL.value)


@dataclass(frozen=True)
class Choice:
    labels: str = "reviewed"
    split: str | None = None
    drop_rejected: bool = False
    verified_only: bool = False
    precision: float | None = None
    bag_cap: int | None = None
    na_ratio: float | None = None
    relations: Sequence[str] = ()
    unlabelled_as_na: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "relations", tuple(self.relations))
        if self.precision is not None and not 0 < self.precision <= 1:
            raise InputError("A target precision lies between 0 and 1, such as 0.95.")
        if self.bag_cap is not None and not 1 <= self.bag_cap <= LARGEST:
            raise InputError(f"A cap on bags lies between 1 and {LARGEST:,}.")
        if self.na_ratio is not None and not 0 <= self.na_ratio <= LARGEST:
            raise InputError(f"An NA ratio lies between 0 and {LARGEST:,}.")
        if self.precision and self.labels != "cleaned":
            raise InputError("A target precision rests on the flags, so it needs the cleaned labels.")
        if self.verified_only and self.labels == "original":
            raise InputError("The original labels have no verdicts, so none of them is verified.")

    @property
    def narrows(self) -> bool:
        return self.verified_only or (self.precision, self.bag_cap, self.na_ratio) != (None, None, None)


def entries(
    snapshot: Snapshot, choice: Choice, account: dict[str, Any], progress: Progress = SILENT
) -> Iterator[Entry]:
    """After the last one, `account` holds all that differs from the original labels."""
    if not choice.narrows:
        return _in_view(snapshot, choice, account, progress)
    keep = _narrow(_in_view(snapshot, choice, account, progress), choice, account)
    found = _in_view(snapshot, choice, {}, progress)
    return (entry for entry, kept in zip(found, keep.tolist(), strict=True) if kept)


def _in_view(
    snapshot: Snapshot, choice: Choice, account: dict[str, Any], progress: Progress
) -> Iterator[Entry]:
    original, changed, written = Counter[bool](), Counter[str](), Counter[bool]()
    sure, other_relations = 0.0, 0

    def counted() -> Iterator[list[Entry]]:
        for group in stored_labels.candidates(snapshot, progress):
            if choice.split in (None, group[0].split):
                for entry in group:
                    original[entry.row.relation != NA] += entry.origin not in _CREATED
                yield group

    found = label_views.apply_view(snapshot, choice.labels, counted(), drop_rejected=choice.drop_rejected)
    implied = implied_na.entries(snapshot, choice.labels, progress) if choice.unlabelled_as_na else ()
    for entry in chain(found, (one for one in implied if choice.split in (None, one.split))):
        changed[_change(entry)] += 1
        if choice.relations and entry.row.relation not in choice.relations:
            other_relations += 1
            continue
        written[positive := entry.row.relation != NA] += 1
        sure += positive * (_UNSURE if entry.confidence is None else entry.confidence)
        yield entry
    account |= {
        "original": {"positive": original[True], "na": original[False]},
        "rejected": original[True] - changed.pop("kept", 0),
        "na_rejected": original[False] - changed.pop("kept_na", 0),
        "changed": dict(changed),
        "left_out": {"other_relations": other_relations} if choice.relations else {},
        "out_of_range": sentence_range.left_out(snapshot),
        **_written(choice, written[True], written[False], sure),
    }


def _change(entry: Entry) -> str:
    if entry.origin == implied_na.ORIGIN:
        return "implied_na"
    if entry.row.relation != NA:
        return f"added_by_{entry.decided_by}" if entry.origin in _CREATED else "kept"
    kept = entry.origin not in _CREATED and entry.outcome in ("", "right")
    return "kept_na" if kept else f"made_na_by_{entry.decided_by}"


def _written(choice: Choice, positive: int, na: int, sure: float) -> dict[str, Any]:
    expected = sure / positive if positive and choice.labels == "cleaned" else None
    return {"rows": positive + na, "positive": positive, "na": na, "expected_precision": expected}


def _narrow(found: Iterator[Entry], choice: Choice, account: dict[str, Any]) -> np.ndarray:
    """Which rows of the view stay."""
    rows, bags = [], dict[tuple[str, ...], int]()
    for entry in found:
        row = entry.row
        bag = bags.setdefault((*row.pair, row.relation, entry.split), len(bags))
        draw = pair_fraction(*row.pair, purpose="export") if choice.na_ratio is not None else 0
        sure = _UNSURE if entry.confidence is None else entry.confidence
        rows.append((row.relation != NA, entry.decided_by == "person", sure, bag, draw))
    positive, by_person, confidence, bag_of, draws = np.array(rows, float).reshape(-1, 5).T
    positive, keep, left_out = positive > 0, np.ones(len(rows), bool), account["left_out"]
    best_first = np.argsort(-confidence, kind="stable")

    def leave_out(reason: str, dropped: np.ndarray) -> None:
        left_out[reason] = len(dropped)
        keep[dropped] = False

    if choice.verified_only:
        leave_out("not_verified", np.flatnonzero(by_person == 0))
    if choice.bag_cap:
        ranked = best_first[keep[best_first]]
        leave_out("over_bag_cap", ranked[groups.rank_within(bag_of[ranked]) >= choice.bag_cap])
    if choice.precision:
        ranked = best_first[(keep & positive)[best_first]]
        reached = np.cumsum(confidence[ranked]) / np.arange(1, len(ranked) + 1)
        leave_out("for_precision", ranked[reached < choice.precision])
    if choice.na_ratio is not None:
        na = np.flatnonzero(keep & ~positive)
        leave_out(
            "over_na_ratio",
            na[np.argsort(draws[na], kind="stable")][round(choice.na_ratio * (keep & positive).sum()) :],
        )

    kept = confidence[keep & positive]
    account |= _written(choice, len(kept), int((keep & ~positive).sum()), float(kept.sum()))
    return keep
