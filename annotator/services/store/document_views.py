"""A snapshot's documents with their mentions and labels, in one of the three views."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import msgspec
from django.db.models import Q
from msgspec.structs import replace

from annotator.models import Amendment, Completion, Document, Label, Snapshot
from annotator.models.texts import document_id, spans_from
from annotator.services.store import decisions, label_views, mentions, stored_labels, tables
from annotator.services.store.mentions import State
from annotator.services.store.stored_labels import Entry
from mlcore import data
from mlcore.errors import InputError
from mlcore.progress import SILENT, Progress

# Identical texts that have their split by hash share it, so only given splits can leak a verdict.
ON_TEST_DOCUMENTS = label_views.ON_TEST_LABELS & Q(label__split_given=True)
FIELDS = ("name", "split", "came_complete", "extra", "tokens", "sentences", "raw", "text")


class Annotated(NamedTuple):
    pk: int
    split: str
    document: data.Document
    entries: list[Entry]  # one for each of the document's labels
    split_given: bool


def documents(
    snapshot: Snapshot,
    view: str,
    progress: Progress = SILENT,
    *,
    among: Q | None = None,
    trusted: bool = False,
    hidden: Q | None = None,
) -> Iterator[Annotated]:
    """With `trusted`, an incomplete document keeps only what someone decided."""
    project, position, original = snapshot.project, snapshot.position, view == "original"
    completions = Completion.objects.filter(project=project).standing(0 if original else position)
    complete = dict(completions.order_by("pk").values_list("document", "complete"))
    unsettled: set[int] = set()
    found = label_views.apply_view(
        snapshot, view, stored_labels.candidates(snapshot, among=among), hidden=hidden, unsettled=unsettled
    )
    labelled = groupby(found, lambda entry: entry.place.document)
    upcoming = next(labelled, None)
    chosen = Document.objects.of(project, position).filter(among or Q())
    total, done = chosen.count(), 0
    for page in tables.document_pages(chosen, *FIELDS):
        progress.step("Reading the documents", done, total)
        done += len(page)
        states = mentions.of_documents(project, [row[0] for row in page], position, original=original)
        for pk, name, split, came_complete, extra, tokens, sentences, raw, text in page:
            entries = []
            if upcoming and upcoming[0] == pk:
                entries, upcoming = list(upcoming[1]), next(labelled, None)
            given = {entry.split for entry in entries if entry.place.split_given}
            split = split or next((s for s in data.SPLITS[::-1] if s in given), "")
            document = data.Document(
                text,
                document_id(pk, name),
                complete=complete.get(pk, came_complete) and pk not in unsettled,
                tokens=spans_from(tokens) or None,
                sentences=spans_from(sentences) or (None if raw else [(0, len(text))]),
                extra=msgspec.json.decode(extra) if extra else None,
            )
            own = [state for state in states[pk] if not state.deleted]
            if trusted and not (document.complete or original):
                entries = [entry for entry in entries if entry.decided_by]
                ends = {mention for entry in entries for mention in (entry.place.head, entry.place.tail)}
                own = [state for state in own if state.amended or state.mention in ends]
            yield Annotated(
                pk,
                split or data.split_of_text(text),
                document,
                _annotate(document, own, entries),
                bool(split),
            )


def to_learn_from(
    snapshot: Snapshot, view: str, progress: Progress, *, to_train: bool = False
) -> list[Annotated]:
    """What span and pair models train on and are scored against."""
    project, among = snapshot.project, None
    if view == "reviewed":
        touched = (Amendment.objects.filter(project=project), Completion.objects.filter(project=project))
        among = Q(came_complete=True) | Q(
            pk__in=decisions.standing(project, snapshot.position).values("label__document")
        )
        for rows in touched:
            among |= Q(pk__in=rows.values("document"))
    hidden = ON_TEST_DOCUMENTS if to_train else None
    found = documents(snapshot, view, progress, among=among, trusted=True, hidden=hidden)
    return [one for one in found if one.document.complete or one.document.mentions]


def with_label(snapshot: Snapshot, label: Label) -> tuple[data.Document, data.Label]:
    """Its document, and itself among that one's mentions, whatever its verdict."""
    [document] = (one.document for one in documents(snapshot, "reviewed", among=Q(pk=label.document_id)))
    states = {
        one.mention: one
        for one in mentions.of_documents(snapshot.project, [label.document_id])[label.document_id]
    }
    if any(pk not in states or states[pk].deleted for pk in (label.head_id, label.tail_id)):
        raise InputError("A mention of this label has been deleted.")
    parts = [mention.parts for mention in document.mentions]
    head, tail = (parts.index(states[pk].value("").parts) for pk in (label.head_id, label.tail_id))
    return document, data.Label(head, tail, snapshot.relation_names[label.relation_id])


def in_split(found: Iterable[Annotated], split: str) -> list[data.Document]:
    return [one.document for one in found if one.split == split]


def _annotate(document: data.Document, states: list[State], entries: list[Entry]) -> list[Entry]:
    """Mentions on the same words become one, unless their types differ. Return its labels' entries."""
    types = {state.span: state.type for state in reversed(states) if state.type}
    merged: dict[tuple[data.Span, str, str], data.Mention] = {}
    keys = {}
    for state in states:
        key = keys[state.mention] = state.span, state.type or types.get(state.span, ""), state.gaps
        if key not in merged or not merged[key].entity:
            merged[key] = state._replace(type=key[1]).value(document.text)
    places = {key: place for place, key in enumerate(merged)}
    labels = {
        data.Label(places[keys[entry.place.head]], places[keys[entry.place.tail]], entry.row.relation): entry
        for entry in entries
        if entry.place.head in keys and entry.place.tail in keys
    }
    document.mentions = tuple(merged.values())
    document.labels = tuple(replace(label, extra=entry.row.extra) for label, entry in labels.items())
    return list(labels.values())
