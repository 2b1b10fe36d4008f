"""Writing a snapshot to a file."""

from collections import deque
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from annotator.models import Job, Project, Snapshot
from annotator.services.exports import archive_export, data_card, export_files
from annotator.services.exports.export_items import Items
from annotator.services.exports.selection import Choice
from annotator.services.project import stats
from annotator.services.review import facts
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import snapshots
from mlcore.data import NA
from mlcore.errors import InputError
from mlcore.formats.writing import OUTPUTS
from mlcore.progress import SILENT, Progress

FORMATS = {name: output.title for name, output in OUTPUTS.items()} | {
    "facts": "Accepted new facts, as CSV",
    "relsift": "The whole project (lossless)",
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
    choice = _choice(format, options)
    if format in TITLES and (by_split or dry_run):
        raise InputError(f"The {format} format holds {TITLES[format]}, so it takes no filter.")
    taken = _snapshot(project, snapshot, choice, snapshots.take)
    what = TITLES.get(format) or " ".join(filter(None, ["the", choice.labels, choice.split, "labels"]))
    arguments = {"format": format, "snapshot": taken.pk, "options": asdict(choice)}
    if dry_run:
        return jobs.plan(project, "preview", f"Preview {what}", author=author, **arguments)
    return jobs.plan(project, "export", f"Export {what}", author=author, by_split=by_split, **arguments)


def _choice(format: str, options: dict[str, Any]) -> Choice:
    if format not in FORMATS:
        raise InputError(f"There is no export format “{format}”. Choose from {', '.join(FORMATS)}.")
    choice = Choice(**options)
    if format in TITLES:
        if replace(choice, labels="reviewed") != Choice():
            raise InputError(f"The {format} format holds {TITLES[format]}, so it takes no filter.")
        return Choice()
    whole = Choice(
        choice.labels, choice.split, verified_only=choice.verified_only, relations=choice.relations
    )
    if OUTPUTS[format].unit == "documents" and choice != whole:
        raise InputError(
            f"The {format} format holds whole documents. It takes a view, a split, relations and "
            "“verified only”, but no other filter."
        )
    return choice


def _snapshot(
    project: Project, pk: int | None, choice: Choice, current: Callable[[Project, str], Snapshot]
) -> Snapshot:
    found = snapshots.find(project, pk, choice.labels) if pk else current(project, choice.labels)
    if unknown := set(choice.relations) - {NA, *found.schema.values()}:
        raise InputError(f"There is no relation “{min(unknown)}” in {project}.")
    return found


def preview_now(
    project: Project, *, format: str, snapshot: int | None = None, **options: Any
) -> dict[str, Any] | None:
    """None if the project is so large that this takes a job."""
    choice = _choice(format, options)
    if format in TITLES:
        return {"holds": TITLES[format]}
    taken = _snapshot(project, snapshot, choice, snapshots.now)
    return (
        _account(taken, choice, format, SILENT) if stats.totals(project).labels <= PREVIEWED_AT_ONCE else None
    )


def preview(work: Work, *, format: str, snapshot: int, options: dict[str, Any]) -> None:
    account = _account(work.project.snapshots.get(pk=snapshot), Choice(**options), format, work)
    with transaction.atomic():
        work.finish(snapshot=snapshot, **account)


def _account(snapshot: Snapshot, choice: Choice, format: str, progress: Progress) -> dict[str, Any]:
    items = Items(snapshot, choice, OUTPUTS[format], progress)
    deque(items, 0)
    return items.account


def export(work: Work, *, format: str, snapshot: int, by_split: bool, options: dict[str, Any]) -> None:
    taken, choice = work.project.snapshots.get(pk=snapshot), Choice(**options)
    result: dict[str, Any]
    if format in TITLES:
        name, suffix = ("project", "jsonl") if format == "relsift" else ("facts", "csv")
        path = work.job.output / f"{work.project}-{name}-{snapshot}.{suffix}"
        with path.open("wb") as stream:
            is_archive = format == "relsift"
            result = (
                dict(archive_export.write(taken, stream, work))
                if is_archive
                else {"rows": facts.write_accepted(taken, stream)}
            )
    else:
        items = Items(taken, choice, OUTPUTS[format], work)
        suffix = ".zip" if by_split else items.output.suffix or ".zip"
        path = work.job.output / f"{work.project}-{choice.labels}-{snapshot}{suffix}"
        beside = export_files.write(items, path, lambda: data_card.of(items))
        result = items.account | {"beside": beside}
    with transaction.atomic():
        work.finish(file=path.name, bytes=path.stat().st_size, snapshot=snapshot, **result)
