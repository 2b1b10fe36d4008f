"""Tables that are not text: the sheets of a workbook, Parquet, and flat JSON records."""

import json
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from mlcore.errors import InputError
from mlcore.formats import archives, json_records, limits
from mlcore.formats.report import BadRow, Note, RowError, WrongKind
from mlcore.formats.source import Source

PARQUET = b"PAR1"
_WORKBOOK = "xl/workbook.xml"
_NESTED = ("h", "token", "tokens", "sents", "sentences", "entities")
_HEAD_ROWS = 100
_ROWS_AT_ONCE = 256
_SHEET_ROWS = 2**20
_RECORDS_FOR_FIELDS = 1000

Rows = Iterator[tuple[int, Iterable[Any]] | BadRow]


class Grid(Source):
    """Its cells are given, so it needs no separator."""

    encoding, opening = "utf-8", ""

    def __init__(self, file: Source, rows: Callable[[], Rows], sheet: str | None = None) -> None:
        super().__init__(file.path, f"{file.name}[{sheet}]" if sheet else file.name, options=file.options)
        self.in_folder, self.split, self._rows = file.in_folder or bool(sheet), file.split, rows
        self.may_guard = sheet is not None

    def cells(self) -> Iterator[tuple[int, list[str]] | BadRow]:
        """Like `table.records`."""
        for entry in self._rows():
            if isinstance(entry, BadRow):
                yield entry
                continue
            cells = [_as_text(value).strip() for value in entry[1]]
            while cells and not cells[-1]:
                cells.pop()
            try:
                self.check("".join(cells))
                if cells:
                    yield entry[0], cells
            except RowError as error:
                yield BadRow(self.name, entry[0], str(error))

    @cached_property
    def first_rows(self) -> list[list[str]]:
        return [entry[1] for entry in islice(self.cells(), _HEAD_ROWS) if not isinstance(entry, BadRow)]

    @cached_property
    def head(self) -> list[str]:
        return ["\t".join(cells) for cells in self.first_rows]

    def notes(self) -> Iterator[Note]:
        yield from ()


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return value.isoformat() if isinstance(value, date) else str(value)


@contextmanager
def _reading(source: Source, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
            yield
    except InputError:
        raise
    except Exception as error:  # These libraries raise whatever a damaged file leads to.
        cause = str(error).partition("\n")[0][:100]
        raise InputError(f"{source.name}: this {kind} is damaged ({cause}).") from None


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return _WORKBOOK in archive.NameToInfo


def of_workbook(file: Source, archive: zipfile.ZipFile, stream: IO[bytes]) -> list[Grid]:
    """Its visible sheets. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    whole = (one.file_size for one in archive.infolist() if not one.filename.startswith("xl/worksheets/"))
    if sum(whole) > limits.PART_BYTES:
        raise InputError(f"{file.name}: its texts take over {limits.PART_BYTES >> 20} MiB. Save it as CSV.")

    def rows(sheet: Any) -> Rows:
        with _reading(file, "workbook"):
            sheet.reset_dimensions()  # Some programs state them wrongly.
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                if number > _SHEET_ROWS:
                    raise ValueError("it has more rows than a sheet can")
                yield number, values

    with _reading(file, "workbook"):
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [Grid(file, partial(rows, sheet), sheet.title if len(sheets) > 1 else "") for sheet in sheets]


def of_parquet(file: Source, stream: IO[bytes], packed: int) -> Iterator[Source]:
    """The class labels of Hugging Face data sets get their names back. Nested records are read as JSON."""
    from pyarrow import parquet

    with _reading(file, "Parquet file"):
        table = parquet.ParquetFile(stream)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        unpacked = max(sum(group.total_byte_size for group in groups), table.metadata.num_rows)
        archives.check_expansion(file.name, packed, unpacked)
        described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = described.get("info", {}).get("features", {})
        classes = {
            name: dict(enumerate(one["names"]))
            for name, one in features.items()
            if isinstance(one, dict) and "names" in one
        }

    def rows() -> Rows:
        with _reading(file, "Parquet file"):
            yield 0, table.schema_arrow.names
            done = unpacked = 0
            for batch in table.iter_batches(_ROWS_AT_ONCE):
                archives.check_expansion(file.name, packed, unpacked := unpacked + batch.nbytes)
                columns = batch.to_pydict()
                for name in classes.keys() & columns.keys():
                    columns[name] = list(map(classes[name].get, columns[name]))
                yield from enumerate(zip(*columns.values(), strict=True), done + 1)
                done += batch.num_rows

    if not any(field.type.num_fields and field.name in _NESTED for field in table.schema_arrow):
        yield Grid(file, rows)
        return
    with TemporaryDirectory() as folder:
        records = Source(Path(folder, file.path.name), file.name, options=file.options)
        records.in_folder, records.split, names = file.in_folder, file.split, table.schema_arrow.names
        with records.path.open("w", encoding="utf-8") as lines:
            for entry in islice(rows(), 1, None):
                assert isinstance(entry, tuple)
                print(_as_text(dict(zip(names, entry[1], strict=True))), file=lines)
        yield records


def of_json(file: Source) -> Grid:
    """A list of records, or the results of a SPARQL query."""
    keys = json_records.first_keys(file)
    if {"head", "results"} <= keys or {"head", "vars"} <= keys:
        return _of_sparql(file)
    first = [
        entry[1] for entry in islice(json_records.records(file), _RECORDS_FOR_FIELDS) if type(entry) is tuple
    ]
    fields = list(dict.fromkeys(chain.from_iterable(first)))

    def rows() -> Rows:
        yield 0, fields
        for entry in json_records.records(file):
            yield entry if isinstance(entry, BadRow) else (entry[0], map(entry[1].get, fields))

    return Grid(file, rows)


def _of_sparql(file: Source) -> Grid:
    def rows() -> Rows:
        yield 0, fields
        for number, found in enumerate(bindings, 1):
            yield number, (_term(found.get(field)) for field in fields)

    whole = json_records.whole(file)
    try:
        fields, bindings = (
            list(map(str, whole["head"]["vars"])),
            list(map(dict, whole["results"]["bindings"])),
        )
    except (KeyError, TypeError, ValueError):
        raise WrongKind(f"{file.name}: SPARQL results need `head.vars` and `results.bindings`.") from None
    return Grid(file, rows)


def _term(bound: Any) -> Any:
    """As the TSV form of the results writes it."""
    if not isinstance(bound, dict):
        return bound
    if "xml:lang" in bound:
        return f"{json.dumps(bound.get('value'), ensure_ascii=False)}@{bound['xml:lang']}"
    return None if bound.get("type") == "bnode" else bound.get("value")
