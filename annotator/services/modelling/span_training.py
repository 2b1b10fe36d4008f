"""Training a span or pair model, scoring it beside the run before, and making its first suggestions."""

from collections import Counter
from pathlib import Path
from typing import Any

from django.db import transaction

from annotator.models import Run
from annotator.services.editor import readings
from annotator.services.imports import parses
from annotator.services.modelling import runs, span_prediction
from annotator.services.modelling.loaded_runs import LoadedSpanRun
from annotator.services.running.work import Work
from annotator.services.scoring import span_evaluation
from annotator.services.store import document_views, snapshots
from annotator.services.store.schema import Schema
from mlcore import models
from mlcore.data import SPLITS
from mlcore.errors import InputError


def train(work: Work, run: Run, settings: Any, checkpoints: Path) -> None:
    taken = run.snapshot
    # A pair model has its own range, and must not take the relations beyond another for NA.
    read = snapshots.at_any_distance(taken) if run.kind == "pair" else taken
    found = document_views.to_learn_from(read, run.labels, work, to_train=True)
    train, dev = (document_views.in_split(found, split) for split in ("train", "dev"))
    if not train:
        raise InputError(
            "There is nothing to train on in the train split. This model learns from documents that are "
            "marked complete and from labels that were decided. "
            "The original view takes unreviewed labels too."
        )
    tested = (entry for one in found if one.split == "test" for entry in one.entries)
    if run.labels == "cleaned" and any(
        entry.decided_by == "person" and entry.split != "test" for entry in tested
    ):
        raise InputError(
            "The flags have learnt from verdicts in the test documents, which are split by text. "
            "Train on the reviewed view, or import the data with its own splits."
        )
    work.log(
        f"The {run.labels} documents of {taken}: "
        + ", ".join(f"{sum(one.split == split for one in found):,} {split}" for split in SPLITS)
    )
    parses.for_model(work.project, train + dev, settings, work)
    schema = Schema.of(work.project, taken.position)
    trained = models.train(
        run.model,
        train,
        dev=dev,
        relations=schema.named_as_in(taken),
        settings=settings,
        checkpoints=checkpoints,
        progress=work,
    )
    trained.save(run.folder)
    learnt = train + dev * run.settings.get("train_on_dev", False)
    run.training_rows = Counter(label.relation for document in learnt for label in document.labels)
    # Scores and suggestions come from the model as it will be used from now on.
    loaded = LoadedSpanRun(run, taken)
    scored = span_evaluation.for_new_run(work, run, loaded)
    runs.succeed(run)
    if run.active_since:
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
