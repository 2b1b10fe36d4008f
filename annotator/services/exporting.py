"""Writing a snapshot to a file."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.db import transaction
from msgspec import structs

from annotator.models import Job, Project, Snapshot
from annotator.services import (
    archive_export,
    facts,
    jobs,
    selection,
    sentence_range,
    snapshots,
    span_export,
    stats,
    tables,
)
from annotator.services.selection import Choice
from annotator.services.work import Work
from mlcore.data import NA, SPLITS, Row
from mlcore.errors import InputError
from mlcore.formats import opennre

FORMATS = {
    "opennre": "OpenNRE JSON Lines",
    "spert": "SpERT JSON",
    "relsift": "relsift (lossless)",
    "facts": "Accepted new facts, as CSV",
}
PREVIEWED_AT_ONCE = 50_000
TITLES = {"relsift": "the whole project", "facts": "the accepted facts"}


def plan(
    project: Project,
    *,
    author: str,
    format: str,
    by_split: bool = False,
    snapshot: int | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Job:
    """`options` are those of `Choice`. A dry run only says what would be written."""
    if format not in FORMATS:
        raise InputError(f"There is no export format “{format}”. Choose from {', '.join(FORMATS)}.")
    choice = Choice(**options)
    if format in TITLES:
        if by_split or dry_run or replace(choice, labels="reviewed") != Choice():
            raise InputError(f"The {format} format holds {TITLES[format]}, so it takes no filter.")
        choice = Choice()
    if format == "spert" and (
        dry_run or choice != Choice(choice.labels, choice.split, verified_only=choice.verified_only)
    ):
        raise InputError(
            "The spert format holds whole documents. It takes a view, a split and “verified only”, "
            "but no other filter and no dry run."
        )
    taken = (
        snapshots.find(project, snapshot, choice.labels)
        if snapshot
        else snapshots.take(project, choice.labels)
    )
    what = TITLES.get(format) or " ".join(filter(None, ["the", choice.labels, choice.split, "labels"]))
    if dry_run:
        return jobs.plan(
            project, "preview", f"Preview {what}", author=author, snapshot=taken.pk, options=asdict(choice)
        )
    arguments = {"format": format, "snapshot": taken.pk, "by_split": by_split, "options": asdict(choice)}
    return jobs.plan(project, "export", f"Export {what}", author=author, **arguments)


def preview_now(project: Project, **options: Any) -> dict[str, Any] | None:
    """None if the project is so large that this takes a job."""
    choice = Choice(**options)
    taken = snapshots.now(project, choice.labels)
    return selection.choose(taken, choice)[1] if stats.totals(project).labels <= PREVIEWED_AT_ONCE else None


def preview(work: Work, *, snapshot: int, options: dict[str, Any]) -> None:
    _, account = selection.choose(work.project.snapshots.get(pk=snapshot), Choice(**options), work)
    with transaction.atomic():
        work.finish(snapshot=snapshot, **account)


def export(work: Work, *, format: str, snapshot: int, by_split: bool, options: dict[str, Any]) -> None:
    taken, choice = work.project.snapshots.get(pk=snapshot), Choice(**options)
    counts = Counter(rows=0)
    name = {"relsift": "project", "facts": "facts"}.get(format, choice.labels)
    suffix = "zip" if by_split else {"facts": "csv", "spert": "json"}.get(format, "jsonl")
    path = work.job.output / f"{work.project}-{name}-{snapshot}.{suffix}"
    if format == "spert":
        counts = span_export.write(taken, choice, path, work)
    elif format == "facts":
        with path.open("w", encoding="utf-8-sig", newline="") as table:
            counts["rows"] = facts.write_accepted(taken, table)
    elif by_split:
        _write_by_split(_rows(taken, choice, counts, work), taken, path)
    else:
        with path.open("wb") as stream:
            if format == "relsift":
                counts = archive_export.write(taken, stream, work)
            else:
                opennre.write(_rows(taken, choice, counts, work), stream)
    if format not in TITLES and (beyond := sentence_range.left_out(taken)):
        counts["out_of_range"] = beyond
    with transaction.atomic():
        work.finish(file=path.name, bytes=path.stat().st_size, snapshot=snapshot, **counts)


def _rows(snapshot: Snapshot, choice: Choice, counts: Counter[str], work: Work) -> Iterator[Row]:
    for entry in selection.entries(snapshot, choice, work):
        extra = {**(entry.row.extra or {}), "split": entry.split}
        counts["rows"] += 1
        if entry.document:
            extra["document"] = entry.document
        if entry.place.distance:
            extra[sentence_range.FIELD] = entry.place.distance
        if entry.decided_by:
            extra |= {
                "origin": entry.origin,
                "decided_by": entry.decided_by,
                "confidence": round(entry.confidence or 0, 4),
            }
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
            if (types := job.output / span_export.TYPES).exists():
                shutil.move(types, destination.with_name(f"{destination.stem}_{types.name}"))
        finally:
            partial.unlink(missing_ok=True)
