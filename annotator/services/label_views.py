"""A snapshot's labels as rows, in one of the three views. Training and export both read them here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import prod
from typing import Any, NamedTuple

import msgspec
from django.db.models import Q
from msgspec import Struct, structs

from annotator.models import Amendment, Document, Entity, Label, Mention, Snapshot, Verdict
from annotator.models.labels import REJECTED, UNREVIEWED, label_id
from annotator.models.texts import document_id
from annotator.services import decisions, mentions, scores, tables
from annotator.services.schema import Schema
from mlcore import data
from mlcore.data import NA
from mlcore.formats.tokens import cut
from mlcore.progress import SILENT, Progress

Kind = Verdict.Kind
HUMAN, MODEL = Label.Origin.HUMAN.value, Label.Origin.MODEL.value
ON_TEST_LABELS = Q(label__split="test")
LABEL_FIELDS = (
    "document",
    "candidate",
    "pk",
    "start",
    "end",
    "head",
    "tail",
    "relation",
    "origin",
    "split",
    "row_id",
    "extra",
    "split_given",
)
_decode_tokens = msgspec.json.Decoder(list[data.Span]).decode


class Entry(Struct, gc=False):
    row: data.Row
    label: int
    candidate: int
    relation: int
    origin: str
    split: str
    # The id of its document, if it came from a raw corpus.
    document: str
    place: "Place"
    outcome: str = ""
    decided_by: str = ""
    # That the row's relation is right; None where nobody has decided.
    confidence: float | None = None


class Place(NamedTuple):
    """Where a row stands: its document, the start of its text there, and its mentions."""

    document: int
    offset: int
    head: int
    tail: int
    split_given: bool


def entries(
    snapshot: Snapshot, view: str, *, drop_rejected: bool = False, progress: Progress = SILENT
) -> Iterator[Entry]:
    return apply_view(snapshot, view, candidates(snapshot, progress), drop_rejected=drop_rejected)


def by_split(found: Iterable[Entry]) -> dict[str, list[data.Row]]:
    rows: dict[str, list[data.Row]] = {split: [] for split in data.SPLITS}
    for entry in found:
        rows[entry.split].append(entry.row)
    return rows


def candidates(
    snapshot: Snapshot, progress: Progress = SILENT, among: Q | None = None
) -> Iterator[list[Entry]]:
    """Every label as it is stored, grouped by candidate and split, in the order of the documents.

    `among` chooses some of the documents.
    """
    project, position = snapshot.project, snapshot.position
    names = snapshot.relation_names
    keys = dict(Entity.objects.filter(project=project).values_list("pk", "key"))
    documents, labels = (
        Document.objects.of(project, position).filter(among or Q()),
        Label.objects.visible(project, position),
    )
    total, done = documents.count(), 0
    for page in tables.document_pages(documents, "text", "tokens", "raw", "name"):
        progress.step("Reading the labels", done, total)
        done += len(page)
        texts = {row[0]: row for row in page}
        found = tables.values_among(
            Mention.objects.all(), "document", texts, "pk", "start", "end", "entity", "name", "type"
        )
        ends = {row[0]: row for row in found}
        groups = defaultdict(list)
        for stored in tables.values_among(
            labels.order_by("document", "pk"), "document", texts, *LABEL_FIELDS
        ):
            document, candidate, pk, start, end, head, tail, relation, origin, split, row_id, extra, given = (
                stored
            )
            _, text, tokens, raw, name = texts[document]
            row = data.Row(
                text[start:end],
                _mention(ends[head], text, start, keys),
                _mention(ends[tail], text, start, keys),
                names[relation],
                label_id(pk, row_id),
                _tokens(tokens, start, end) if tokens else None,
                msgspec.json.decode(extra) if extra else None,
            )
            source = document_id(document, name) if raw else ""
            groups[document, candidate, split].append(
                Entry(
                    row,
                    pk,
                    candidate,
                    relation,
                    origin,
                    split,
                    source,
                    Place(document, start, head, tail, given),
                )
            )
        yield from groups.values()


def _mention(stored: Any, text: str, offset: int, keys: dict[int, str]) -> data.Mention:
    _, start, end, entity, name, kind = stored
    name = name or text[start:end]
    return data.Mention(start - offset, end - offset, keys.get(entity, name), name, kind)


def _tokens(stored: str, start: int, end: int) -> list[data.Span]:
    spans = _decode_tokens(stored)
    if start == 0 and spans[-1][1] <= end:
        return spans
    return [(first - start, last - start) for first, last in spans if start <= first and last <= end]


def apply_view(
    snapshot: Snapshot,
    view: str,
    groups: Iterable[list[Entry]],
    *,
    drop_rejected: bool = False,
    hidden: Q | None = None,
) -> Iterator[Entry]:
    """`drop_rejected` leaves out the candidates that would otherwise turn into NA.

    `hidden` chooses verdicts to ignore. Training ignores those on test labels, which identical labels in
    other splits would share.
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
    names = snapshot.relation_names
    states = mentions.amended(Amendment.objects.filter(project=project).standing(position))
    # Without an amendment, a drawn mention was undone, or only ever suggested.
    unborn = (
        set(Mention.objects.filter(project=project, drawn=True).values_list("pk", flat=True)) - states.keys()
    )
    for group in groups:
        if states or unborn:
            group = list(filter(None, (_as_amended(entry, states, unborn) for entry in group)))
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
            elif (at := flagged.get(entry.label)) is not None:
                missed = int(flags.suggestion[at]) if entry.row.relation == NA else 0
                open_to = missed in names and all(other.relation != missed for other in group)
                group[index], touched = (
                    _as_flagged(entry, float(flags.p_wrong[at]), missed if open_to else 0, names),
                    True,
                )
        # A model's NA label only puts a suspected omission up for review.
        group = [e for e in group if e.origin != MODEL or e.decided_by == "person" or e.row.relation != NA]
        yield from (
            _remaining(group, schema, drop_rejected) if group and (touched or len(group) > 1) else group
        )


def _as_amended(entry: Entry, states: dict[int, mentions.State], unborn: set[int]) -> Entry | None:
    """None if one of its mentions is gone."""
    row, place = entry.row, entry.place
    head, tail = states.get(place.head), states.get(place.tail)
    if place.head in unborn or place.tail in unborn or any(state and state.deleted for state in (head, tail)):
        return None
    if not (changed := [state for state in (head, tail) if state]):
        return entry
    start = min(place.offset, *(state.start for state in changed))
    end = max(place.offset + len(row.text), *(state.end for state in changed))
    text, shift = row.text, place.offset - start
    if end - start > len(text):
        text = Document.objects.values_list("text", flat=True).get(pk=place.document)[start:end]

    def now(old: data.Mention, state: mentions.State | None) -> data.Mention:
        if state is None:
            return structs.replace(old, start=old.start + shift, end=old.end + shift)
        name = text[state.start - start : state.end - start]
        return data.Mention(state.start - start, state.end - start, state.key or name, name, state.type)

    new = structs.replace(row, text=text, head=now(row.head, head), tail=now(row.tail, tail))
    new.tokens = (
        cut(row.tokens, {*new.head.span, *new.tail.span}) if row.tokens and text is row.text else None
    )
    return structs.replace(entry, row=new, place=place._replace(offset=start))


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
