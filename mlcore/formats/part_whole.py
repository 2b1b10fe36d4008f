"""The ten tab-separated columns of Phi et al. (2018). The part becomes the head, whichever comes first.

entity 1, pattern, entity 2, the same three normalised, sentence, address, subtype, order
"""

from collections.abc import Iterator

from mlcore.data import Mention, Row
from mlcore.formats import locate, table
from mlcore.formats.na import relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally
from mlcore.formats.source import Source

_ORDERS = ("part-whole", "whole-part")
_SEPARATORS = ("\t", ",", ";")


def recognise(source: Source) -> bool:
    return _separator(source) is not None


def read(source: Source) -> Iterator[Row | BadRow | Note]:
    tally, started = Tally(source.name), False
    for entry in table.records(source, _separator(source) or "\t"):
        if isinstance(entry, BadRow):
            yield entry
        elif not (started := started or _fits(entry[1]) or len(entry[1]) not in (1, 10)):
            tally.add("a title or header was skipped", entry[0])
        else:
            try:
                yield _row(entry[1], tally, entry[0])
            except RowError as error:
                yield BadRow(source.name, entry[0], str(error))
    yield from tally.notes()


def _separator(source: Source) -> str | None:
    return next((one for one in _SEPARATORS if any(map(_fits, table.preview(source, one)))), None)


def _fits(cells: list[str]) -> bool:
    return len(cells) == 10 and cells[-1].lower() in _ORDERS


def _row(cells: list[str], tally: Tally, line: int) -> Row:
    if not _fits(cells):
        raise RowError("expected ten columns, of which the last is Part-Whole or Whole-Part")
    first, between, second, first_id, pattern, second_id, text, address, subtype, order = cells
    if (start := text.find(whole := f"{first} {between} {second}")) >= 0 and first and second:
        spans = (start, start + len(first)), (start + len(whole) - len(second), start + len(whole))
    elif first and second and text.startswith(whole[1:]):
        tally.add("a sentence has lost its first letter, which was put back", line)
        text, spans = first[0] + text, ((0, len(first)), (len(whole) - len(second), len(whole)))
    else:
        spans = locate.pair(first, second, text, tally, line)
    ends = [Mention(*spans[0], first_id or first, first), Mention(*spans[1], second_id or second, second)]
    step = 1 if order.lower() == _ORDERS[0] else -1
    (head, tail), (left, right) = ends[::step], ["{head}", "{tail}"][::step]
    extra = {"pattern": f"{left} {pattern} {right}", "url": address}
    return Row(text, head, tail, relation_name(subtype, tally, line), extra=extra)
