"""Writing a snapshot to a file."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction
from msgspec import structs

from annotator.models import Job, Project, Snapshot
from annotator.services import archive_export, jobs, label_views, snapshots, tables
from annotator.services.label_views import Entry
from annotator.services.work import Work
from mlcore.data import NA, SPLITS, Row
from mlcore.errors import InputError
from mlcore.formats import opennre

FORMATS = {"opennre": "OpenNRE JSON Lines", "relsift": "relsift (lossless)"}


def plan(
    project: Project,
    *,
    author: str,
    format: str,
    labels: str = "reviewed",
    split: str | None = None,
    drop_rejected: bool = False,
    by_split: bool = False,
    snapshot: int | None = None,
) -> Job:
    if format not in FORMATS:
        raise InputError(f"There is no export format “{format}”. Choose from {', '.join(FORMATS)}.")
    if format == "relsift" and (split or drop_rejected or by_split):
        raise InputError("The relsift format holds the whole project, so it takes no filter.")
    labels = (
        "reviewed" if format == "relsift" else labels
    )  # It holds the original labels and the verdicts alike.
    taken = snapshots.find(project, snapshot, labels) if snapshot else snapshots.take(project, labels)
    what = (
        "the whole project" if format == "relsift" else f"the {labels} {split + ' ' if split else ''}labels"
    )
    arguments = {
        "labels": labels,
        "split": split or None,
        "drop_rejected": drop_rejected,
        "by_split": by_split,
    }
    return jobs.plan(
        project,
        "export",
        f"Export {what} as {format}",
        author=author,
        format=format,
        snapshot=taken.pk,
        **arguments,
    )


def export(
    work: Work,
    *,
    format: str,
    labels: str,
    split: str | None,
    drop_rejected: bool,
    by_split: bool,
    snapshot: int,
) -> None:
    taken = work.project.snapshots.get(pk=snapshot)
    counts: Counter[str] = Counter()
    name = f"{work.project}-{'project' if format == 'relsift' else labels}-{snapshot}"
    path = work.job.output / f"{name}.{'zip' if by_split else 'jsonl'}"
    entries = label_views.entries(taken, labels, drop_rejected=drop_rejected, progress=work)
    rows = _rows((entry for entry in entries if split in (None, entry.split)), counts)
    if by_split:
        _write_by_split(rows, taken, path)
    else:
        with path.open("wb") as stream:
            if format == "relsift":
                counts = archive_export.write(taken, stream, work)
            else:
                opennre.write(rows, stream)
    with transaction.atomic():
        work.finish(file=path.name, bytes=path.stat().st_size, snapshot=snapshot, **{"rows": 0, **counts})


def _rows(entries: Iterable[Entry], counts: Counter[str]) -> Iterator[Row]:
    for entry in entries:
        extra = {**(entry.row.extra or {}), "split": entry.split}
        counts["rows"] += 1
        if entry.document:
            extra["document"] = entry.document
        if entry.decided_by:
            extra["decided_by"] = entry.decided_by
            counts[f"decided_by_{entry.decided_by}"] += 1
        yield structs.replace(entry.row, extra=extra)


def _write_by_split(rows: Iterable[Row], snapshot: Snapshot, path: Path) -> None:
    """The files that OpenNRE's trainers take."""
    with TemporaryDirectory(dir=path.parent) as scratch:
        folder = Path(scratch)
        with ExitStack() as stack:
            streams = {split: stack.enter_context((folder / f"{split}.jsonl").open("wb")) for split in SPLITS}
            for batch in tables.batches(rows):
                for split, stream in streams.items():
                    opennre.write((row for row in batch if row.extra and row.extra["split"] == split), stream)
        names = sorted(snapshot.schema.values(), key=lambda name: (name != NA, name))
        (folder / "rel2id.json").write_text(
            json.dumps({name: index for index, name in enumerate(names)}, indent=1)
        )
        shutil.make_archive(str(path.with_suffix("")), "zip", folder)


def deliver(job: Job, destination: Path) -> None:
    """Move a job's file to where a command was told to put it. A folder gets a zip's contents."""
    source = job.output / job.result["file"]
    if source.suffix == ".zip" and destination.suffix != ".zip":
        shutil.unpack_archive(source, destination)
        source.unlink()
    elif destination.exists() and not destination.is_file():  # A pipe, or a device such as /dev/stdout.
        with source.open("rb") as content, destination.open("wb") as stream:
            shutil.copyfileobj(content, stream)
        source.unlink()
    else:
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Beside its target first, so that a full disk cannot leave half a file in place of an earlier one.
        partial = destination.with_name(f".{destination.name}.partial")
        try:
            shutil.move(source, partial)
            partial.replace(destination)
        finally:
            partial.unlink(missing_ok=True)
