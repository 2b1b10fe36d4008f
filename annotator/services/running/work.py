"""A running job's link to its row: progress goes out, a request to cancel comes in."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import OperationalError, connection
from django.db.models import QuerySet
from django.utils import timezone

from annotator.models import Job
from mlcore.progress import SILENT, Progress

HEARTBEAT_SECONDS = 0.5


class Cancelled(Exception):
    """The job was cancelled, or given up for dead."""


class Work(Progress):
    def __init__(self, job: Job, display: Progress = SILENT) -> None:
        self.job = job
        self.project = job.project
        self.display = display
        self._stopped = False
        self._started = time.monotonic()

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        if self._stopped:
            raise Cancelled
        self.job.stage, self.job.fraction = stage, min(done / total, 1) if total else None
        self.display.step(stage, done, total)

    def log(self, message: str) -> None:
        self.job.log.append(f"{time.monotonic() - self._started:6.1f} s  {message}")
        self.display.log(message)

    def epoch(self, number: int, *, loss: float, dev_score: float | None) -> None:
        self.job.epochs.append({"epoch": number, "loss": loss, "dev_score": dev_score})
        self.log(
            f"Epoch {number}: loss {loss:.4f}" + ("" if dev_score is None else f", dev score {dev_score:.3f}")
        )

    def ensure_running(self) -> None:
        if not self._row().exists():
            raise Cancelled

    def finish(self, **result: Any) -> None:
        """Call it inside the transaction that publishes the result: both happen or neither does."""
        if not self._row().update(
            state=Job.State.DONE, result=result, finished_at=timezone.now(), **self.news()
        ):
            raise Cancelled

    def news(self) -> dict[str, Any]:
        job = self.job
        return {"stage": job.stage, "fraction": job.fraction, "log": [*job.log], "epochs": [*job.epochs]}

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        over = threading.Event()

        def beat() -> None:
            while not over.wait(HEARTBEAT_SECONDS):
                with suppress(OperationalError):  # A busy database costs one beat, not the job.
                    self._stopped = not self._row().update(heartbeat_at=timezone.now(), **self.news())
            connection.close()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def _row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, cancel_requested=False)
