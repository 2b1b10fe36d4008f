"""Writing an export's files, and moving them to where a command was told to put them."""

import gzip
import shutil
import zipfile
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from annotator.models import Job
from annotator.services.exports.export_items import UNITS, Items
from annotator.services.store import tables
from mlcore.data import SPLITS
from mlcore.errors import InputError
from mlcore.formats.writing import OUTPUTS

CARD = "data.card.md"
_SPOOLED_AT_ONCE = 1 << 22


def write(items: Items, path: Path, card: Callable[[], str]) -> list[str]:
    """A zip gets a file for each split. Return the names of the files that lie beside any other."""
    output, by_split = items.output, path.suffix == ".zip"
    with TemporaryDirectory(dir=path.parent) as scratch:
        # Writers need to know of all items before the first, so these go to disk meanwhile.
        spools = _spool(items, Path(scratch), by_split)
        folder, contents = Path(scratch, "files") if by_split else path.parent, items.contents
        folder.mkdir(exist_ok=True)
        for name, spool in spools.items():
            target = folder / f"{name}{output.suffix}" if by_split else path
            output.write(_unspool(spool, items), target, contents)
        beside = output.companions(contents) | {CARD: card().encode()}
        for name, content in beside.items():
            (folder / name).write_bytes(content)
        if not by_split:
            return list(beside)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder))
    return []


def _spool(items: Items, folder: Path, by_split: bool) -> dict[str, Path]:
    """An empty split gets no file, since `datasets` refuses one."""
    spools, encode = {} if by_split else {"all": folder / "all"}, msgspec.json.Encoder().encode_lines
    for spool in spools.values():
        spool.touch()

    def name_of(found: tuple[str, Any]) -> str:
        return found[0] if by_split and found[0] else "all"

    for batch in tables.batches_of_text(items, lambda found: len(getattr(found[1], "text", ""))):
        for name, own in groupby(sorted(batch, key=name_of), name_of):
            with spools.setdefault(name, folder / name).open("ab") as stream:
                stream.write(encode(item for _, item in own))
    return spools


def _unspool(spool: Path, items: Items) -> Iterator[Any]:
    decode, size = msgspec.json.Decoder(UNITS[items.output.unit]).decode_lines, spool.stat().st_size
    with spool.open("rb") as stream:
        while lines := stream.readlines(_SPOOLED_AT_ONCE):
            items.progress.step("Writing", stream.tell(), size)
            yield from decode(b"".join(lines))


def check_destination(destination: Path, format: str) -> None:
    """A folder of documents is not replaced by writing into it, and may hold someone's annotations."""
    into_folders = format in OUTPUTS and not OUTPUTS[format].suffix
    if into_folders and (taken := [split for split in SPLITS if (destination / split).exists()]):
        raise InputError(f"{destination / taken[0]} is there already. Name a new folder.")


def strangers(destination: Path, format: str, splits: Collection[str]) -> list[str]:
    """Notes on the files in a folder that would pass for the splits that an export lacks."""
    others = (destination / f"{split}{OUTPUTS[format].suffix}" for split in SPLITS if split not in splits)
    return [f"{path} was there already, and is no part of this export." for path in others if path.exists()]


def deliver(job: Job, destination: Path) -> list[Path]:
    """A folder gets a zip's contents. Return the files that were put beside a single one."""
    source = job.output / job.result["file"]
    if source.suffix == ".zip" and destination.suffix != ".zip":
        shutil.unpack_archive(source, destination)
    elif destination.exists() and not destination.is_file():  # A pipe, or a device such as /dev/stdout.
        with source.open("rb") as content, destination.open("wb") as stream:
            shutil.copyfileobj(content, stream)
    else:
        _move(source, destination)
        beside = {
            name: destination.with_name(destination.stem + (".card.md" if name == CARD else f"_{name}"))
            for name in job.result.get("beside", ())
        }
        for name, path in beside.items():
            _move(job.output / name, path)
        return list(beside.values())
    source.unlink()
    return []


def _move(source: Path, destination: Path) -> None:
    """Beside its target first, so that a full disk cannot leave half a file in place of an earlier one."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(f".{destination.name}.partial")
    try:
        if destination.suffix == ".gz":
            with source.open("rb") as content, gzip.open(partial, "wb", compresslevel=4) as stream:
                shutil.copyfileobj(content, stream)
            source.unlink()
        else:
            shutil.move(source, partial)
        partial.replace(destination)
    finally:
        partial.unlink(missing_ok=True)
