"""Training a run on a snapshot, scoring it beside the run before, and renewing the flags."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
from django.db import transaction

from annotator.models import Job, Project, Run
from annotator.services import (
    attention,
    document_views,
    evaluation,
    jobs,
    label_views,
    options,
    readings,
    snapshots,
    span_evaluation,
    span_prediction,
    stats,
)
from annotator.services.runs import LoadedRun, LoadedSpanRun
from annotator.services.schema import Schema
from annotator.services.work import Work
from mlcore import models
from mlcore.data import SPLITS
from mlcore.errors import InputError

DEFAULT_MODEL = "pcnn-att"


def settings_of(model: str, given: Mapping[str, Any]) -> Any:
    """A `preset` among them supplies those that are not given."""
    entry, values = models.entry(model), dict(given)
    preset = str(values.pop("preset", ""))
    if preset and preset not in entry.presets:
        raise InputError(f"{model} has no preset “{preset}”. It has {', '.join(entry.presets) or 'none'}.")
    return options.parse(entry.settings, {**entry.presets.get(preset, {}), **values})


def suited_model(project: Project) -> str:
    return "spert" if stats.complete_documents(project) or not stats.totals(project).labels else DEFAULT_MODEL


def plan(
    project: Project,
    *,
    author: str,
    model: str = DEFAULT_MODEL,
    labels: str = "reviewed",
    settings: Mapping[str, Any] | None = None,
) -> Job:
    chosen = msgspec.to_builtins(settings_of(model, settings or {}))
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


def plan_again(project: Project, *, author: str, kind: str = "") -> Job:
    """Like the newest run, or the newest of a kind, on the labels as reviewed so far."""
    if run := (project.runs.of_kind(kind) if kind else project.runs).first():
        labels = "reviewed" if run.labels == "original" else run.labels
        return plan(project, author=author, model=run.model, labels=labels, settings=run.settings)
    return plan(project, author=author, model="spert" if kind == "span" else suited_model(project))


def train(work: Work, *, model: str, labels: str, settings: dict[str, Any], snapshot: int) -> None:
    taken = work.project.snapshots.get(pk=snapshot)
    run = Run(
        project=work.project, job=work.job, snapshot=taken, model=model, labels=labels, settings=settings
    )
    (_train_on_documents if run.kind == "span" else _train_on_bags)(work, run)


def _train_on_documents(work: Work, run: Run) -> None:
    taken = run.snapshot
    found = document_views.to_learn_from(taken, run.labels, work, to_train=True)
    train, dev = (document_views.in_split(found, split) for split in ("train", "dev"))
    if not train:
        raise InputError(
            "There is nothing to train on in the train split. SpERT learns from documents that are marked "
            "complete and from labels that were decided. The original view takes unreviewed labels too."
        )
    tested = (entry for one in found if one.split == "test" for entry in one.entries)
    if run.labels == "cleaned" and any(
        entry.decided_by == "person" and entry.split != "test" for entry in tested
    ):
        raise InputError(
            "The flags have learnt from verdicts in SpERT's test documents, which are split by text. "
            "Train on the reviewed view, or import the data with its own splits."
        )
    work.log(
        f"The {run.labels} documents of {taken}: "
        + ", ".join(f"{sum(one.split == split for one in found):,} {split}" for split in SPLITS)
    )
    schema, settings = Schema.of(work.project, taken.position), settings_of(run.model, run.settings)
    trained = models.train(
        run.model, train, dev=dev, relations=schema.named_as_in(taken), settings=settings, progress=work
    )
    trained.save(run.folder)
    learnt = train + dev * settings.train_on_dev
    run.training_rows = Counter(label.relation for document in learnt for label in document.labels)
    # Scores and suggestions come from the model as it will be used from now on.
    loaded = LoadedSpanRun(run, taken)
    scored = span_evaluation.for_new_run(work, run, loaded)
    span_prediction.suggest_for_some(work, taken, loaded)
    with transaction.atomic():
        run.save()
        for one in scored:
            one.save()
        scores = span_evaluation.summary(scored[0].evaluation) if scored else {}
        work.finish(
            run=run.pk,
            snapshot=taken.pk,
            training_documents=len(learnt),
            training_rows=run.training_rows.total(),
            **scores,
        )
    readings.drop_outdated(work.job)


def _train_on_bags(work: Work, run: Run) -> None:
    from annotator.services import flagging, learning  # The web process can do without SciPy.

    project, taken, model, labels = work.project, run.snapshot, run.model, run.labels
    groups = list(label_views.candidates(taken, work))
    rows = label_views.by_split(
        label_views.apply_view(taken, labels, groups, hidden=label_views.ON_TEST_LABELS)
    )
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
    chosen = settings_of(model, run.settings)
    trained = models.train(model, rows["train"], dev=rows["dev"], settings=chosen, progress=work)
    run.training_rows = counts = Counter(row.relation for row in rows["train"])
    trained.save(run.folder)
    loaded = LoadedRun(run, taken, trained)

    evaluations = evaluation.for_new_run(work, run, loaded, gold)

    supplied = flagging.supplied_labels(groups)
    attention.store(work, run, loaded, supplied)
    if supplied and not project.evidence_sets.filter(data_position__gte=taken.data_position).exists():
        flagging.Gathering(work, taken, supplied).publish()
    scores = evaluation.summary(evaluations[0]) if evaluations else {}
    with transaction.atomic():
        run.save()
        for scored in evaluations:
            scored.save()
        work.finish(run=run.pk, snapshot=taken.pk, training_rows=counts.total(), **scores)
    learning.refresh(project)
