"""One file as text, whatever its encoding and whether or not it is compressed."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import cast

import chardet

from mlcore.errors import InputError
from mlcore.formats import limits
from mlcore.formats.options import NO_OPTIONS, ReadOptions
from mlcore.formats.report import Note, RowError, WrongKind, quote

File = Path | zipfile.Path

_ENCODING_SAMPLE = 2**24
_HEAD_CHARACTERS = 2**18
_HEAD_LINES = 100
_REPORT_EVERY = 2**18
# What editors and spreadsheets save. Rarer encodings would only be mistaken for these.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "euc-jp", "cp949", "koi8-r", "mac-roman"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Source:
    """A file, with the name that messages call it by. `on_read` hears how many of its bytes are done."""

    may_guard = True  # its cells against spreadsheets, by an apostrophe

    def __init__(
        self,
        path: File,
        name: str = "",
        on_read: Callable[[int], None] = lambda _: None,
        options: ReadOptions = NO_OPTIONS,
    ) -> None:
        self.path, self.in_folder, self.options, self.split = path, bool(name), options, ""
        # A file name need not be valid Unicode, but what is stored must be.
        self.name = _SURROGATE.sub("\ufffd", name or path.name)
        self._on_read = on_read

    @cached_property
    def encoding(self) -> str:
        with self._open() as (stream, position):
            sample = stream.read(_ENCODING_SAMPLE + 1)
            position()
        found = chardet.detect(sample, max_bytes=_ENCODING_SAMPLE, include_encodings=_ENCODINGS)
        if found["encoding"] is None:
            raise WrongKind(
                f"{self.name}: this is not a text file (it looks like {found['mime_type']}). "
                "Save it as plain text, CSV or XLSX, or unpack it, first."
            )
        # ASCII is a part of UTF-8, and the file may go on beyond the sample.
        return "utf-8" if found["encoding"] == "ascii" else codecs.lookup(found["encoding"]).name

    @cached_property
    def opening(self) -> str:
        """The first stretch that is not blank."""
        with self._open_text() as (stream, position):
            start = stream.read(_HEAD_CHARACTERS)
            while start.isspace() and (more := stream.read(_HEAD_CHARACTERS)):
                position()
                start = more
        return start

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, to recognise the format by. Only a lone line is cut short."""
        start = self.opening
        lines = [line for line in re.split(r"\r\n?|\n", start) if line.strip()]
        if len(start) == _HEAD_CHARACTERS and len(lines) > 1 and lines[0].strip() != "[":
            lines.pop()
        return lines[:_HEAD_LINES]

    def beside(self, name: str) -> "Source | None":
        """Another file of its folder."""
        path = cast(File, self.path.parent) / name
        return Source(path, self.name.removesuffix(self.path.name) + name) if path.is_file() else None

    def notes(self) -> Iterator[Note]:
        """A legacy encoding is a guess, so the user gets some words to check it by."""
        if not self.encoding.startswith("utf"):
            words = [word for word in re.split(r"[ \t,;]", " ".join(self.head)) if not word.isascii()]
            sample = f", which gives {', '.join(map(quote, words[:3]))}" if words else ""
            yield Note(
                f"{self.name}: this is not UTF-8, and was read as {self.encoding}{sample}. "
                "If letters look wrong, save it as UTF-8."
            )

    def text(self) -> str:
        """The whole file, with its own line ends."""
        with self._open_text() as (stream, position):
            text = stream.read(limits.DOCUMENT_CHARACTERS + 1)
            position()
        if len(text) > limits.DOCUMENT_CHARACTERS:
            raise InputError(
                f"{self.name}: a document may have {limits.DOCUMENT_CHARACTERS:,} characters at most. "
                "Split the file, or use --format lines to read each line as a document."
            )
        return text

    def chunks(self, size: int) -> Iterator[str]:
        with self._open_text() as (stream, position):
            while chunk := stream.read(size):
                self._on_read(position())
                yield chunk

    def lines(self) -> Iterator[tuple[int, str]]:
        """Every line with its number and without its end. Only CR and LF end a line."""
        unreported = 0
        with self._open_text() as (stream, position):
            for number, line in enumerate(iter(partial(stream.readline, limits.LINE_CHARACTERS + 1), ""), 1):
                unreported += len(line)
                if unreported > _REPORT_EVERY:
                    unreported = 0
                    self._on_read(position())
                if len(line) > limits.LINE_CHARACTERS:
                    raise InputError(
                        f"{self.name}:{number}: the line has over {limits.LINE_CHARACTERS:,} characters."
                    )
                # Joining files leaves byte-order marks at the start of lines.
                yield number, line.rstrip("\r\n").removeprefix("\ufeff")

    def check(self, text: str) -> None:
        """Refuse characters that a database cannot hold."""
        if "\0" in text:
            raise RowError("there is a NUL character in it")
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:
                raise RowError(f"it has bytes that are not {self.encoding}; save the file as UTF-8") from None

    @contextmanager
    def _open_text(self) -> Iterator[tuple[io.TextIOWrapper, Callable[[], int]]]:
        encoding = self.encoding
        # Undecodable bytes become surrogates, which `check` turns into one bad row instead of a bad file.
        with (
            self._open() as (stream, position),
            io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="") as text,
        ):
            yield text, position

    @contextmanager
    def _open(self) -> Iterator[tuple[io.BufferedReader | gzip.GzipFile, Callable[[], int]]]:
        """The bytes, and a function that gives the position in the file and refuses a runaway gzip."""

        def position() -> int:
            if stream.tell() > max(limits.SMALL_BYTES + 1, limits.EXPANSION * raw.tell()):
                raise InputError(
                    f"{self.name}: it expands more than {limits.EXPANSION} times, which real text "
                    "does not. If that is intended, unpack it first."
                )
            return raw.tell()

        try:
            with cast(io.BufferedReader, self.path.open("rb")) as raw:
                stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
                yield stream, position
        except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: the compressed data is damaged or cut short ({error}).") from None
        except UnicodeError:
            raise InputError(f"{self.name}: the text is damaged or cut short. Save it as UTF-8.") from None
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read ({error.strerror}).") from None


def is_fence(line: str) -> bool:
    """Data copied from a Markdown page or a chat comes between two of these."""
    return line.startswith("```") and (len(line) == 3 or line[3:].isalnum())


def open_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a text file or its gzip, without their ends. Unstorable text is an error."""
    source = Source(path)
    for number, line in source.lines():
        try:
            source.check(line)
        except RowError as error:
            raise InputError(f"{source.name}:{number}: {error}") from None
        yield number, line
