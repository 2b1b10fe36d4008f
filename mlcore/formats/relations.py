"""The table that describes a project's relations."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from mlcore.formats import table
from mlcore.formats.folder import read_files
from mlcore.formats.na import relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally, quote
from mlcore.formats.source import Source
from mlcore.formats.table import Cells, Columns

_COLUMNS = Columns(
    {
        "name": ("relation", "relation name", "predicate"),
        "wording": ("template",),
        "guideline": ("guidelines", "description", "definition"),
        "key": ("shortcut", "hotkey"),
        "head_types": ("head type", "subject types", "subject type"),
        "tail_types": ("tail type", "object types", "object type"),
        "symmetric": ("is symmetric", "symmetrical"),
    }
)
_PLACEHOLDER = re.compile(r"\{\s*(head|tail)\s*\}", re.IGNORECASE)
# Spreadsheets write TRUE and FALSE in the language of their menus.
_YES = ("true", "yes", "y", "t", "1", "1.0", "x", "on", "wahr", "vrai", "verdadero", "ja", "是")
_NO = ("false", "no", "n", "f", "0", "0.0", "off", "falsch", "faux", "falso", "nein", "否")


class RelationRow(Struct, frozen=True):
    """A field is None when the file says nothing about it."""

    name: str
    wording: str | None = None
    guideline: str | None = None
    key: str | None = None
    head_types: tuple[str, ...] | None = None
    tail_types: tuple[str, ...] | None = None
    symmetric: bool | None = None


def read_relations(path: Path) -> Iterator[RelationRow | BadRow | Note]:
    return read_files(path, _read)


def _read(source: Source) -> Iterator[RelationRow | BadRow | Note]:
    tally = Tally(source.name)
    seen: dict[str, tuple[int, RelationRow]] = {}

    def build(cells: Cells, line: int) -> RelationRow | None:
        if not cells["name"]:
            raise RowError("the name is empty")
        row = RelationRow(
            relation_name(cells["name"], tally, line),
            _wording(cells.get("wording", "")),
            cells.get("guideline") or None,
            cells.get("key", "").removesuffix(".0") or None,  # pandas writes 1.0 if the column has a gap.
            _types(cells.get("head_types", "")),
            _types(cells.get("tail_types", "")),
            _yes_or_no(cells.get("symmetric", "")),
        )
        first_line, first = seen.setdefault(row.name, (line, row))
        if first != row:
            raise RowError(f"{quote(row.name)} is described differently on line {first_line}")
        return row if first is row else None

    yield from table.rows(source, table.require_header(source, _COLUMNS, "name"), build)
    yield from tally.notes()


def _wording(cell: str) -> str | None:
    wording = _PLACEHOLDER.sub(lambda match: f"{{{match[1].lower()}}}", cell)
    if wording and not ("{head}" in wording and "{tail}" in wording):
        raise RowError(f"the wording {quote(cell)} must hold both {{head}} and {{tail}}")
    return wording or None


def _types(cell: str) -> tuple[str, ...] | None:
    # Unlike the name of an entity, a type has no comma of its own.
    return table.split_list(cell if cell.startswith("[") else re.sub("[,;]", "|", cell)) or None


def _yes_or_no(cell: str) -> bool | None:
    if cell and cell.lower() not in _YES + _NO:
        raise RowError(f"symmetric must be yes or no, not {quote(cell)}")
    return cell.lower() in _YES if cell else None
