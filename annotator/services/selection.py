"""Choosing among the rows of a view, and saying beforehand what an export will hold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotator.models import Label, Snapshot
from annotator.services import label_views, sentence_range, stored_labels
from annotator.services.stored_labels import Entry
from mlcore.data import NA, pair_fraction
from mlcore.errors import InputError
from mlcore.flags import groups
from mlcore.progress import SILENT, Progress

LARGEST = 10**6


@dataclass(frozen=True)
class Choice:
    labels: str = "reviewed"
    split: str | None = None
    drop_rejected: bool = False
    verified_only: bool = False
    precision: float | None = None
    bag_cap: int | None = None
    na_ratio: float | None = None

    def __post_init__(self) -> None:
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


def entries(snapshot: Snapshot, choice: Choice, progress: Progress = SILENT) -> Iterator[Entry]:
    found = _in_view(snapshot, choice, Counter(), progress)
    if not choice.narrows:
        return found
    keep, _ = choose(snapshot, choice, progress)
    return (entry for entry, kept in zip(found, keep.tolist(), strict=True) if kept)


def _in_view(
    snapshot: Snapshot, choice: Choice, original: Counter[str], progress: Progress
) -> Iterator[Entry]:
    def counted() -> Iterator[list[Entry]]:
        for group in stored_labels.candidates(snapshot, progress):
            if choice.split in (None, group[0].split):
                original.update(
                    "na" if entry.row.relation == NA else "positive"
                    for entry in group
                    if entry.origin not in (Label.Origin.HUMAN, Label.Origin.MODEL)
                )
                yield group

    return label_views.apply_view(snapshot, choice.labels, counted(), drop_rejected=choice.drop_rejected)


def choose(
    snapshot: Snapshot, choice: Choice, progress: Progress = SILENT
) -> tuple[np.ndarray, dict[str, Any]]:
    """Which rows of the view stay, and an account of all that differs from the original labels."""
    original, changed = Counter[str](), Counter[str]()
    rows, bags = [], dict[tuple[str, ...], int]()
    for entry in _in_view(snapshot, choice, original, progress):
        row, created = entry.row, entry.origin in (Label.Origin.HUMAN, Label.Origin.MODEL)
        if row.relation == NA and (created or entry.outcome not in ("", "right")):
            changed[f"made_na_by_{entry.decided_by}"] += 1
        elif row.relation == NA:
            changed["kept_na"] += 1
        else:
            changed[f"added_by_{entry.decided_by}" if created else "kept"] += 1
        bag = bags.setdefault((*row.pair, row.relation, entry.split), len(bags))
        draw = pair_fraction(*row.pair, purpose="export") if choice.na_ratio is not None else 0
        rows.append(
            (
                row.relation != NA,
                entry.decided_by == "person",
                np.nan if entry.confidence is None else entry.confidence,
                bag,
                draw,
            )
        )
    positive, by_person, confidence, bag_of, draws = np.array(rows, float).reshape(-1, 5).T
    positive, keep, left_out = positive > 0, np.ones(len(rows), bool), {}
    best_first = np.argsort(-np.nan_to_num(confidence, nan=0.5), kind="stable")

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
        reached = np.cumsum(np.nan_to_num(confidence[ranked], nan=0.5)) / np.arange(1, len(ranked) + 1)
        leave_out("for_precision", ranked[reached < choice.precision])
    if choice.na_ratio is not None:
        na = np.flatnonzero(keep & ~positive)
        leave_out(
            "over_na_ratio",
            na[np.argsort(draws[na], kind="stable")][round(choice.na_ratio * (keep & positive).sum()) :],
        )

    kept = confidence[keep & positive]
    return keep, {
        "original": {"positive": original["positive"], "na": original["na"]},
        "rejected": original["positive"] - changed.pop("kept", 0),
        "na_rejected": original["na"] - changed.pop("kept_na", 0),
        "changed": dict(changed),
        "left_out": left_out,
        "out_of_range": sentence_range.left_out(snapshot),
        "rows": int(keep.sum()),
        "positive": len(kept),
        "na": int((keep & ~positive).sum()),
        "expected_precision": float(np.nan_to_num(kept, nan=0.5).mean())
        if len(kept) and choice.labels == "cleaned"
        else None,
    }
