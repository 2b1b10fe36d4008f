"""Files from the browser or the API: keeping them, previewing them, and importing them."""

import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotator.models import Job, Project, Upload
from annotator.services import dropped_labels, importing, knowledge, options, relations_table, training
from mlcore import formats, models
from mlcore.errors import InputError

KINDS = {"import": "Text or labelled sentences", "kb": "Triples and names", "relations": "Relations table"}
PREVIEW_READS = 1_000
PREVIEW_SHOWS = 8
KEPT_FOR = timedelta(days=7)


def store(
    project: Project, files: Sequence["UploadedFile[bytes]"], *, paths: Sequence[str] = (), keep: bool = False
) -> Upload:
    """Several files become one folder. `paths` are their places in a folder that the user chose."""
    names = paths if len(paths) == len(files) else [file.name or "" for file in files]
    places = [
        [part[-60:] for part in re.findall(r"[^/\\\0]+", name) if part.strip(".")][-20:] or ["file"]
        for name in names
    ]
    if len(files) > 1 and (len({place[0] for place in places}) > 1 or min(map(len, places)) == 1):
        places = [[f"{len(files)} files", *place] for place in places]
    if len(set(map(tuple, places))) < len(places):
        raise InputError("Two of these files have the same name. Rename one, or send them one by one.")
    upload = project.uploads.create(keep=keep)
    for file, place in zip(files, places, strict=True):
        path = upload.folder.joinpath(*place)
        path.parent.mkdir(parents=True, exist_ok=True)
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
    project, paths = upload.project, [upload.path]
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
    dry_run: bool = False,
    model: str,
    settings: dict[str, Any],
    vectors: "UploadedFile[bytes] | None" = None,
    **rest: Any,
) -> Job:
    """Training as the web may ask for it: word vectors come as an upload, never as a path.

    A `dry_run` only shows what its filter drops.
    """
    if model:
        options.refuse_server_paths(
            models.entry(model).settings, settings, training.inherited(project, model)
        )
    if vectors:
        settings = settings | {"vectors": str(store(project, [vectors], keep=True).path)}
    return (dropped_labels.plan if dry_run else training.plan)(
        project, model=model, settings=settings, **rest
    )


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
    found, path = Preview(), upload.path

    def read() -> Iterable[Any]:
        if kind == "import":
            return formats.read(path, format=format or None)
        return knowledge.read(path, columns) if kind == "kb" else formats.read_relations(path)

    try:
        if kind == "import":
            found.format = importing.format_titles()[format or formats.detect(path)]
            if importing.is_archive(path, format):
                found.notes.append(
                    "A whole project, with its verdicts and history. It goes into an empty project."
                )
                return found
        for item in islice(read(), PREVIEW_READS):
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
