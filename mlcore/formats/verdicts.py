"""A table of verdicts that were given outside the app."""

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
        "id": ("row id", "label id"),
        "verdict": ("decision", "judgement", "judgment"),
        "relation": ("new relation", "other relation", "correct relation"),
    }
)
_SPELLINGS = {
    "right": ("correct", "confirm", "confirmed", "accept", "yes", "true"),
    "wrong": ("incorrect", "reject", "rejected", "no", "false"),
    "other": ("another", "another_relation", "other_relation"),
    "reversed": ("reverse",),
    "bad_mention": ("badmention",),
    "unsure": ("not_sure",),
}
_VERDICTS = {spelling: verdict for verdict, others in _SPELLINGS.items() for spelling in (verdict, *others)}
_SPACING = re.compile(r"[\s-]+")


class VerdictRow(Struct, frozen=True):
    """`verdict` is right, wrong, other, reversed, bad_mention or unsure. `relation` may be ""."""

    file: str
    line: int
    id: str
    verdict: str
    relation: str = ""


def read_verdicts(path: Path) -> Iterator[VerdictRow | BadRow | Note]:
    return read_files(path, _read)


def _read(source: Source) -> Iterator[VerdictRow | BadRow | Note]:
    tally = Tally(source.name)

    def build(cells: Cells, line: int) -> VerdictRow | None:
        if not cells["verdict"]:
            tally.add("a row with no verdict was skipped", line)
            return None
        if not cells["id"]:
            raise RowError("the id is empty")
        verdict = _VERDICTS.get(_SPACING.sub("_", cells["verdict"].lower()))
        if verdict is None:
            raise RowError(f"{quote(cells['verdict'])} is not a verdict; use one of {', '.join(_SPELLINGS)}")
        relation = relation_name(cells["relation"], tally, line) if cells.get("relation") else ""
        if verdict == "other" and not relation:
            raise RowError("this verdict needs the other relation, in a column called relation")
        return VerdictRow(source.name, line, cells["id"], verdict, relation)

    yield from table.rows(source, table.require_header(source, _COLUMNS, "id", "verdict"), build)
    yield from tally.notes()
