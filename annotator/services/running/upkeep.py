"""What a running server starts without being asked: recovery, flags, learning and retraining."""

import time
from contextlib import suppress
from typing import Any

from annotator.models import Job, Label, Project, Run
from annotator.models.jobs import ACTIVE
from annotator.models.labels import SUPPLIED
from annotator.services.editor import extracting
from annotator.services.flags import flag_state
from annotator.services.modelling import training
from annotator.services.project import stats
from annotator.services.running import jobs, processes
from mlcore.errors import InputError

AUTHOR = "relsift"
LEARN_TASK = "relsift.learn"
PURGE_TASK = "relsift.purge"
PURGE_SECONDS = 3_600
RECHECK_SECONDS = 3
RESEND_SECONDS = 30


class Upkeep:
    """It compares states instead of reacting to events, so nothing is missed, whoever made a change."""

    def __init__(self) -> None:
        # For each project, when it was last looked at, and at which position of its log.
        self._checked: dict[int, tuple[float, int]] = {}
        # For those that are behind, when learning was asked for, and on top of which flags.
        self._asked: dict[int, tuple[float, int | None]] = {}
        self._warm: int | None = None
        self._next_purge = 0.0

    def tick(self) -> None:
        jobs.reconcile()
        if time.monotonic() > self._next_purge:
            jobs.send(PURGE_TASK, queue="data")
            self._next_purge = time.monotonic() + PURGE_SECONDS
        self._warm_up()
        for project in Project.objects.kept():
            if project.pk in self._asked or _is_due(
                self._checked, project, project.position, RECHECK_SECONDS
            ):
                self._learn(project)
                _flag(project)
                _retrain(project)

    def _warm_up(self) -> None:
        """Have the latest active span model loaded before anyone waits for it."""
        run = Run.objects.filter(project__deleted_at=None).active("span")
        if run and run.pk != self._warm:
            self._warm = run.pk
            jobs.submit(extracting.plan(run.project, author=AUTHOR, text="Warming up.", run=run.pk))

    def _learn(self, project: Project) -> None:
        if not flag_state.is_behind(project):
            self._asked.pop(project.pk, None)
        elif _is_due(
            self._asked, project, project.flag_sets.values_list("pk", flat=True).first(), RESEND_SECONDS
        ):
            jobs.send(LEARN_TASK, project.pk, queue="learn")


def _is_due(notes: dict[int, tuple[float, Any]], project: Project, state: object, seconds: float) -> bool:
    """Whether the state has changed or the time is up since the last note, which is then renewed."""
    noted, now = notes.get(project.pk), time.monotonic()
    if noted and noted[1] == state and now - noted[0] < seconds:
        return False
    notes[project.pk] = now, state
    return True


def _flag(project: Project) -> None:
    signature, known = flag_state.signature(project), project.evidence_sets.first()
    if known and known.signature == signature and known.complete:
        return
    last = project.jobs.filter(kind="flag").first()
    # What the user cancelled or limited, and what failed by itself, is not started again.
    if (
        last
        and last.arguments["signature"] == signature
        and last.error != processes.INTERRUPTED
        and last.arguments["minutes"] != 0
    ):
        return
    if (
        project.changes.filter(position=None, job__state=Job.State.RUNNING).exists()
        or not Label.objects.of(project).filter(SUPPLIED).exists()
    ):
        return
    if last and last.active:
        if last.author == AUTHOR:
            jobs.cancel(last)
    else:
        jobs.submit(flag_state.plan(project, author=AUTHOR))


def _retrain(project: Project) -> None:
    every = flag_state.current_settings(project).retrain_every
    last = project.jobs.filter(kind="train").first() if every else None
    if last and last.state not in ACTIVE:
        position = project.snapshots.get(pk=last.arguments["snapshot"]).position
        if stats.verdicts_since(project, position) >= every:
            with suppress(InputError):
                jobs.submit(training.plan_again(project, author=AUTHOR))
