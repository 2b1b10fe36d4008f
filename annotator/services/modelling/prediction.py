"""A run's best guess for each bag or document, as JSON Lines."""

import msgspec
import numpy as np
from django.db import transaction

from annotator.models import Job, Run
from annotator.services.modelling import span_prediction
from annotator.services.modelling.loaded_runs import LoadedRun
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import label_views, snapshots
from mlcore.data import NA
from mlcore.errors import InputError

FILE = "predictions.jsonl"
RELATIONS_LISTED = 5


def plan(run: Run, *, author: str, split: str | None = None) -> Job:
    return jobs.plan(run.project, "predict", f"Predict with {run}", author=author, run=run.pk, split=split)


def predict(work: Work, *, run: int, split: str | None) -> None:
    trained, snapshot = work.project.runs.get(pk=run), snapshots.take(work.project)
    if trained.kind != "bag":
        span_prediction.predict(work, trained, snapshot, split, work.job.output / FILE)
        return
    rows = [
        entry.row
        for entry in label_views.entries(snapshot, "reviewed", progress=work)
        if split in (None, entry.split)
    ]
    if not rows:
        raise InputError(f"There are no labels in the {split} split." if split else "There are no labels.")
    prediction = LoadedRun(trained, snapshot).predict(rows, work)
    best = np.argsort(-prediction.scores, axis=1)[:, :RELATIONS_LISTED]
    best_scores = np.take_along_axis(prediction.scores, best, axis=1).astype(float).round(4)
    names = {mention.entity: mention.name for row in rows for mention in (row.head, row.tail)}
    facts, threshold = 0, round(prediction.threshold, 4)
    with (work.job.output / FILE).open("wb") as stream:
        for (head, tail), columns, values in zip(
            prediction.pairs, best.tolist(), best_scores.tolist(), strict=True
        ):
            scores = {
                prediction.relations[column]: value for column, value in zip(columns, values, strict=True)
            }
            relation = next((name for name, score in scores.items() if name != NA and score >= threshold), NA)
            facts += relation != NA
            line = {
                "head_id": head,
                "head": names[head],
                "relation": relation,
                "tail_id": tail,
                "tail": names[tail],
                "scores": scores,
            }
            stream.write(msgspec.json.encode(line) + b"\n")
    with transaction.atomic():
        work.finish(
            run=run,
            snapshot=snapshot.pk,
            sentences=len(rows),
            bags=len(best),
            facts=facts,
            threshold=threshold,
            file=FILE,
        )
