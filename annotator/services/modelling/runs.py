"""Finding a trained run, and its files."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import msgspec
from django.utils import timezone
from xxhash import xxh3_64_hexdigest

from annotator.models import Evaluation, Job, Project, Run
from mlcore import models
from mlcore.errors import InputError

CHECKPOINTS_KEPT = timedelta(days=7)


def find(project: Project, pk: int | None, *, newest: bool = False) -> Run:
    """By default, the active one or the newest."""
    if pk:
        run = project.runs.filter(pk=pk).first()
    else:
        run = project.runs.first() if newest else project.runs.active()
    if run is None:
        raise InputError(
            f"There is no run {pk} in {project}." if pk else f"{project} has no run yet. Train a model first."
        )
    return run


def span_run(project: Project, pk: int | None = None) -> Run:
    if run := project.runs.of_kind("span").filter(pk=pk).first() if pk else project.runs.active("span"):
        return run
    raise InputError(
        f"There is no SpERT run {pk} in {project}."
        if pk
        else f"{project} has no SpERT run yet. Train one first."
    )


def latest_evaluation(run: Run) -> Evaluation:
    if scored := run.evaluations.order_by("pk").last():
        return scored
    raise InputError(f"Run {run.pk} has not been scored yet.")


def listed(project: Project) -> list[dict[str, Any]]:
    """With their scores when they were trained."""
    active = project.runs.active_of_each_kind()
    return [
        {"run": run.pk, "model": run.model, "labels": run.labels, "snapshot": run.snapshot_id}
        | {name: run.job.result[name] for name in ("auc", "relation_f1") if name in run.job.result}
        | {"active": run in active}
        for run in project.runs.select_related("job")
    ]


def succeed(run: Run) -> None:
    """Make a new run active, unless people chose the active one and this is no retraining of it."""
    current = run.project.runs.active(run.kind)
    run.chosen = bool(
        current and current.chosen and (current.model, current.settings) == (run.model, run.settings)
    )
    if run.chosen or not (current and current.chosen):
        run.active_since = timezone.now()


def write_zip(run: Run, stream: IO[bytes]) -> None:
    """What `mlcore.models.load` reads. Weights do not compress."""
    with ZipFile(stream, "w") as archive:
        for path in sorted(run.folder.rglob("*")):
            archive.write(path, path.relative_to(run.folder))


@lru_cache(maxsize=3)
def kept_loaded(folder: Path) -> Any:
    """For a worker that answers while someone waits."""
    return models.load(folder)


@contextmanager
def checkpoints(job: Job) -> Iterator[Path]:
    """A folder that outlives the job unless it succeeds, for a week. The same job anew gets the same one."""
    every = job.project.folder / "checkpoints"
    for old in every.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > CHECKPOINTS_KEPT.total_seconds():
                shutil.rmtree(old)
    folder = every / xxh3_64_hexdigest(msgspec.json.encode(job.arguments, order="sorted"))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)
