"""Running one reader over a file, or over every file of a folder."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from mlcore.errors import InputError
from mlcore.formats.report import Count, Note, WrongKind
from mlcore.formats.source import Source
from mlcore.progress import SILENT, Progress

T = TypeVar("T")

# Files that annotate the text file of the same name. An empty one says something too.
STANDOFF = (".ann", ".a1", ".a2", ".rel")
_SKIPS_NAMED = 20
_COMPANION = re.compile(
    r"(readme([-_].*)?|licen[cs]e|copying|(.*[-_])?(rel|relation|entity|word|label|type)2id|id2rel)(\..*)?"
    r"|(pid2name|rel_info)\.json|(annotation|visual|tools|kb_shortcuts)\.conf",
    re.IGNORECASE,
)


def read_files(
    path: Path, reader: Callable[[Source], Iterator[T | Count]], progress: Progress = SILENT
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
    counts = Counter[str]()
    for file, size in zip(files, sizes, strict=True):
        source = Source(file, file.relative_to(path).as_posix() if in_folder else "", on_read)
        try:
            if in_folder and _COMPANION.fullmatch(file.name):
                raise WrongKind(f"{source.name}: it describes the data.")
            if not source.head:
                if in_folder and file.suffix.lower() in STANDOFF:
                    continue
                raise WrongKind(f"{source.name}: the file is empty.")
            for item in reader(source):
                if isinstance(item, Count):
                    counts[item.what] += item.times
                else:
                    yield item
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
    yield from (Note(f"{what}: {times:,}.") for what, times in counts.items() if times)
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
