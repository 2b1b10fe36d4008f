"""What a running server starts without being asked: flags for new labels, learning, and retraining."""

import time
from contextlib import suppress

from annotator.models import Job, Label, Project
from annotator.models.jobs import ACTIVE
from annotator.services import flag_state, jobs, processes, stats, training
from mlcore.errors import InputError

AUTHOR = "relsift"
LEARN_TASK = "relsift.learn"
RESEND_SECONDS = 30


class Upkeep:
    """It compares states instead of reacting to events, so nothing is missed, whoever made a change."""

    def __init__(self) -> None:
        # For each project: the flags that a request to learn was sent for, and when.
        self._asked: dict[int, tuple[object, float]] = {}

    def tick(self) -> None:
        for project in Project.objects.all():
            self._learn(project)
            _flag(project)
            _retrain(project)

    def _learn(self, project: Project) -> None:
        if flag_state.is_behind(project):
            newest = project.flag_sets.values_list("pk", flat=True).first()
            asked_for, at = self._asked.get(project.pk, ("", 0))
            if asked_for != newest or time.monotonic() - at > RESEND_SECONDS:
                self._asked[project.pk] = newest, time.monotonic()
                jobs.send(LEARN_TASK, project.pk, "learn")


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
        or not Label.objects.of(project).exists()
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
