"""Running one reader over a file, or over every file of a folder, a zip or a workbook."""

import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from mlcore.data import SPLIT_NAMES
from mlcore.errors import InputError
from mlcore.formats import archives, grids, limits
from mlcore.formats.options import NO_OPTIONS, ReadOptions
from mlcore.formats.report import Count, Note, WrongKind
from mlcore.formats.source import File, Source
from mlcore.progress import SILENT, Progress

T = TypeVar("T")

# Files that annotate the text file of the same name. An empty one says something too.
STANDOFF = (".ann", ".a1", ".a2", ".rel")
COMPANION = re.compile(
    r"(readme([-_].*)?|licen[cs]e|copying|(.*[-_])?(rel|relation|entity|word|label|type)2id|id2rel)(\..*)?"
    r"|(pid2name|rel_info)\.json|(annotation|visual|tools|kb_shortcuts)\.conf|config\.xml|source\.md|.*\.card\.md",
    re.IGNORECASE,
)
_SKIPS_NAMED = 20


def read_files(
    path: Path,
    reader: Callable[[Source], Iterator[T | Count]],
    progress: Progress = SILENT,
    options: ReadOptions = NO_OPTIONS,
) -> Iterator[T | Note]:
    """A file of the wrong kind is an error when it is named, and only a note when it lies among others."""
    skipped: list[str] = []
    counts, read_any = Counter[str](), False
    for source in sources(path, progress, options):
        try:
            if source.in_folder and COMPANION.fullmatch(source.path.name):
                raise WrongKind(f"{source.name}: it describes the data.")
            if not source.head:
                if source.in_folder and source.path.suffix.lower() in STANDOFF:
                    continue
                raise WrongKind(f"{source.name}: the file is empty.")
            for item in reader(source):
                if isinstance(item, Count):
                    counts[item.what] += item.times
                else:
                    yield item
            yield from source.notes()
            read_any = True
        except WrongKind as error:
            if not source.in_folder:
                raise
            skipped.append(str(error))
            if len(skipped) <= _SKIPS_NAMED:
                yield Note(f"Skipped {error}")
    if not read_any:
        raise InputError(" ".join([f"{path.name}: it has no file that can be read.", *skipped[:3]]))
    yield from (Note(f"{what}: {times:,}.") for what, times in counts.items() if times)
    if len(skipped) > _SKIPS_NAMED:
        yield Note(f"Skipped {len(skipped) - _SKIPS_NAMED:,} more files that hold no data of this kind.")


def sources(path: Path, progress: Progress = SILENT, options: ReadOptions = NO_OPTIONS) -> Iterator[Source]:
    """Each can be read until the next is asked for."""
    if not path.is_dir() and not path.is_file():
        raise InputError(f"{path}: there is no such file or folder.")
    files = _files_under(path) if path.is_dir() else [path]
    named = [(file, file.relative_to(path).as_posix() if path.is_dir() else "") for file in files]
    return _among(named, lambda share: progress.step("Reading", share, 1), options)


def _among(
    files: Sequence[tuple[File, str]],
    report: Callable[[float], None],
    options: ReadOptions,
    *,
    depth: int = 0,
    shrinkage: float = 1,
    split: str = "",
) -> Iterator[Source]:
    """`shrinkage` says how much of their size they take on disk."""
    sizes = [archives.size_of(file) for file, _ in files]
    total, done = sum(sizes) or 1, 0
    for (file, name), size, own in zip(files, sizes, _splits([name for _, name in files]), strict=True):

        def on_read(position: float, done: int = done) -> None:
            report((done + position) / total)

        source, packed = Source(file, name, on_read, options), round(size * shrinkage)
        source.split, magic = own or split, archives.magic_of(file, source.name)
        if magic not in (archives.MAGIC, grids.PARQUET):
            yield source
        else:
            with archives.seekable(file, source.name) as stream:
                if magic == grids.PARQUET:
                    yield from grids.of_parquet(source, stream, packed)
                elif grids.is_workbook(archive := archives.opened(stream, source.name, packed)):
                    yield from grids.of_workbook(source, archive, stream)
                elif depth == limits.ZIP_DEPTH:
                    raise InputError(f"{source.name}: zips may be nested {limits.ZIP_DEPTH} deep at most.")
                else:
                    yield from _among(
                        _members(archive, name),
                        lambda share, size=size: on_read(share * size),  # type: ignore[misc]
                        options,
                        depth=depth + 1,
                        shrinkage=packed / max(1, packed, sum(one.file_size for one in archive.infolist())),
                        split=source.split,
                    )
        on_read(size)
        done += size


def _splits(names: list[str]) -> list[str]:
    """Names such as train.json and dev/1.txt say something only where there are several of them."""
    found = []
    for name in names:
        words = {SPLIT_NAMES.get(word) for word in re.findall("[a-z]+", name.lower())} - {None}
        found.append(str(words.pop()) if len(words) == 1 else "")
    return found if "train" in found and len(set(found) - {""}) > 1 else [""] * len(names)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _members(archive: zipfile.ZipFile, name: str) -> list[tuple[File, str]]:
    places = {one.filename: one.filename.split("/") for one in archive.infolist() if not one.is_dir()}
    root = zipfile.Path(archive)
    return [
        (zipfile.Path(root.root, place), f"{name}/{place}" if name else place)
        for place in sorted(places, key=places.__getitem__)
        if not any(_is_hidden(part) and part != "." for part in places[place])
    ]


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}).")

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        files += [Path(parent, name) for name in names if not _is_hidden(name)]
    # Sorting by parts gives the same order on every platform.
    return sorted((file for file in files if file.is_file()), key=lambda file: file.parts)
