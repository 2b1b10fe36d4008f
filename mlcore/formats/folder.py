"""Running one reader over a file, or over every file of a folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from mlcore.errors import InputError
from mlcore.formats.report import Note, WrongKind
from mlcore.formats.source import Source
from mlcore.progress import SILENT, Progress

T = TypeVar("T")

_SKIPS_NAMED = 20
_COMPANION = re.compile(
    r"(readme([-_].*)?|licen[cs]e|copying|(.*[-_])?(rel|relation|entity|word|label|type)2id|id2rel)(\..*)?",
    re.IGNORECASE,
)


def read_files(
    path: Path, reader: Callable[[Source], Iterator[T]], progress: Progress = SILENT
) -> Iterator[T | Note]:
    """A file of the wrong kind is an error when it is named, and only a note when it lies in a folder."""
    in_folder = path.is_dir()
    if not in_folder and not path.is_file():
        raise InputError(f"{path}: there is no such file or folder.")
    files = _files_under(path) if in_folder else [path]
    sizes = [file.stat().st_size for file in files]
    total, done = sum(sizes), 0

    def on_read(position: int) -> None:
        progress.step("Reading", done + position, total)

    skipped: list[str] = []
    for file, size in zip(files, sizes, strict=True):
        source = Source(file, file.relative_to(path).as_posix() if in_folder else "", on_read)
        try:
            if in_folder and _COMPANION.fullmatch(file.name):
                raise WrongKind(f"{source.name}: it describes the data.")
            if not source.head:
                raise WrongKind(f"{source.name}: the file is empty.")
            yield from reader(source)
            yield from source.notes()
        except WrongKind as error:
            if not in_folder:
                raise
            skipped.append(str(error))
            if len(skipped) <= _SKIPS_NAMED:
                yield Note(f"Skipped {error}")
        on_read(size)
        done += size
    if len(skipped) == len(files):
        raise InputError(" ".join([f"{path.name}: the folder has no file that can be read.", *skipped[:3]]))
    if len(skipped) > _SKIPS_NAMED:
        yield Note(f"Skipped {len(skipped) - _SKIPS_NAMED:,} more files that hold no data of this kind.")


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}).")

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    # Sorting by parts gives the same order on every platform.
    return sorted((file for file in files if file.is_file()), key=lambda file: file.parts)
