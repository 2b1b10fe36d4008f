"""What the active bag model relies on in a label's sentence, worked out while someone waits."""

from dataclasses import asdict

from django.db import transaction
from django.db.models import Q

from annotator.models import Job, Label, Project
from annotator.services.modelling import runs
from annotator.services.modelling.loaded_runs import LoadedRun
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import amended_labels, snapshots, stored_labels
from mlcore.errors import InputError

KIND = "words"


def plan(project: Project, label: int, *, author: str) -> Job:
    run = project.runs.active("bag")
    if run is None:
        raise InputError("Word weights come from a bag model. Train one first.")
    if not Label.objects.visible(project).filter(pk=label).exists():
        raise InputError("This label is no longer in the project.")
    return jobs.plan(project, KIND, f"Weigh words with {run}", author=author, run=run.pk, label=label)


def draw(work: Work, *, run: int, label: int) -> None:
    trained, snapshot = work.project.runs.get(pk=run), snapshots.now(work.project)
    document = Label.objects.get(pk=label).document_id
    groups = amended_labels.overlay(snapshot, stored_labels.candidates(snapshot, among=Q(pk=document)))
    row = next((entry.row for group in groups for entry in group if entry.label == label), None)
    if row is None:
        raise InputError("A mention of this label has been deleted.")
    maps = LoadedRun(trained, snapshot, runs.kept_loaded(trained.folder)).heat_maps(row)
    if not maps:
        raise InputError(f"The active model, {trained}, was trained without this relation.")
    with transaction.atomic():
        work.finish(
            run=run,
            model=trained.model,
            text=row.text,
            head=row.head.span,
            tail=row.tail.span,
            maps=list(map(asdict, maps)),
        )
    jobs.forget_old(work.project, KIND)
