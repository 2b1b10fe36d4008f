"""Held-out scores of a run, always against the reviewed labels."""

from typing import Any

import msgspec
from django.db import transaction

from annotator.models import Evaluation, Job, Run, Snapshot
from annotator.services import jobs, label_views, snapshots
from annotator.services.runs import LoadedRun
from annotator.services.work import Work
from mlcore import metrics
from mlcore.data import NA, Row
from mlcore.errors import InputError


def plan(run: Run, *, author: str, split: str = "test") -> Job:
    return jobs.plan(
        run.project, "evaluate", f"Evaluate {run} on {split}", author=author, run=run.pk, split=split
    )


def evaluate(work: Work, *, run: int, split: str) -> None:
    trained, snapshot = work.project.runs.get(pk=run), snapshots.take(work.project)
    scored = trained.evaluations.filter(snapshot=snapshot, split=split).first()
    if scored is None:
        gold = label_views.by_split(label_views.entries(snapshot, "reviewed", progress=work))
        if all(row.relation == NA for row in gold[split]):
            raise InputError(f"The {split} split has no labels other than NA to score against.")
        scored = score(work, trained, LoadedRun(trained, snapshot), snapshot, split, gold)
    with transaction.atomic():
        scored.save()
        work.finish(run=run, snapshot=snapshot.pk, **summary(scored))


def score(
    work: Work, run: Run, model: LoadedRun, snapshot: Snapshot, split: str, gold: dict[str, list[Row]]
) -> Evaluation:
    rows = gold[split]
    figures = msgspec.to_builtins(metrics.held_out(model.predict(rows, work), rows), str_keys=True)
    shared = {frozenset(row.pair) for row in rows} & {frozenset(row.pair) for row in gold["train"]}
    return Evaluation(
        run=run, snapshot=snapshot, split=split, metrics=figures | {"pairs_shared_with_train": len(shared)}
    )


def summary(scored: Evaluation) -> dict[str, Any]:
    return {"split": scored.split} | {
        name: value for name, value in scored.metrics.items() if name != "curve"
    }


def beside_previous(run: Run) -> list[Evaluation]:
    """The run's scores when it was trained, then those of the run before it on the same labels."""
    own = run.evaluations.order_by("pk").first()
    if own is None:
        return []
    same_labels = Evaluation.objects.filter(snapshot=own.snapshot, split=own.split, run__lt=run)
    return [own, *same_labels.order_by("-run_id")[:1]]
