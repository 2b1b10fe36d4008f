"""Reading a project's documents with a span or pair model: for suggestions, and for a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Q

from annotator.models import Document, Run, Snapshot
from annotator.services.editor import readings
from annotator.services.modelling.loaded_runs import LoadedSpanRun
from annotator.services.running.work import Work
from annotator.services.store import document_views, tables
from annotator.services.store.document_views import Annotated
from mlcore import data
from mlcore.errors import InputError
from mlcore.extraction import Extraction
from mlcore.progress import Part

# What a new run reads unasked: more than anyone annotates before the next one.
SOME_DOCUMENTS = 2_000
SOME_CHARACTERS = 300_000


def predict(work: Work, run: Run, snapshot: Snapshot, split: str | None, path: Path) -> None:
    model = LoadedSpanRun(run, snapshot)
    found = (one for one in document_views.documents(snapshot, "reviewed") if split in (None, one.split))
    total = 0 if split else Document.objects.of(work.project, snapshot.position).count()
    counts = dict.fromkeys(("documents", "mentions", "labels"), 0)
    with path.open("wb") as stream:
        for one, extraction in read(work, model, found, total):
            line = {
                "id": one.document.id,
                "split": one.split,
                **record(model.posed(one.document), extraction),
            }
            stream.write(msgspec.json.encode(line) + b"\n")
            for name in counts:
                counts[name] += 1 if name == "documents" else len(line[name])
    if not counts["documents"]:
        raise InputError(
            f"There are no documents in the {split} split." if split else "There are no documents."
        )
    with transaction.atomic():
        work.finish(run=run.pk, snapshot=snapshot.pk, **counts, file=path.name)
    readings.drop_outdated(work.job)


def suggest_for_some(work: Work, snapshot: Snapshot, model: LoadedSpanRun) -> None:
    open_ones = Document.objects.of(work.project, snapshot.position).filter(
        complete=False, length__lt=SOME_CHARACTERS
    )
    chosen, characters = [], 0
    for pk, length in open_ones.order_by("-raw", "pk").values_list("pk", "length")[:SOME_DOCUMENTS]:
        if (characters := characters + length) > SOME_CHARACTERS:
            break
        chosen.append(pk)
    list(
        read(work, model, document_views.documents(snapshot, "reviewed", among=Q(pk__in=chosen)), len(chosen))
    )


def read(
    work: Work, model: LoadedSpanRun, documents: Iterator[Annotated], total: int
) -> Iterator[tuple[Annotated, Extraction]]:
    """What it finds in incomplete documents is stored as suggestions on the way."""
    done = 0
    for batch in tables.batches_of_text(documents, lambda one: len(one.document.text)):
        part = Part(work, "Predicting", done, len(batch), total)
        pairs = list(
            zip(batch, model.extract([model.posed(one.document) for one in batch], part), strict=True)
        )
        readings.store(work, (pair for pair in pairs if not pair[0].document.complete), model.ids)
        done += len(batch)
        yield from pairs


def record(document: data.Document, extraction: Extraction) -> dict[str, Any]:
    """A label's `head` and `tail` count the mentions. One that the document already had has no score."""
    joined = extraction.onto(document)
    given = {mention.span for mention in document.mentions}
    scores = {one.span: round(one.score, 4) for one in extraction.mentions if one.span not in given}
    return {
        "text": document.text,
        "mentions": [
            {
                "start": m.start,
                "end": m.end,
                "text": document.text[m.start : m.end],
                "type": m.type,
                "score": scores.get(m.span),
            }
            for m in joined.mentions
        ],
        "labels": [
            {
                "head": label.head,
                "tail": label.tail,
                "relation": label.relation,
                "score": round(found.score, 4),
            }
            for label, found in zip(joined.labels, extraction.labels, strict=True)
        ],
    }
