"""Files from the browser or the API: keeping them, previewing them, and importing them."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotator.models import Job, Project, Upload
from annotator.services import importing, knowledge, options, relations_table, training
from mlcore import formats, models
from mlcore.errors import InputError

KINDS = {"import": "Text or labelled sentences", "kb": "Triples and names", "relations": "Relations table"}
PREVIEW_READS = 1_000
PREVIEW_SHOWS = 8
KEPT_FOR = timedelta(days=7)


def store(project: Project, files: Sequence["UploadedFile[bytes]"], *, keep: bool = False) -> Upload:
    upload = project.uploads.create(keep=keep)
    upload.folder.mkdir(parents=True)
    for file in files:
        name = Path(file.name or "upload").name[-60:]
        names = chain([name], (f"{number}-{name}" for number in count(2)))
        path = next(upload.folder / free for free in names if not (upload.folder / free).exists())
        with path.open("wb") as stream:
            shutil.copyfileobj(file, stream)
    return upload


def plan(
    upload: Upload,
    kind: str,
    *,
    author: str,
    format: str = "",
    split: str = "",
    columns: str = "",
    skip_bad_rows: bool = False,
) -> Job:
    project, paths = upload.project, upload.files
    if kind == "kb":
        return knowledge.plan(project, paths, author=author, columns=columns, skip_bad_rows=skip_bad_rows)
    if kind == "relations":
        return relations_table.plan(project, paths, author=author, skip_bad_rows=skip_bad_rows)
    return importing.plan(
        project, paths, author=author, format=format, split=split, skip_bad_rows=skip_bad_rows
    )


def plan_training(
    project: Project,
    *,
    model: str,
    settings: dict[str, Any],
    vectors: "UploadedFile[bytes] | None" = None,
    **rest: Any,
) -> Job:
    """Training as the web may ask for it: word vectors come as an upload, never as a path."""
    options.refuse_server_paths(models.entry(model).settings, settings)
    if vectors:
        settings = settings | {"vectors": str(store(project, [vectors], keep=True).files[0])}
    return training.plan(project, model=model, settings=settings, **rest)


@dataclass
class Preview:
    format: str = ""
    read: int = 0
    samples: dict[str, list[Any]] = field(default_factory=dict)
    bad_rows: list[formats.BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str = ""

    @property
    def partial(self) -> bool:
        return self.read >= PREVIEW_READS


def preview(upload: Upload, kind: str, *, format: str = "", columns: str = "") -> Preview:
    """The first rows, through the same readers as the import."""
    found, paths = Preview(), upload.files

    def read(path: Path) -> Iterable[Any]:
        if kind == "import":
            return formats.read(path, format=format or None)
        return knowledge.read(path, columns) if kind == "kb" else formats.read_relations(path)

    try:
        if kind == "import":
            found.format = importing.format_titles()[format or formats.detect(paths[0])]
            if importing.is_archive(paths[0], format):
                found.notes.append(
                    "A whole project, with its verdicts and history. It goes into an empty project."
                )
                return found
        for item in islice(chain.from_iterable(map(read, paths)), PREVIEW_READS):
            if isinstance(item, formats.Note):
                found.notes.append(item.message)
                continue
            found.read += 1
            if isinstance(item, formats.BadRow):
                found.bad_rows.append(item)
            elif len(shown := found.samples.setdefault(type(item).__name__, [])) < PREVIEW_SHOWS:
                shown.append(item)
    except InputError as error:
        found.error = str(error)
    return found


def delete_old() -> None:
    for upload in Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR, keep=False).select_related(
        "project"
    ):
        shutil.rmtree(upload.folder, ignore_errors=True)
        upload.delete()
