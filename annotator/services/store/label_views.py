"""A snapshot's labels as rows, in one of the three views. Training and export both read them here."""

from collections.abc import Iterable, Iterator
from math import prod

from django.db.models import Q
from msgspec import structs

from annotator.models import Label, Snapshot, Verdict
from annotator.models.labels import DISPUTED, REJECTED, UNREVIEWED, label_id
from annotator.services.flags import scores
from annotator.services.store import amended_labels, decisions
from annotator.services.store.schema import Schema
from annotator.services.store.stored_labels import Entry, candidates
from mlcore import data
from mlcore.data import NA
from mlcore.progress import SILENT, Progress

Kind = Verdict.Kind
HUMAN, MODEL = Label.Origin.HUMAN.value, Label.Origin.MODEL.value
ON_TEST_LABELS = Q(label__split="test")


def entries(
    snapshot: Snapshot, view: str, *, drop_rejected: bool = False, progress: Progress = SILENT
) -> Iterator[Entry]:
    return apply_view(snapshot, view, candidates(snapshot, progress), drop_rejected=drop_rejected)


def by_split(found: Iterable[Entry]) -> dict[str, list[data.Row]]:
    rows: dict[str, list[data.Row]] = {split: [] for split in data.SPLITS}
    for entry in found:
        rows[entry.split].append(entry.row)
    return rows


def apply_view(
    snapshot: Snapshot,
    view: str,
    groups: Iterable[list[Entry]],
    *,
    drop_rejected: bool = False,
    hidden: Q | None = None,
    unsettled: set[int] | None = None,
) -> Iterator[Entry]:
    """`drop_rejected` leaves out the candidates that would otherwise turn into NA.

    `hidden` chooses verdicts to ignore. Training ignores those on test labels, which identical labels in
    other splits would share. `unsettled` gathers the documents that lack a label because it is disputed.
    """
    if view == "original":
        yield from (entry for group in groups for entry in group if entry.origin not in (HUMAN, MODEL))
        return
    project, position = snapshot.project, snapshot.position
    schema = Schema.of(project, position)
    given = decisions.standing(project, position)
    decided = decisions.decide(given.exclude(hidden) if hidden else given, schema)
    flags = scores.load(snapshot.flags if view == "cleaned" else None)
    flagged = dict(zip(flags.label.tolist(), range(len(flags.label)), strict=True))
    names, disputed = snapshot.relation_names, set[int]()
    for group in amended_labels.overlay(snapshot, groups):
        if hidden:
            group = [e for e in group if e.origin != HUMAN or (e.candidate, e.relation) in decided]
        group, touched = [*group], False
        for index, entry in enumerate(group):
            decision = decided and decisions.decision_on((entry.candidate, entry.relation), decided, schema)
            if decision and decision.outcome not in UNREVIEWED:
                group[index], touched = (
                    structs.replace(entry, outcome=decision.outcome, decided_by="person", confidence=1.0),
                    True,
                )
            elif decision and decision.outcome == DISPUTED and entry.origin == HUMAN:
                disputed.add(entry.label)
                if unsettled is not None:
                    unsettled.add(entry.place.document)
            elif (at := flagged.get(entry.label)) is not None:
                missed = int(flags.suggestion[at]) if entry.row.relation == NA else 0
                open_to = missed in names and all(other.relation != missed for other in group)
                group[index], touched = (
                    _as_flagged(entry, float(flags.p_wrong[at]), missed if open_to else 0, names),
                    True,
                )
        if disputed:
            group = [e for e in group if e.label not in disputed]
        # A model's NA label only puts a suspected omission up for review.
        group = [e for e in group if e.origin != MODEL or e.decided_by == "person" or e.row.relation != NA]
        left = _remaining(group, schema, drop_rejected) if group and (touched or len(group) > 1) else group
        yield from _with_judgements(left, group) if touched else left


def _with_judgements(left: list[Entry], labels: list[Entry]) -> Iterator[Entry]:
    """Tell the rows what was decided of their candidate, for training."""
    rejected = tuple(sorted({entry.row.relation for entry in labels if entry.outcome in REJECTED} - {NA}))
    for entry in left:
        row = structs.replace(entry.row, confirmed=entry.outcome == Kind.RIGHT, rejected=rejected)
        yield structs.replace(entry, row=row)


def _as_flagged(entry: Entry, p_wrong: float, missed: int, names: dict[int, str]) -> Entry:
    """An NA label that is likely wrong becomes the relation that it seems to have missed."""
    entry = structs.replace(entry, decided_by="model", confidence=max(p_wrong, 1 - p_wrong))
    if p_wrong > scores.LIKELY_WRONG and missed:
        entry.row, entry.relation, entry.origin = (
            structs.replace(entry.row, relation=names[missed]),
            missed,
            MODEL,
        )
    elif p_wrong > scores.LIKELY_WRONG:
        entry.outcome = Kind.WRONG
    return entry


def _remaining(labels: list[Entry], schema: Schema, drop_rejected: bool) -> list[Entry]:
    """What is left of one candidate's labels."""
    standing = [entry for entry in labels if entry.outcome in ("", Kind.RIGHT)]
    if any(entry.relation in schema.inverted for entry in standing):
        # NA was said of the reverse of a fact, which the inversion has made the fact.
        standing = [entry for entry in standing if entry.row.relation != NA]
    if standing:
        return [
            entry
            for entry in standing
            if not (drop_rejected and entry.origin == HUMAN and entry.row.relation == NA)
        ]
    # Someone who rejects NA, or finds fault with a mention, does not say that no relation holds.
    if drop_rejected or any(entry.row.relation == NA or entry.outcome not in REJECTED for entry in labels):
        return []
    first = max(labels, key=lambda entry: entry.decided_by == "person")
    by = "person" if all(entry.decided_by == "person" for entry in labels) else "model"
    confidence = prod(entry.confidence or 1 for entry in labels)
    return [_as_na(entry, by, confidence) for entry in labels if entry.relation == first.relation]


def _as_na(entry: Entry, decided_by: str, confidence: float) -> Entry:
    row = structs.replace(entry.row, relation=NA)
    if entry.outcome == Kind.REVERSED:  # The reversed row has taken the id.
        row.id, row.extra = (
            label_id(entry.label, ""),
            {key: value for key, value in (row.extra or {}).items() if key != "id"},
        )
    return structs.replace(entry, row=row, decided_by=decided_by, confidence=confidence)
