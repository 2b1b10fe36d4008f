"""Files from the browser or the API: keeping them and importing them."""

import re
import shutil
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotator.models import Job, Project, Upload
from annotator.services.imports import importing, knowledge, relations_table
from annotator.services.modelling import dropped_labels, training
from annotator.services.running import options
from mlcore import models
from mlcore.errors import InputError

KINDS = {"import": "Text or annotated data", "kb": "Triples and names", "relations": "Relations table"}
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
    skip_bad_rows: bool = False,
    **reading: Any,
) -> Job:
    project, paths = upload.project, [upload.path]
    if kind == "kb":
        return knowledge.plan(project, paths, author=author, skip_bad_rows=skip_bad_rows, **reading)
    if kind == "relations":
        return relations_table.plan(project, paths, author=author, skip_bad_rows=skip_bad_rows)
    return importing.plan(
        project, paths, author=author, format=format, split=split, skip_bad_rows=skip_bad_rows, **reading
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


def delete_old() -> None:
    for upload in Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR, keep=False).select_related(
        "project"
    ):
        shutil.rmtree(upload.folder, ignore_errors=True)
        upload.delete()
