"""The meaning of a table's columns, where the user gives it."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from mlcore.errors import InputError
from mlcore.formats import table
from mlcore.formats.report import WrongKind, quote
from mlcore.formats.source import Source
from mlcore.formats.table import Columns, Layout

_IGNORE = ("", "-", "_")
_ROWS_SHOWN = 6


class Sample(NamedTuple):
    """The first rows of a table as they stand, with what each column would be read as."""

    rows: list[list[str]]
    columns: list[str]
    has_header: bool


def start(source: Source) -> tuple[Layout, list[str]]:
    """A layout whose columns mean nothing yet, and the first row that is no title."""
    if not source.head:
        raise WrongKind(f"{source.name}: expected a table, but it has no columns.")
    separator, width, share = table.usual_shape(source)
    if share < 0.3 or source.head[0].lstrip().startswith(("{", "[{", "<?xml")):
        raise WrongKind(f"{source.name}: expected a table, but it starts with {quote(source.head[0])}.")
    rows = table.preview(source, separator)
    above = next(
        index
        for index, cells in enumerate(rows)
        if len(cells) > (width > 2) + (width > 4) or len(cells) == width
    )
    return Layout(separator, [""] * max(map(len, rows[above:])), None, above), rows[above]


def given(source: Source, columns: Columns, is_header: Callable[[list[str], list[str]], bool]) -> Layout:
    """By the option `columns`. `is_header` judges the first row, by its cells and their meanings."""
    layout, first = start(source)
    names, options = list(layout.columns), source.options
    headings = list(map(table.plain_heading, first))
    for at, entry in enumerate(options.columns):
        meaning, by_heading, heading = entry.partition("=")
        [name] = columns.of([meaning])
        if not name and meaning.strip() not in _IGNORE:
            raise InputError(
                f"--columns has the unknown column {quote(meaning)}. "
                f"Use {', '.join(columns.names)}, or - to ignore one."
            )
        if by_heading and table.plain_heading(heading) not in headings:
            raise InputError(
                f"{source.name}: there is no column {quote(heading)} among {quote(', '.join(first))}."
            )
        at = headings.index(table.plain_heading(heading)) if by_heading else at
        names += [""] * (at + 1 - len(names))
        names[at] = name
    has_header = options.header or "=" in "".join(options.columns) or is_header(first, names)
    return replace(layout, columns=names, header=first if has_header else None)


def sample(source: Source, layout_of: Callable[[Source], Layout]) -> Sample:
    """Even of a table that cannot be read as it is."""
    try:
        layout = layout_of(source)
    except InputError:
        layout, first = start(source)
        own = [*source.options.columns, *layout.columns][: len(layout.columns)]
        layout = replace(layout, columns=own, header=first if source.options.header else None)
    rows = table.preview(source, layout.separator)[layout.above :][:_ROWS_SHOWN]
    width = len(layout.columns)
    return Sample([[*cells, *[""] * width][:width] for cells in rows], layout.columns, bool(layout.header))
