"""Tables as people save them: any usual separator, a title above the header, empty rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import TypeVar

import msgspec
from msgspec import Struct

from mlcore.errors import InputError
from mlcore.formats import limits
from mlcore.formats.grids import Grid
from mlcore.formats.report import BadRow, Note, RowError, WrongKind, quote
from mlcore.formats.source import Source, is_fence

T = TypeVar("T")
Cells = dict[str, str]

_SEPARATORS = ("\t", ",", ";", "###", "|")
_ROWS_ABOVE_HEADER = 20
_NOT_A_LETTER = re.compile(r"[\W_]+")
_FORMULA = re.compile(r"'*[=+@\t\r-]")
_QUOTED = re.compile(r'^"([^"]*)"$')
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_SENTENCE_END = re.compile(r"""[.!?。！？,;:]["'”’)]?$""")


class Columns:
    """The columns that a kind of table can have, each with the other headings that mean it."""

    def __init__(self, synonyms: Mapping[str, Iterable[str]]) -> None:
        self.names = tuple(synonyms)
        self._by_heading = {
            plain_heading(heading): name for name in synonyms for heading in (name, *synonyms[name])
        }

    def of(self, headings: Sequence[str]) -> list[str]:
        """The column under each heading, or "". Of two headings for one column, its own name wins."""
        plain = list(map(plain_heading, headings))
        meant = [self._by_heading.get(heading, "") for heading in plain]
        return [
            name if name and (heading == plain_heading(name) or plain_heading(name) not in plain) else ""
            for heading, name in zip(plain, meant, strict=True)
        ]


class Layout(Struct, frozen=True):
    """`columns` has "" for one that is ignored. `above` counts the rows before the header, or the data."""

    separator: str
    columns: list[str]
    header: list[str] | None = None
    above: int = 0


def find_header(source: Source, columns: Columns, enough: Callable[[Collection[str]], bool]) -> Layout | None:
    """The first row, with any separator, whose headings are `enough`."""
    found = [
        Layout(separator, columns.of(cells), cells, above)
        for separator in _SEPARATORS
        for above, cells in enumerate(preview(source, separator)[:_ROWS_ABOVE_HEADER])
        if enough(columns.of(cells))
    ]
    # A title can happen to be a heading, but then the real header has more of them.
    return min(found, key=lambda layout: (-len(set(layout.columns) - {""}), layout.above), default=None)


def require_header(source: Source, columns: Columns, *required: str) -> Layout:
    if layout := find_header(source, columns, lambda names: all(name in names for name in required)):
        return layout
    raise WrongKind(
        f"{source.name}: expected a CSV or TSV table whose header has {' and '.join(map(quote, required))}, "
        f"but the file starts with {quote(source.head[0])}."
    )


def usual_shape(source: Source) -> tuple[str, int, float]:
    """The separator that gives most rows the same width, that width, and the share of rows that have it."""
    shapes = [("\t", 1, 0.0)]
    for separator in _SEPARATORS:
        widths = [len(cells) for cells in preview(source, separator)]
        for width, count in Counter(width for width in widths if width > 1).most_common(1):
            shapes.append((separator, width, count / len(widths)))
    return max(shapes, key=lambda shape: (shape[1] > 2 and shape[2] >= 0.5, shape[2]))


def looks_like_table(source: Source) -> bool:
    """Prose has commas too, but not as many in every line, and its lines end in punctuation."""
    if isinstance(source, Grid) or _TABLE_NAME.search(source.name):
        return True
    separator, width, share = usual_shape(source)
    if width < 3 or share < 0.8 or len(source.head) < 2:
        return False
    prose = sum(bool(_SENTENCE_END.search(line.rstrip()[-2:])) for line in source.head)
    return separator in ("\t", "###") or 2 * prose < len(source.head)


def preview(source: Source, separator: str) -> list[list[str]]:
    """The cells of the first rows."""
    if isinstance(source, Grid):
        return source.first_rows
    entries = _records(source, enumerate(source.head, 1), separator)
    return [entry[1] for entry in entries if not isinstance(entry, BadRow)]


def records(source: Source, separator: str) -> Iterator[tuple[int, list[str]] | BadRow]:
    """The line and the cells of each row that is not empty, without spaces around them or empty last ones."""
    return source.cells() if isinstance(source, Grid) else _records(source, source.lines(), separator)


def rows(
    source: Source, layout: Layout, build: Callable[[Cells, int], T | None]
) -> Iterator[T | BadRow | Note]:
    """Build a value from the cells and the line of each row of data. Every cell of `layout` is present."""
    names = layout.columns
    yield from _check_layout(source, layout)
    above, empty = layout.above, True
    for entry in records(source, layout.separator):
        if isinstance(entry, BadRow):
            yield entry
            continue
        line, cells = entry
        if above:
            above -= 1
            continue
        if cells == layout.header:  # Files that were joined have it more than once.
            continue
        empty = False
        try:
            if len(cells) > len(names):
                raise RowError(
                    f"it has {len(cells)} cells, but the table has {len(names)} columns; "
                    f"put quotes around a cell that holds {layout.separator!r}"
                )
            # A no-break space would make a second entity or relation that looks just like the first.
            plain = [_unguarded(cell) if cell[:1] == "'" and source.may_guard else cell for cell in cells]
            plain = [cell.replace("\xa0", " ") for cell in plain]
            value = build(dict(zip_longest(names, plain, fillvalue="")), line)
        except RowError as error:
            yield BadRow(source.name, line, str(error))
            continue
        if value is not None:
            yield value
    if empty:
        yield Note(f"{source.name}: the table has a header but no rows.")


def guarded(cell: str) -> str:
    """A spreadsheet would run it as a formula otherwise."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if _FORMULA.match(cell) else cell


def split_list(cell: str) -> tuple[str, ...]:
    """The distinct items of a cell: a JSON list, or values between bars or else between semicolons."""
    if not cell:
        return ()
    items = cell.split("|" if "|" in cell else ";")
    if cell.startswith("[") and "\\u0000" not in cell:
        with suppress(ValueError):
            items = msgspec.json.decode(cell, type=list[str])
    return tuple(dict.fromkeys(filter(None, map(str.strip, items))))


def _check_layout(source: Source, layout: Layout) -> Iterator[Note]:
    for name, count in Counter(filter(None, layout.columns)).items():
        if count > 1:
            raise InputError(f"{source.name}: {count} columns mean '{name}'. Rename or remove all but one.")
    if layout.above:
        yield Note(f"{source.name}: skipped what stands above the table, from {quote(source.head[0])} on.")
    headings = zip(layout.header or (), layout.columns, strict=False)
    if ignored := [quote(heading) for heading, name in headings if heading and not name]:
        yield Note(f"{source.name}: ignored the columns {', '.join(ignored[:20])}.")


def plain_heading(heading: str) -> str:
    return _NOT_A_LETTER.sub("", heading[:100]).lower()


def _records(
    source: Source, lines: Iterator[tuple[int, str]], separator: str
) -> Iterator[tuple[int, list[str]] | BadRow]:
    ahead: deque[tuple[int, str]] = deque()
    while entry := ahead.popleft() if ahead else next(lines, None):
        number, line = entry
        try:
            source.check(line)
            if len(line) > limits.COLUMNS and line.count(separator) > limits.COLUMNS:
                raise RowError(f"it has over {limits.COLUMNS:,} cells")
            if '"' in line and len(separator) == 1:
                cells = _quoted_cells(source, line, separator, lines, ahead)
            else:
                cells = line.split(separator)
        except RowError as error:
            yield BadRow(source.name, number, str(error))
            continue
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not is_fence(line):
            yield number, cells


def _quoted_cells(
    source: Source, line: str, separator: str, lines: Iterator[tuple[int, str]], ahead: deque[tuple[int, str]]
) -> list[str]:
    """Read a row that may run on over further lines. Those that it only looked at stay in `ahead`."""

    def continued() -> Iterator[str]:
        yield f"{line.rstrip(' ')}\n"
        for index in range(limits.CELL_LINES):
            if index == len(ahead):
                ahead.extend(islice(lines, 1))
            # A line with as many separators as a row is the next row, after a quote that was left open.
            if (
                index == len(ahead)
                or separator == "\t"
                and ahead[index][1].count("\t") >= line.count("\t") > 1
            ):
                return
            yield f"{ahead[index][1]}\n"

    reader = csv.reader(continued(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        # Most programs that write tabs never quote, and people type names such as "Weird Al" Yankovic.
        cells = line.split(separator)
        if separator != "\t" and any(cell.count('"') % 2 for cell in cells):
            raise RowError("a quotation mark is not closed, or text follows the closing one") from None
        return [_QUOTED.sub(r"\1", cell) for cell in cells]
    for _, taken in [ahead.popleft() for _ in range(reader.line_num - 1)]:
        source.check(taken)
    return cells
