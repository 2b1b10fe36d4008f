"""The files in a zip. They are read where they are, and never written to disk."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO

from mlcore.errors import InputError
from mlcore.formats import limits
from mlcore.formats.report import quote
from mlcore.formats.source import File

MAGIC = b"PK\x03\x04"
_LEAVES_FOLDER = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.($|[/\\])")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def magic_of(file: File, name: str) -> bytes:
    with _reading(name), file.open("rb") as stream:
        return stream.read(4)


@contextmanager
def seekable(file: File, name: str) -> Iterator[IO[bytes]]:
    """Jumping about in a compressed member would unpack it again each time."""
    if isinstance(file, Path):
        with file.open("rb") as stream:
            yield stream
        return
    if size_of(file) > limits.PART_BYTES:
        raise InputError(f"{name}: inside a zip it may have {limits.PART_BYTES >> 20} MiB. Unpack it first.")
    with _reading(name):
        content = file.read_bytes()
    yield BytesIO(content)


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.SMALL_BYTES, limits.EXPANSION * packed):
        raise InputError(
            f"{name}: it expands more than {limits.EXPANSION} times, which real data does not. "
            "If that is intended, unpack it first."
        )


def opened(stream: IO[bytes], name: str, packed: int) -> zipfile.ZipFile:
    """`packed` is the room that it takes on disk."""
    with _reading(name):
        archive = zipfile.ZipFile(stream)
    members = archive.infolist()
    if len(members) > limits.ZIP_FILES:
        raise InputError(f"{name}: a zip may hold {limits.ZIP_FILES:,} files at most.")
    check_expansion(name, packed, sum(member.file_size for member in members))
    for member in members:
        if _LEAVES_FOLDER.search(member.filename):
            raise InputError(f"{name}: the path {quote(member.filename)} leaves the archive's folder.")
        # The other methods are unpacked without a bound on memory.
        if member.flag_bits & 0x61 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name}: it is encrypted, or compressed in an unusual way. Unpack it first.")
    return archive


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: the zip is damaged or cut short ({error}).") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}).") from None
