"""The formats of corpora and labelled rows, and telling them apart."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Protocol, TypeVar, cast

from msgspec import Struct

from mlcore.data import Document, MentionType, Relation, Row
from mlcore.errors import InputError
from mlcore.formats import archives
from mlcore.formats.folder import read_files
from mlcore.formats.grids import PARQUET, Grid
from mlcore.formats.json_records import parse_object
from mlcore.formats.options import NO_OPTIONS, ReadOptions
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
    """`tabular` ones also read workbooks and Parquet."""

    title: str
    module: str
    tabular: bool = False

    @property
    def reader(self) -> Reader:
        return cast(Reader, import_module(f"mlcore.formats.{self.module}"))


# A file gets the first format that recognises it, so the most particular come first.
FORMATS = {
    "brat": Format("brat and BioNLP standoff", "brat"),
    "webanno": Format("WebAnno TSV 3 (INCEpTION)", "webanno"),
    "conllu": Format("CoNLL-U parses", "conllu"),
    "pubtator": Format("PubTator", "pubtator"),
    "labelstudio": Format("Label Studio JSON", "label_studio"),
    "docred": Format("DocRED JSON", "docred"),
    "tacred": Format("TACRED JSON", "tacred"),
    "fewrel": Format("FewRel JSON", "fewrel"),
    "opennre": Format("OpenNRE JSON", "opennre"),
    "dygie": Format("DyGIE JSON Lines", "dygie"),
    "doccano": Format("doccano JSON Lines", "doccano"),
    "prodigy": Format("Prodigy JSON Lines", "prodigy"),
    "spert": Format("SpERT JSON and its types file", "spert"),
    "semeval": Format("SemEval-2010 Task 8", "semeval"),
    "part-whole": Format("Part-whole triples in ten columns", "part_whole", tabular=True),
    "table": Format("A table of sentences (CSV, TSV, XLSX, Parquet)", "sentence_table", tabular=True),
    "jsonl": Format("Documents as JSON Lines", "jsonl"),
    "nre": Format("Tab-separated NYT10 or GIDS rows", "nre", tabular=True),
    "text": Format("Plain text, a document per file", "text"),
    "lines": Format("Plain text, a document per line", "lines"),
}
# The names under which these are exported.
SYNONYMS = {"csv": "table", "parquet": "table"}

_LOSSLESS = "relsift"
_LOSSLESS_HEADER = re.compile(r'\s*\{.*"type"\s*:\s*"relsift"')


def read(
    path: Path, *, format: str | None = None, options: ReadOptions = NO_OPTIONS, progress: Progress = SILENT
) -> Iterator[Item]:
    """Stream a file, a folder or a zip. Without `format`, each file's content decides."""
    format = SYNONYMS.get(format or "", format)
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no format {quote(format)}. Choose from {', '.join(FORMATS)}.")

    def read_one(source: Source) -> Iterator[Item | Count]:
        name = format or _recognise(source)
        if name == _LOSSLESS:
            raise WrongKind(f"{source.name}: this is the export of a whole project. Import it on its own.")
        if isinstance(source, Grid) and not FORMATS[name].tabular:
            raise WrongKind(f"{source.name}: a workbook or a Parquet file cannot be read as {name}.")
        items = _each_label_once(FORMATS[name].reader.read(source))
        return _in_split(items, source.split) if source.split else items

    return read_files(path, read_one, progress, options)


def _each_label_once(items: Iterator[Item | Count]) -> Iterator[Item | Count]:
    repeated = 0
    for item in items:
        if isinstance(item, Document) and len(item.labels) > 1:
            distinct = {(one.head, one.tail, one.relation): one for one in item.labels}
            repeated += len(item.labels) - len(distinct)
            item.labels = tuple(distinct.values())
        yield item
    yield Count("Relations that are given twice for the same mentions, which were taken once", repeated)


def _in_split(items: Iterator[Item | Count], split: str) -> Iterator[Item | Count]:
    count = 0
    for item in items:
        if isinstance(item, Row | Document) and "split" not in (item.extra or {}):
            item.extra, count = {**(item.extra or {}), "split": split}, count + 1
        yield item
    yield Count(f"Rows and documents that the name of their file or folder puts in the {split} split", count)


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


def detect(path: Path, options: ReadOptions = NO_OPTIONS) -> str:
    """The format of a file, or of the first readable file of a folder: a key of FORMATS, or "relsift"."""
    found = read_files(path, lambda source: iter([_recognise(source)]), options=options)
    return next(name for name in found if isinstance(name, str))


def is_lossless(path: Path) -> bool:
    plain = path.is_file() and archives.magic_of(path, path.name) not in (archives.MAGIC, PARQUET)
    return plain and any(map(_is_lossless, Source(path).head[:1]))


def _recognise(source: Source) -> str:
    if _is_lossless(source.head[0]):
        return _LOSSLESS
    is_grid = isinstance(source, Grid)
    for name, format in FORMATS.items():
        if (format.tabular or not is_grid) and format.reader.recognise(source):
            return name
    anyway = "" if is_grid else " To read it as prose anyway, use --format text."
    raise WrongKind(f"{source.name}: {why_not_prose(source)}{anyway}")


def _is_lossless(line: str) -> bool:
    # The pattern also knows a first line that is too long to be seen whole.
    record = parse_object(line)
    return record.get("type") == _LOSSLESS if record else bool(_LOSSLESS_HEADER.match(line[:200]))
