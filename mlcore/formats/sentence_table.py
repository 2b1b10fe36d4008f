"""Any table of sentences: with two entities and a relation, such as DeepKE's, or of raw text."""

from collections.abc import Iterator

from msgspec.structs import replace

from mlcore.data import Document, Mention, Row, Span
from mlcore.formats import grids, json_records, locate, mapping, nre, offsets, semeval, table, tokens
from mlcore.formats.na import relation_name
from mlcore.formats.options import Unclear
from mlcore.formats.report import BadRow, Note, RowError, Tally, WrongKind, quote
from mlcore.formats.source import Source
from mlcore.formats.table import Cells, Layout

_ENDS = {
    "head": ("subject", "subj", "entity1", "ent1", "e1", "h", "arg1", "head entity", "头实体", "实体1"),
    "tail": ("object", "obj", "entity2", "ent2", "e2", "t", "arg2", "tail entity", "尾实体", "实体2"),
}
_DETAILS = {
    "": ("", "name", "text"),
    "_start": ("start", "offset", "begin"),
    "_end": ("end",),
    "_type": ("type",),
    "_id": ("id",),
}
COLUMNS = table.Columns(
    {
        "sentence": ("text", "sent", "句子", "文本"),
        "relation": ("label", "predicate", "rel", "relationship", "relation type", "关系"),
        "id": (),
    }
    | {
        end + detail: [
            *(name + word for name in (end, *others) for word in words),
            *(f"{word}{number}" for word in words if detail),
        ]
        for number, (end, others) in enumerate(_ENDS.items(), 1)
        for detail, words in _DETAILS.items()
    }
)
_LABELLED = {"sentence", "head", "tail", "relation"}
_NRE_ORDER = ["head", "tail", "relation", "sentence"]
_FURTHER = "+"
_HINT = "Name the columns in their order, as in --columns sentence,head,tail,relation."


def as_table(source: Source) -> Source:
    return (
        grids.of_json(source) if json_records.start(source) and not isinstance(source, grids.Grid) else source
    )


def recognise(source: Source) -> bool:
    """One that has just the columns of NYT10, in their order, is read as that."""
    if json_records.first_keys(source):
        first = next(json_records.records(source), None)
        flat = (
            [key for key, value in first[1].items() if not isinstance(value, list | dict)]
            if isinstance(first, tuple)
            else []
        )
        return set(COLUMNS.of(flat)) >= _LABELLED
    if source.options.columns:
        return True
    if found := _headed(source):
        return not (found.columns[-4:] == _NRE_ORDER and nre.recognise(source))
    return table.looks_like_table(source) and not nre.recognise(source) and bool(_nesting(source))


def read(source: Source) -> Iterator[Row | Document | BadRow | Note]:
    source = as_table(source)
    tally, layout = Tally(source.name), layout_of(source)
    if not (source.options.columns or _headed(source)):
        meanings = ", ".join(name or "-" for name in layout.columns)
        yield Note(f"{source.name}: going by their values, the columns were read as {meanings}.")
    headings = [*(layout.header or ()), *[""] * len(layout.columns)]
    further = {
        heading: at
        for at, heading in enumerate(headings[: len(layout.columns)])
        if heading and not layout.columns[at]
    }
    names = [
        _FURTHER + headings[at] if further.get(headings[at]) == at else name
        for at, name in enumerate(layout.columns)
    ]

    def build(cells: Cells, line: int) -> Row | Document:
        extra = {heading: cell for heading in further if (cell := cells[_FURTHER + heading])} or None
        if not cells["sentence"]:
            raise RowError("the sentence is empty")
        if "head" not in cells and "relation" not in cells:
            return Document(cells["sentence"], cells.get("id") or f"{source.name}:{line}", extra=extra)
        text, head, tail = (
            _located(cells, tally, line) if "head" in cells else semeval.untagged(cells["sentence"])
        )
        relation = relation_name(cells.get("relation", source.options.relation), tally, line)
        return Row(text, head, tail, relation, cells.get("id", ""), extra=extra)

    yield from table.rows(source, replace(layout, columns=names), build)
    yield from tally.notes()


def layout_of(source: Source) -> Layout:
    if source.options.columns:
        layout = mapping.given(source, COLUMNS, _is_header)
    else:
        layout = _headed(source) or _by_values(source)
    names = set(layout.columns)
    if "sentence" not in names or ("head" in names) != ("tail" in names):
        raise Unclear(f"{source.name}: a sentence, a head and a tail need a column each. {_HINT}", "columns")
    if "head" in names and "relation" not in names and not source.options.relation:
        raise Unclear(
            f"{source.name}: no column is the relation. Name that column with --columns, or give all rows "
            "one relation with --relation NAME.",
            "relation",
        )
    return layout


def _headed(source: Source) -> Layout | None:
    layout = table.find_header(source, COLUMNS, lambda names: "sentence" in names and len(names) > 1)
    if layout is None:
        return None
    names, rows = set(layout.columns), table.preview(source, layout.separator)[layout.above + 1 :]
    if {"head", "tail"} <= names:
        return layout
    at = layout.columns.index("sentence")
    if (
        "relation" in names
        and rows
        and all(semeval.is_tagged("".join(cells[at : at + 1])) for cells in rows[:3])
    ):
        return layout
    is_raw = table.looks_like_table(source) or "id" in names
    return layout if is_raw and not names & {"head", "tail", "relation"} and not _nesting(source) else None


def _is_header(first: list[str], names: list[str]) -> bool:
    cells = dict(zip(names, first, strict=False))
    if "head" in names:
        return not any(_stands_in(cells.get(end, ""), cells.get("sentence", "")) for end in _ENDS)
    return "sentence" in COLUMNS.of(first)


def _stands_in(name: str, text: str) -> bool:
    return 0 < len(name) < len(text) and any(locate.places(name, text))


def _nesting(source: Source) -> tuple[int, list[int]] | None:
    """The column that holds the sentences, and the two or more whose values stand in those."""
    try:
        layout, _ = mapping.start(source)
    except WrongKind:
        return None
    rows = table.preview(source, layout.separator)[layout.above :][:30]
    rows = [[*cells, *layout.columns][: min(len(layout.columns), 50)] for cells in rows[len(rows) > 1 :]]
    sentence = max(range(len(rows[0])), key=lambda at: sum(len(cells[at]) for cells in rows))
    inner = [
        at
        for at in range(len(rows[0]))
        if sum(_stands_in(cells[at], cells[sentence]) and not cells[at].isdecimal() for cells in rows)
        >= 0.7 * len(rows)
    ]
    return (sentence, inner) if len(inner) > 1 else None


def _by_values(source: Source) -> Layout:
    """The head is taken to come before the tail."""
    layout, first = mapping.start(source)
    unclear = Unclear(f"{source.name}: the meaning of the columns is unclear. {_HINT}", "columns")
    if not (found := _nesting(source)) or len(found[1]) != 2:
        raise unclear
    names = list(layout.columns)
    names[found[0]], names[found[1][0]], names[found[1][1]] = "sentence", "head", "tail"
    header = first if _is_header(first, names) else None
    rows = table.preview(source, layout.separator)[layout.above + bool(header) :]
    others = [
        at
        for at, name in enumerate(names)
        if not name and not all("".join(cells[at : at + 1]).isdecimal() for cells in rows)
    ]
    named = [at for at, name in enumerate(COLUMNS.of(header or ())) if name == "relation" and not names[at]]
    if len(named or others) > 1:
        raise unclear
    for at in named or others:
        names[at] = "relation"
    return replace(layout, columns=names, header=header)


def _located(cells: Cells, tally: Tally, line: int) -> tuple[str, Mention, Mention]:
    text = cells["sentence"]
    given = [_at_offset(cells, end, tally, line) for end in _ENDS]
    spans = locate.pair(cells["head"], cells["tail"], text, tally, line, *given)
    head, tail = (
        Mention(*span, cells.get(f"{end}_id") or cells[end], cells[end], cells.get(f"{end}_type", ""))
        for end, span in zip(_ENDS, spans, strict=True)
    )
    return text, head, tail


def _at_offset(cells: Cells, end: str, tally: Tally, line: int) -> Span | None:
    name, text, offset = cells[end], cells["sentence"], cells.get(f"{end}_start", "")
    if not offset or not name:
        return None
    offset = offset.removesuffix(".0")  # pandas writes that in a column with gaps
    if not offset.isdecimal() or len(offset) > 9:
        raise RowError(f"the {end}'s offset {quote(offset)} is not a whole number")
    for counting, start in _starts(
        text, int(offset), bool(cells.get("head_start") and cells.get("tail_start"))
    ):
        if start >= 0 and text.startswith(name, start):
            if counting != offsets.CODE_POINTS:
                tally.add(f"the names show that the offsets count {counting}", line)
            return start, start + len(name)
    tally.add("a name does not stand at its offset, so it was looked for", line)
    return None


def _starts(text: str, offset: int, both_given: bool) -> Iterator[tuple[str, int]]:
    for counting, convert in offsets.countings(text):
        yield counting, convert((offset, offset))[0]
    yield from (("words", start) for start, _ in tokens.split(text)[offset : offset + 1])
    yield from (("space before the sentence too", offset - width) for width in range(2, 20) if both_given)
