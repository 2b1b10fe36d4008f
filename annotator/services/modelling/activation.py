"""Choosing the run that orders the sentences or makes the suggestions, and going back to the one before."""

from django.utils import timezone

from annotator.models import Job, Run
from annotator.services.editor import readings
from annotator.services.modelling import attention, span_prediction
from annotator.services.modelling.loaded_runs import LoadedSpanRun
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import locks, snapshots, stored_labels
from mlcore.errors import InputError


def plan(run: Run, *, author: str) -> Job:
    return jobs.plan(run.project, "activate", f"Make {run} active", author=author, run=run.pk)


def plan_rollback(run: Run, *, author: str) -> Job:
    active, *earlier = run.project.runs.activated(run.kind)[:2]
    if run != active:
        raise InputError(f"Only the active run can be rolled back, and that is {active}.")
    if not earlier:
        raise InputError(f"No run was active before {run}.")
    title = f"Roll back from {run} to {earlier[0]}"
    return jobs.plan(run.project, "activate", title, author=author, run=earlier[0].pk, instead_of=run.pk)


def activate(work: Work, *, run: int, instead_of: int | None = None) -> None:
    from annotator.services.flags import (
        flagging,
        learning,  # The web process can do without SciPy.
    )

    runs, snapshot = work.project.runs, snapshots.now(work.project)
    chosen = runs.get(pk=run)
    if chosen.kind != "bag":
        span_prediction.suggest_for_some(work, snapshot, LoadedSpanRun(chosen, snapshot))
    else:
        attention.complete(
            work, chosen, snapshot, flagging.supplied_labels(stored_labels.candidates(snapshot, work))
        )
    with locks.turn(work.project):
        runs.filter(pk=instead_of or 0).update(active_since=None, chosen=False)
        runs.filter(pk=run).update(active_since=timezone.now(), chosen=True)
        work.finish(run=run, model=chosen.model)
    readings.drop_outdated(work.job)
    learning.refresh(work.project)
