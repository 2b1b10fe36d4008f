"""A snapshot's labels as rows, the way they were supplied."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from django.db.models import Q
from msgspec import Struct

from annotator.models import Document, Entity, Label, Mention, Snapshot
from annotator.models.labels import label_id, within
from annotator.models.texts import document_id, spans_from
from annotator.services.store import tables
from mlcore import data
from mlcore.progress import SILENT, Progress

LABEL_FIELDS = (
    "candidate",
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
    "distance",
)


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
    distance: int


def candidates(
    snapshot: Snapshot, progress: Progress = SILENT, among: Q | None = None
) -> Iterator[list[Entry]]:
    """Every label in range as it is stored, grouped by candidate and split, in the order of the documents.

    `among` chooses some of the documents.
    """
    project, position = snapshot.project, snapshot.position
    names = snapshot.relation_names
    documents, labels = (
        Document.objects.of(project, position).filter(among or Q()),
        Label.objects.visible(project, position).filter(within(snapshot.sentence_range)),
    )
    named = Q(pk__in=Mention.objects.filter(document__in=documents).values("entity")) if among else Q()
    keys = dict(Entity.objects.filter(named, project=project).values_list("pk", "key"))
    total, done = documents.count(), 0
    for page in tables.document_pages(documents, "text", "tokens", "raw", "name"):
        progress.step("Reading the labels", done, total)
        done += len(page)
        texts = {row[0]: row for row in page}
        found = tables.values_among(
            Mention.objects.all(), "document", texts, "pk", "start", "end", "entity", "name", "type", "gaps"
        )
        ends = {row[0]: row for row in found}
        groups = defaultdict(list)
        for stored in tables.sorted_among(labels, "document", texts, *LABEL_FIELDS):
            document, pk, candidate, start, end, head, tail, relation, origin, split, row_id, extra = stored[
                :-2
            ]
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
                    Place(document, start, head, tail, *stored[-2:]),
                )
            )
        yield from groups.values()


def _mention(stored: Any, text: str, offset: int, keys: dict[int, str]) -> data.Mention:
    _, start, end, entity, name, kind, gaps = stored
    gaps = tuple(spans_from(gaps)) if gaps else ()
    name = name or (data.Mention(start, end, gaps=gaps).words(text) if gaps else text[start:end])
    return data.Mention(start - offset, end - offset, keys.get(entity, name), name, kind, gaps)


def _tokens(stored: str, start: int, end: int) -> list[data.Span]:
    spans = spans_from(stored)
    if start == 0 and spans[-1][1] <= end:
        return spans
    return [(first - start, last - start) for first, last in spans if start <= first and last <= end]
