"""Telling head-relation-tail from head-tail-relation in a table that has no header."""

from collections.abc import Sequence
from itertools import islice

from mlcore.formats import table
from mlcore.formats.report import BadRow
from mlcore.formats.source import Source

_EVIDENCE_ROWS = 2000
_ROWS_TO_COUNT = 20


def guess_order(source: Source, separator: str, width: int) -> tuple[str, str, str] | None:
    """The meaning of the first three columns, if there are signs for one order and none for the other."""
    entries = islice(table.records(source, separator), _EVIDENCE_ROWS)
    rows = [entry[1][:3] for entry in entries if not isinstance(entry, BadRow) and len(entry[1]) >= 3]
    if not rows:
        return None
    heads, second, third = zip(*rows, strict=True)
    for_second, for_third = _signs(heads, second, third), _signs(heads, third, second)
    # A wider table may well start with an id and a name, so it has to show more.
    if max(for_second, for_third) < (1 if width == 3 else 2) or min(for_second, for_third):
        return None
    return ("head", "relation", "tail") if for_second else ("head", "tail", "relation")


def _signs(heads: Sequence[str], relations: Sequence[str], tails: Sequence[str]) -> int:
    """How many signs say that these are the relations and those the tails."""
    known = set(heads)
    relations_repeat = len(heads) >= _ROWS_TO_COUNT and 3 * len(set(relations)) <= min(
        len(set(tails)), len(known)
    )
    tails_are_heads = len(known.intersection(tails)) > max(1, 10 * len(known.intersection(relations)))
    only_names_have_capitals = (
        len(heads) >= 3
        and _capitalised(relations) == 0
        and min(_capitalised(heads), _capitalised(tails)) >= 0.8
    )
    return relations_repeat + tails_are_heads + only_names_have_capitals


def _capitalised(values: Sequence[str]) -> float:
    return sum(value[:1].isupper() for value in values) / len(values)
