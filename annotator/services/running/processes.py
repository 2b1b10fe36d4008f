"""Telling whether the process behind a running job is still there."""

import shutil
import socket
from datetime import timedelta
from typing import Any

import psutil
from django.utils import timezone

from annotator.models import Job

SILENCE = timedelta(minutes=2)
INTERRUPTED = "It was interrupted, and nothing was changed."


def identify(pid: int | None = None) -> str:
    """The start time tells a process from a later one with the same id."""
    process = psutil.Process(pid)
    if process.status() == psutil.STATUS_ZOMBIE:
        raise psutil.NoSuchProcess(process.pid)
    # Counted from boot, which a change of the clock does not move.
    return f"{socket.gethostname()} {process.pid} {process.create_time() - psutil.boot_time():.0f}"


def is_alive(job: Job) -> bool:
    if job.heartbeat_at and timezone.now() - job.heartbeat_at < timedelta(seconds=2):
        return True
    host, pid, started = job.process.rsplit(" ", 2)
    if host != socket.gethostname():
        return job.heartbeat_at is not None and timezone.now() - job.heartbeat_at < SILENCE
    try:
        return abs(int(identify(int(pid)).rsplit(" ", 1)[1]) - int(started)) <= 2
    except psutil.Error:
        return False


def abandon(job: Job, state: Job.State, **fields: Any) -> None:
    """End a job that published nothing, unless it has ended already."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    if unfinished.update(state=state, finished_at=timezone.now(), **fields):
        shutil.rmtree(job.output, ignore_errors=True)


def fail_interrupted_jobs() -> None:
    for job in Job.objects.filter(state=Job.State.RUNNING).select_related("project"):
        if not is_alive(job):
            abandon(job, Job.State.FAILED, error=INTERRUPTED)
