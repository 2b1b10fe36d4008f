"""TACRED's JSON. Its ends are inclusive, but not in every copy."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import BinaryIO

from msgspec import Struct
from msgspec.structs import replace

from mlcore.data import NA, Row
from mlcore.formats import json_records, losses, tokens
from mlcore.formats.json_records import Record, convert
from mlcore.formats.na import relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally
from mlcore.formats.source import Source
from mlcore.formats.writing import Contents

LOSSES = losses.GAPS | losses.TYPES
NO_RELATION = "no_relation"
_ENDS = ("subj", "obj")
_FIELDS = {"id", "token", "tokens", "text", "relation"}
_FIELDS |= {f"{end}_{detail}" for end in _ENDS for detail in ("start", "end", "type", "id")}
_EVIDENCE_ROWS = 500


class _Row(Struct, gc=False):
    relation: str
    subj_start: int
    subj_end: int
    obj_start: int
    obj_end: int
    token: list[str] = []
    tokens: list[str] = []
    id: str | int = ""
    subj_type: str = ""
    obj_type: str = ""
    subj_id: str = ""  # our additions
    obj_id: str = ""


def recognise(source: Source) -> bool:
    keys = json_records.first_keys(source)
    return "subj_start" in keys and bool(keys & {"token", "tokens"})


def read(source: Source) -> Iterator[Row | BadRow | Note]:
    tally, inclusive = Tally(source.name), _is_inclusive(source)
    if not inclusive:
        yield Note(
            f"{source.name}: the positions show that they leave out their end, and were read that way."
        )

    def row(record: Record, line: int, place: str) -> Iterator[Row]:
        found = convert(record, _Row)
        words, ends = found.token or found.tokens, []
        text, spans = tokens.within(record.get("text"), words) or tokens.join(words)
        for end in _ENDS:
            first, last, kind, entity = (
                getattr(found, f"{end}_{name}") for name in ("start", "end", "type", "id")
            )
            if not 0 <= first < last + inclusive <= len(spans):
                raise RowError(f"{end} runs from token {first} to {last}, of {len(spans)} tokens")
            mention = tokens.mention(text, spans[first : last + inclusive], kind)
            ends.append(replace(mention, entity=entity or mention.name))
        relation = relation_name(found.relation, tally, line)
        yield Row(
            text, ends[0], ends[1], relation, str(found.id), spans, json_records.others(record, _FIELDS)
        )

    yield from json_records.each(source, row, tally)
    yield from tally.notes()


def _is_inclusive(source: Source) -> bool:
    """A name of one word starts and ends on the same token only if the end is inclusive.

    Without such a name, a mention that ends past the last token, or many that end on a full stop, tell.
    """
    first = islice(json_records.each(source, lambda record, *_: [convert(record, _Row)]), _EVIDENCE_ROWS)
    rows = [row for row in first if isinstance(row, _Row)]
    if any(row.subj_start == row.subj_end or row.obj_start == row.obj_end for row in rows):
        return True
    lasts = [(row.token or row.tokens)[end : end + 1] for row in rows for end in (row.subj_end, row.obj_end)]
    return [] not in lasts and lasts.count(["."]) + lasts.count([","]) <= max(4, len(lasts) / 10)


def write(rows: Iterable[Row], stream: BinaryIO, contents: Contents) -> None:
    json_records.write_array(map(_record, rows), stream)


def _record(row: Row) -> Record:
    spelled = tokens.Spelled.of(row.text, row.tokens, (row.head, row.tail))
    record: Record = {
        "id": row.id,
        "relation": NO_RELATION if row.relation == NA else row.relation,
        "token": spelled.words,
    }
    for end, mention, (first, last) in zip(_ENDS, (row.head, row.tail), spelled.mentions, strict=True):
        record |= {
            f"{end}_start": first,
            f"{end}_end": last - 1,
            f"{end}_type": mention.type or losses.UNTYPED,
        }
        if mention.entity != row.text[mention.start : mention.end]:
            record[f"{end}_id"] = mention.entity
    return record | spelled.text_field | (json_records.others(row.extra or {}, _FIELDS) or {})


def companions(contents: Contents) -> dict[str, bytes]:
    return {"rel2id.json": contents.numbered(NO_RELATION)}
