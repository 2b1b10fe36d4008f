"""Answers from a span model while someone waits: for pasted text, or for the document in the editor."""

from django.db import transaction
from django.db.models import Q

from annotator.models import Document, Job, Project
from annotator.services.editor import readings
from annotator.services.modelling import runs, span_prediction
from annotator.services.modelling.loaded_runs import LoadedSpanRun
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import document_views, snapshots
from mlcore import data
from mlcore.errors import InputError

KIND = "extract"
MAX_CHARACTERS = 50_000


def plan(
    project: Project, *, author: str, text: str = "", document: Document | None = None, run: int | None = None
) -> Job:
    if (length := document.length if document else len(text)) > MAX_CHARACTERS:
        raise InputError(
            f"That is {length:,} characters, and {MAX_CHARACTERS:,} are read at once at most. "
            "Longer texts are read by predicting for the project's documents."
        )
    chosen = (not run and document and project.runs.suggesting()) or runs.span_run(project, run)
    return jobs.plan(
        project,
        KIND,
        f"Extract with {chosen}",
        author=author,
        run=chosen.pk,
        text=text,
        document=document and document.pk,
    )


def extract(work: Work, *, run: int, text: str, document: int | None) -> None:
    trained, snapshot = (
        work.project.runs.select_related("job", "snapshot").get(pk=run),
        snapshots.now(work.project),
    )
    model, result = LoadedSpanRun(trained, snapshot, runs.kept_loaded(trained.folder)), {}
    if document:
        list(
            span_prediction.read(
                work, model, document_views.documents(snapshot, "reviewed", among=Q(pk=document)), 1
            )
        )
    else:
        [found] = model.extract([data.Document(text)], work)
        result = span_prediction.record(data.Document(text), found)
    with transaction.atomic():
        if document:
            readings.replace_in_place(work.job, document)
        work.finish(run=run, **result)
    jobs.forget_old(work.project, KIND)
