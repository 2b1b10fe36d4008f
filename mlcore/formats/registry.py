"""The formats of corpora and labelled rows, and telling them apart."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Protocol, TypeVar, cast

from msgspec import Struct

from mlcore.data import Document, MentionType, Relation, Row
from mlcore.errors import InputError
from mlcore.formats.folder import read_files
from mlcore.formats.json_lines import parse_object
from mlcore.formats.report import BadRow, Count, Note, WrongKind, quote
from mlcore.formats.source import Source
from mlcore.formats.text import why_not_prose
from mlcore.progress import SILENT, Progress

T = TypeVar("T")
Item = Document | Row | Relation | MentionType | BadRow | Note


class Reader(Protocol):
    """What the module of a format provides."""

    def recognise(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Iterator[Item | Count]: ...


class Format(Struct, frozen=True):
    title: str
    module: str

    @property
    def reader(self) -> Reader:
        return cast(Reader, import_module(f"mlcore.formats.{self.module}"))


# A file gets the first format that recognises it, so the most particular come first.
FORMATS = {
    "brat": Format("brat and BioNLP standoff", "brat"),
    "docred": Format("DocRED JSON", "docred"),
    "conllu": Format("CoNLL-U parses", "conllu"),
    "spert": Format("SpERT JSON and its types file", "spert"),
    "opennre": Format("OpenNRE JSON Lines", "opennre"),
    "jsonl": Format("Documents as JSON Lines", "jsonl"),
    "semeval": Format("SemEval-2010 Task 8", "semeval"),
    "part-whole": Format("Part-whole triples in ten columns", "part_whole"),
    "table": Format("A table of sentence, head, tail and relation", "sentence_table"),
    "nre": Format("Tab-separated NYT10 or GIDS rows", "nre"),
    "text": Format("Plain text, a document per file", "text"),
    "lines": Format("Plain text, a document per line", "lines"),
}

_LOSSLESS = "relsift"
_LOSSLESS_HEADER = re.compile(r'\s*\{.*"type"\s*:\s*"relsift"')


def read(path: Path, *, format: str | None = None, progress: Progress = SILENT) -> Iterator[Item]:
    """Stream a file or a folder. Without `format`, each file's content decides."""
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no format {quote(format)}. Choose from {', '.join(FORMATS)}.")

    def read_one(source: Source) -> Iterator[Item | Count]:
        name = format or _recognise(source)
        if name == _LOSSLESS:
            raise WrongKind(f"{source.name}: this is the export of a whole project. Import it on its own.")
        return FORMATS[name].reader.read(source)

    return read_files(path, read_one, progress)


def read_rows(path: Path | str, *, format: str | None = None) -> list[Row]:
    """All the labelled rows of a file or a folder. A bad one raises an error."""
    return _all(Row, path, format)


def read_documents(path: Path | str, *, format: str | None = None) -> list[Document]:
    """All the documents of a file or a folder. A bad one raises an error."""
    return _all(Document, path, format)


def _all(kind: type[T], path: Path | str, format: str | None) -> list[T]:
    items = list(read(Path(path), format=format))
    if bad := next((item for item in items if isinstance(item, BadRow)), None):
        raise InputError(str(bad))
    return [item for item in items if isinstance(item, kind)]


def detect(path: Path) -> str:
    """The format of a file, or of the first readable file of a folder: a key of FORMATS, or "relsift"."""
    found = read_files(path, lambda source: iter([_recognise(source)]))
    return next(name for name in found if isinstance(name, str))


def _recognise(source: Source) -> str:
    if _is_lossless(source.head[0]):
        return _LOSSLESS
    for name, format in FORMATS.items():
        if format.reader.recognise(source):
            return name
    raise WrongKind(f"{source.name}: {why_not_prose(source)} To read it as prose anyway, use --format text.")


def _is_lossless(line: str) -> bool:
    # The pattern also knows a first line that is too long to be seen whole.
    record = parse_object(line)
    return record.get("type") == _LOSSLESS if record else bool(_LOSSLESS_HEADER.match(line[:200]))
