"""Training a run on a snapshot, scoring it beside the run before, and renewing the flags."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
from django.db import transaction

from annotator.models import Job, Project, Run
from annotator.services import attention, evaluation, jobs, label_views, options, snapshots
from annotator.services.runs import LoadedRun
from annotator.services.work import Work
from mlcore import models
from mlcore.data import SPLITS
from mlcore.errors import InputError

DEFAULT_MODEL = "pcnn-att"


def plan(
    project: Project,
    *,
    author: str,
    model: str = DEFAULT_MODEL,
    labels: str = "reviewed",
    settings: Mapping[str, Any] | None = None,
) -> Job:
    chosen = msgspec.to_builtins(options.parse(models.entry(model).settings, settings or {}))
    # Taken now: the run learns from what the user saw, however long it waits for a worker.
    snapshot = snapshots.take(project, labels)
    title = f"Train {models.MODELS[model].title}"
    return jobs.plan(
        project,
        "train",
        title,
        author=author,
        model=model,
        labels=labels,
        settings=chosen,
        snapshot=snapshot.pk,
    )


def plan_again(project: Project, *, author: str) -> Job:
    """Like the newest run, on the labels as reviewed so far."""
    if run := project.runs.first():
        labels = "reviewed" if run.labels == "original" else run.labels
        return plan(project, author=author, model=run.model, labels=labels, settings=run.settings)
    return plan(project, author=author)


def train(work: Work, *, model: str, labels: str, settings: dict[str, Any], snapshot: int) -> None:
    from annotator.services import flagging, learning  # The web process can do without SciPy.

    project = work.project
    taken = project.snapshots.get(pk=snapshot)
    groups = list(label_views.candidates(taken, work))
    rows = label_views.by_split(label_views.apply_view(taken, labels, groups, to_train=True))
    if not rows["train"]:
        raise InputError(
            "There are no labels in the train split."
            if groups
            else "There are no labels to train on. Import some, or align a corpus with triples."
        )
    work.log(
        f"The {labels} labels of {taken}: " + ", ".join(f"{len(rows[split]):,} {split}" for split in SPLITS)
    )
    # Scores are always against the reviewed labels, whatever the run learnt from.
    gold = label_views.by_split(label_views.apply_view(taken, "reviewed", groups))

    work.step("Loading the model")
    chosen = options.parse(models.entry(model).settings, settings)
    trained = models.train(model, rows["train"], dev=rows["dev"], settings=chosen, progress=work)
    counts = Counter(row.relation for row in rows["train"])
    run = Run(
        project=project,
        job=work.job,
        snapshot=taken,
        model=model,
        labels=labels,
        settings=settings,
        training_rows=counts,
    )
    trained.save(run.folder)
    loaded = LoadedRun(run, taken, trained)

    evaluations = evaluation.for_new_run(work, run, loaded, gold)

    supplied = flagging.supplied_labels(groups)
    attention.store(work, run, loaded, supplied)
    if not project.evidence_sets.filter(data_position__gte=taken.data_position).exists():
        flagging.Gathering(work, taken, supplied).publish()
    scores = evaluation.summary(evaluations[0]) if evaluations else {}
    with transaction.atomic():
        run.save()
        for scored in evaluations:
            scored.save()
        work.finish(run=run.pk, snapshot=taken.pk, training_rows=counts.total(), **scores)
    learning.refresh(project)
