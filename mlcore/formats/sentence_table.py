"""A table whose header names a sentence, a head, a tail and a relation, such as DeepKE's."""

from collections.abc import Iterator

from mlcore.data import Mention, Row, Span
from mlcore.formats import locate, nre, table
from mlcore.formats.na import relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally, quote
from mlcore.formats.source import Source

_ENDS = {"head": ("subject", "entity1", "e1", "h"), "tail": ("object", "entity2", "e2", "t")}
_DETAILS = {"offset": ("offset", "start"), "type": ("type",), "id": ("id",)}
_COLUMNS = table.Columns(
    {"sentence": ("text",), "relation": ("label", "predicate"), "id": (), **_ENDS}
    | {
        f"{end} {detail}": [f"{name} {word}" for name in (end, *others) for word in words]
        for end, others in _ENDS.items()
        for detail, words in _DETAILS.items()
    }
)
_REQUIRED = ("sentence", "head", "tail", "relation")
_NRE_ORDER = ["head", "tail", "relation", "sentence"]


def recognise(source: Source) -> bool:
    """One that has just the columns of NYT10, in their order, is read as that."""
    layout = table.find_header(source, _COLUMNS, lambda names: {*_REQUIRED} <= {*names})
    return layout is not None and not (layout.columns[-4:] == _NRE_ORDER and nre.recognise(source))


def read(source: Source) -> Iterator[Row | BadRow | Note]:
    tally = Tally(source.name)
    layout = table.require_header(source, _COLUMNS, *_REQUIRED)
    yield from table.rows(source, layout, lambda cells, line: _row(cells, tally, line))
    yield from tally.notes()


def _row(cells: table.Cells, tally: Tally, line: int) -> Row:
    text = cells["sentence"]
    given = [_at_offset(cells, end, tally, line) for end in _ENDS]
    spans = locate.pair(cells["head"], cells["tail"], text, tally, line, *given)
    head, tail = (
        Mention(*span, cells.get(f"{end} id") or cells[end], cells[end], cells.get(f"{end} type", ""))
        for end, span in zip(_ENDS, spans, strict=True)
    )
    return Row(text, head, tail, relation_name(cells["relation"], tally, line), cells.get("id", ""))


def _at_offset(cells: table.Cells, end: str, tally: Tally, line: int) -> Span | None:
    name, offset = cells[end], cells.get(f"{end} offset", "")
    if not offset:
        return None
    offset = offset.removesuffix(".0")  # pandas writes that in a column with gaps
    if not offset.isdecimal() or len(offset) > 9:
        raise RowError(f"the {end}'s offset {quote(offset)} is not a whole number")
    if cells["sentence"].startswith(name, int(offset)):
        return int(offset), int(offset) + len(name)
    tally.add("a name does not stand at its offset, so it was looked for", line)
    return None
