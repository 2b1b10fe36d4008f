"""OpenNRE's JSON Lines: `text` with character offsets, or `token` with token offsets."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO

from msgspec import Struct

from mlcore.data import Mention, Row, Span
from mlcore.formats import json_records, locate, losses, offsets, tokens
from mlcore.formats.json_records import Record, convert
from mlcore.formats.na import relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally, quote
from mlcore.formats.source import Source
from mlcore.formats.writing import Contents

LOSSES = losses.GAPS
_EVIDENCE_ROWS = 200
_FIELDS = frozenset({"id", "h", "t", "relation"})
_ARGUMENT_FIELDS = frozenset({"name", "id", "pos", "type", "mention"})
_SPACING = re.compile(r"[\s_]+")


class _Argument(Struct, gc=False):
    pos: tuple[int, int]
    name: str | int | None = None
    id: str | int | None = None
    type: str | None = None
    mention: str | None = None  # Our addition: the words at `pos`, where they are an alias of `name`.


class _Row(Struct, gc=False):
    h: _Argument
    t: _Argument
    relation: str
    text: str | None = None
    token: list[str] | None = None
    id: str | int | float | None = None


class _LegacyArgument(Struct, gc=False):
    word: str
    id: str = ""
    type: str = ""


class _LegacyRow(Struct, gc=False):
    sentence: str
    head: _LegacyArgument
    tail: _LegacyArgument
    relation: str


def recognise(source: Source) -> bool:
    keys = json_records.first_keys(source)
    is_legacy = {"sentence", "head", "tail", "word"} <= keys
    return is_legacy or bool(
        keys & {"text", "token"} and len(keys & {"h", "t", "relation"}) > 1 and "pos" in keys
    )


def read(source: Source) -> Iterator[Row | BadRow | Note]:
    tally = Tally(source.name)
    first = islice(json_records.records(source), _EVIDENCE_ROWS)
    inclusive = sum(_inclusive_votes(entry[1]) for entry in first if not isinstance(entry, BadRow)) > 0
    if inclusive:
        yield Note(f"{source.name}: the names show that `pos` includes its end, and it was read that way.")
    build = _legacy_row if "word" in json_records.first_keys(source) else _row
    yield from json_records.each(
        source, lambda record, line, _: [build(record, inclusive, tally, line)], tally
    )
    yield from tally.notes()


def write(rows: Iterable[Row], stream: BinaryIO, contents: Contents) -> None:
    """A token that a mention ends in is divided there."""
    json_records.write_lines(map(_record, rows), stream)


def companions(contents: Contents) -> dict[str, bytes]:
    return {"rel2id.json": contents.numbered()}


def _legacy_row(record: Record, inclusive: bool, tally: Tally, line: int) -> Row:
    """OpenNRE's first version names the entities, and gives no offsets."""
    if "h" in record:
        return _row(record, inclusive, tally, line)
    found = convert(record, _LegacyRow)
    text, ends = found.sentence.removesuffix("###END###").strip(), (found.head, found.tail)
    spans = locate.pair(found.head.word, found.tail.word, text, tally, line)
    head, tail = (
        Mention(*span, one.id or one.word, one.word, one.type) for span, one in zip(spans, ends, strict=True)
    )
    extra = json_records.others(record, _LegacyRow.__struct_fields__)
    return Row(text, head, tail, relation_name(found.relation, tally, line), extra=extra)


def _sentence(found: _Row) -> tuple[str, list[Span] | None]:
    # Where a row has both, OpenNRE counts in the text.
    if found.text is not None:
        return found.text, None
    if found.token is None:
        raise RowError("there is no field `text` or `token`")
    return tokens.join(found.token)


def _inclusive_votes(record: Record) -> int:
    """How many more of a row's names fit an inclusive end than an exclusive one."""
    votes = 0
    with suppress(RowError):
        found = convert(record, _Row)
        units = found.text or found.token or ""
        for argument in (found.h, found.t):
            start, end = argument.pos
            name = _fold(argument.mention or str(argument.name or ""))
            votes += start == end
            votes -= end == len(units)
            if name and end < len(units):
                votes += _fold("".join(units[start : end + 1])) == name
                votes -= _fold("".join(units[start:end])) == name
    return votes


def _row(record: Record, inclusive: bool, tally: Tally, line: int) -> Row:
    found = convert(record, _Row)
    text, spans = _sentence(found)
    head = _mention("head", found.h, text, spans, inclusive, tally, line)
    tail = _mention("tail", found.t, text, spans, inclusive, tally, line)
    row_id = "" if found.id is None else str(found.id)
    extra = _extra(record, "text" if spans is None else "token")
    return Row(text, head, tail, relation_name(found.relation, tally, line), row_id, spans, extra)


def _mention(
    role: str, found: _Argument, text: str, spans: list[Span] | None, inclusive: bool, tally: Tally, line: int
) -> Mention:
    start, end = found.pos[0], found.pos[1] + inclusive
    if spans is None and not text.isascii() and text[start:end] != (named := found.mention or found.name):
        start, end = _as_utf_16((start, end), str(named), text, tally, line)
    size, unit = (len(text), "characters") if spans is None else (len(spans), "tokens")
    if end > size:
        raise RowError(f"{role} ends at {found.pos[1]}, but the text has {size} {unit}")
    if not 0 <= start < end:
        raise RowError(f"{role} has the position {list(found.pos)}, which covers nothing")
    if spans is not None:
        start, end = spans[start][0], spans[end - 1][1]
    words = text[start:end]
    name = words if found.name in (None, "") else str(found.name)
    expected = found.mention or name
    if not words.strip():
        raise RowError(f"{role} has the position {list(found.pos)}, which is blank")
    if words != expected:
        start, end = start + len(words) - len(words.lstrip()), start + len(words.rstrip())
        if _fold(words) != _fold(expected):
            if found.mention or _contradicts(name, (start, end), text):
                raise RowError(f"{role} is {quote(expected)}, but its position points at {quote(words)}")
            tally.add("a name differs from the words at its position, which was trusted", line)
    return Mention(start, end, name if found.id in (None, "") else str(found.id), name, found.type or "")


def _as_utf_16(span: Span, name: str, text: str, tally: Tally, line: int) -> Span:
    """Read that way if the name stands there then."""
    start, end = offsets.from_utf_16(text)(span)
    if (start, end) != span and text[start:end] == name:
        tally.add("the names show that `pos` counts UTF-16 units", line)
        return start, end
    return span


def _contradicts(name: str, span: Span, text: str) -> bool:
    """The words at `span` may be an inflection of the name, or an alias unless the name stands elsewhere."""
    if locate.cuts_a_word(span, text):
        return True
    named, found = name.lower().split(), text[span[0] : span[1]].lower().split()
    inflected = len(named) == len(found) and all(
        a.isascii() and a[:3] == b[:3] and (a + b).isalpha() or a == b
        for a, b in zip(named, found, strict=True)
    )
    return not inflected and locate.stands_in(name, text)


def _fold(name: str) -> str:
    return _SPACING.sub("", unicodedata.normalize("NFKC", name)).casefold()


def _extra(record: Record, sentence_field: str) -> dict[str, Any] | None:
    extra = {key: value for key, value in record.items() if key not in _FIELDS and key != sentence_field}
    if not isinstance(record.get("id"), str | None):
        extra["id"] = record["id"]
    for role in ("h", "t"):
        if not record[role].keys() <= _ARGUMENT_FIELDS:
            extra[role] = {key: value for key, value in record[role].items() if key not in _ARGUMENT_FIELDS}
    return extra or None


def _record(row: Row) -> Record:
    record: Record = {"id": row.id} if row.id else {}
    positions = [(mention.start, mention.end) for mention in (row.head, row.tail)]
    if row.tokens:
        spans, positions = _token_positions(row.tokens, positions)
        text = row.text
        record["token"] = [text[start:end] for start, end in spans]
    else:
        record["text"] = row.text
    record["h"] = _argument(row.head, positions[0], row.text)
    record["t"] = _argument(row.tail, positions[1], row.text)
    record["relation"] = row.relation
    for key, value in (row.extra or {}).items():
        if key in ("h", "t"):
            record[key] |= value
        elif key == "id" or key not in record and key != "text":
            record[key] = value
    return record


def _token_positions(spans: list[Span], mentions: list[Span]) -> tuple[list[Span], list[Span]]:
    """The tokens, divided where a mention needs it, and the range of them that each mention covers."""

    def ranges() -> list[Span]:
        return [(bisect_left(spans, (start,)), bisect_left(spans, (end,))) for start, end in mentions]

    positions = ranges()
    for (first, last), mention in zip(positions, mentions, strict=True):
        if first == last or (spans[first][0], spans[last - 1][1]) != mention:
            spans = tokens.cut(spans, set(chain(*mentions)))
            return spans, ranges()
    return spans, positions


def _argument(mention: Mention, position: Span, text: str) -> Record:
    words = text[mention.start : mention.end]
    name = mention.name or words
    argument: Record = {"name": name, "id": mention.entity or name, "pos": position}
    if mention.type:
        argument["type"] = mention.type
    if name != words and _fold(name) != _fold(words):
        argument["mention"] = words
    return argument
