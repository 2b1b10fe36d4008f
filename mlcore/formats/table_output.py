"""Rows and triples as tables, which `sentence_table` and `kb` read again."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

from mlcore.data import Row
from mlcore.formats import losses, table
from mlcore.formats.knowledge import Triple
from mlcore.formats.sentence_table import COLUMNS
from mlcore.formats.writing import NUMBERS, Contents

LOSSES = losses.GAPS
_DETAILS = ("", "_start", "_end", "_id", "_type")
_HEADER = ["id", "sentence", "relation", *(end + detail for end in ("head", "tail") for detail in _DETAILS)]
_OFFSETS = ("head_start", "head_end", "tail_start", "tail_end")
_ROWS_AT_ONCE = 20_000


def _header(contents: Contents) -> list[str]:
    """A further field must not be taken for one of ours."""
    return [*_HEADER, *(f"own_{name}" if COLUMNS.of([name])[0] else name for name in contents.fields)]


def _cells(rows: Iterable[Row], contents: Contents) -> Iterator[list[Any]]:
    """Readers of tables trim their cells, which would shift the offsets."""
    for row in rows:
        text, extra = row.text.strip(), row.extra or {}
        cells: list[Any] = [row.id, text, row.relation]
        shift = row.text.index(text)
        for one in (row.head, row.tail):
            start, end = max(one.start - shift, 0), min(one.end - shift, len(text))
            cells += text[start:end], start, end, one.entity, one.type
        yield cells + [_field(extra.get(name), name in contents.numbers) for name in contents.fields]


def _field(value: Any, is_number: bool) -> Any:
    return (
        value
        if is_number or value is None or isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )


def write_rows(rows: Iterable[Sequence[Any]], stream: BinaryIO) -> None:
    """With a byte-order mark, without which Excel takes it for a legacy encoding."""
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    guarded = ([table.guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text).writerows(guarded)
    text.detach()


def write_csv(rows: Iterable[Row], stream: BinaryIO, contents: Contents) -> None:
    write_rows(chain([_header(contents)], _cells(rows, contents)), stream)


def write_parquet(rows: Iterable[Row], stream: BinaryIO, contents: Contents) -> None:
    import pyarrow
    from pyarrow import parquet

    kinds = {int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}
    numbers = dict.fromkeys(_OFFSETS, int) | {name: NUMBERS[name] for name in contents.numbers}
    schema = pyarrow.schema([(name, kinds[numbers.get(name, str)]) for name in _header(contents)])
    cells = _cells(rows, contents)
    with parquet.ParquetWriter(stream, schema) as writer:
        while batch := list(islice(cells, _ROWS_AT_ONCE)):
            writer.write_batch(pyarrow.record_batch(list(zip(*batch, strict=True)), schema=schema))


def write_triples(triples: Iterable[Triple], stream: BinaryIO, contents: Contents) -> None:
    def cells(triple: Triple) -> Iterator[str]:
        yield from (triple.head.id, triple.head.name, triple.predicate, triple.tail.id, triple.tail.name)
        for one in (triple.head, triple.tail):
            yield from (json.dumps(one.aliases, ensure_ascii=False) if one.aliases else "", one.type)

    header = [
        "head_id",
        "head",
        "relation",
        "tail_id",
        "tail",
        "head_aliases",
        "head_type",
        "tail_aliases",
        "tail_type",
    ]
    write_rows(chain([header], (list(cells(triple)) for triple in triples)), stream)
