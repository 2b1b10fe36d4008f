"""Held-out scores of a run, always against the reviewed labels."""

from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import transaction

from annotator.models import Audit, Evaluation, Job, Run, Snapshot
from annotator.services import jobs, label_views, snapshots, span_evaluation, verified
from annotator.services.runs import LoadedRun
from annotator.services.work import Work
from mlcore import data, metrics
from mlcore.data import NA, Row
from mlcore.errors import InputError

SPLITS = (*data.SPLITS, verified.SPLIT)


def plan(run: Run, *, author: str, split: str = "test") -> Job:
    if run.kind == "span" and split == verified.SPLIT:
        raise InputError("A verified test set holds bags. Score this run on the test or the dev split.")
    return jobs.plan(
        run.project, "evaluate", f"Evaluate {run} on {split}", author=author, run=run.pk, split=split
    )


def evaluate(work: Work, *, run: int, split: str) -> None:
    trained, snapshot = work.project.runs.get(pk=run), snapshots.take(work.project)
    if trained.kind == "span":
        span_evaluation.evaluate(work, trained, snapshot, split)
        return
    test = _test(
        snapshot, split, label_views.by_split(label_views.entries(snapshot, "reviewed", progress=work))
    )
    if test is None:
        raise InputError(
            "There is no finished verified test set with a fact in it."
            if split == verified.SPLIT
            else f"The {split} split has no labels other than NA to score against."
        )
    scored = test.score(trained, LoadedRun(trained, snapshot), work)
    with transaction.atomic():
        scored.save()
        work.finish(run=run, snapshot=snapshot.pk, **summary(scored))


def for_new_run(work: Work, run: Run, model: LoadedRun, gold: dict[str, list[Row]]) -> list[Evaluation]:
    """Its scores and the previous run's, unsaved, on the best labels at hand."""
    snapshot = run.snapshot
    test = next(
        filter(None, (_test(snapshot, split, gold) for split in (verified.SPLIT, "test", "dev"))), None
    )
    if test is None:
        return []
    previous = work.project.runs.of_kind("bag").filter(snapshot__position__lte=snapshot.position)[:1]
    return [
        test.score(run, model, work),
        *(test.score(other, LoadedRun(other, snapshot), work) for other in previous),
    ]


@dataclass
class Test:
    snapshot: Snapshot
    split: str
    rows: list[Row]
    pairs_shared_with_train: int
    verified_set: Audit | None

    def score(self, run: Run, model: LoadedRun, work: Work) -> Evaluation:
        figures = msgspec.to_builtins(
            metrics.held_out(model.predict(self.rows, work), self.rows), str_keys=True
        )
        figures["pairs_shared_with_train"] = self.pairs_shared_with_train
        return Evaluation(
            run=run, snapshot=self.snapshot, split=self.split, verified_set=self.verified_set, metrics=figures
        )


def _test(snapshot: Snapshot, split: str, gold: dict[str, list[Row]]) -> Test | None:
    """None if there is no fact to find."""
    drawn = verified.newest(snapshot.project) if split == verified.SPLIT else None
    rows = verified.rows(drawn, snapshot) if drawn else gold.get(split, [])
    if all(row.relation == NA for row in rows):
        return None
    shared = {frozenset(row.pair) for row in rows} & {frozenset(row.pair) for row in gold["train"]}
    return Test(snapshot, split, rows, len(shared), drawn)


def summary(scored: Evaluation) -> dict[str, Any]:
    return {"split": scored.split} | {
        name: value for name, value in scored.metrics.items() if name != "curve"
    }


def beside_previous(run: Run) -> list[Evaluation]:
    """The run's scores when it was trained, then those of the run before it on the same labels."""
    own = run.evaluations.order_by("pk").first()
    if own is None:
        return []
    same_labels = Evaluation.objects.filter(
        snapshot=own.snapshot, split=own.split, verified_set=own.verified_set, run__lt=run
    ).filter(run__in=run.project.runs.of_kind(run.kind))
    return [own, *same_labels.order_by("-run_id")[:1]]
