"""A raw corpus as JSON: a text, with an optional id and optional linked mentions."""

from collections.abc import Iterator

from msgspec import Struct

from mlcore.data import Document
from mlcore.formats import json_records, standoff
from mlcore.formats.json_records import Record, convert
from mlcore.formats.report import BadRow, Count, quote
from mlcore.formats.source import Source
from mlcore.formats.standoff import Draft, Marked

_FIELDS = frozenset({"text", "id", "mentions", "entities"})
_LIKE_LABELS = ("relations", "triples", "triple_list", "spo_list", "relation_list", "relationMentions")


class _Mention(Struct, gc=False):
    start: int
    end: int
    entity: str | int | None = None
    id: str | int | None = None
    name: str | None = None
    text: str | None = None
    type: str | None = None
    label: str | None = None


class _Document(Struct, gc=False):
    text: str
    id: str | int | float | None = None
    mentions: list[_Mention] | None = None
    entities: list[_Mention] | None = None


def recognise(source: Source) -> bool:
    return "text" in json_records.first_keys(source)


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    return standoff.read(source, _draft)


def _draft(record: Record, place: str) -> Draft:
    found = convert(record, _Document)
    draft = Draft(
        Document(found.text, standoff.id_or(found.id, place), extra=json_records.others(record, _FIELDS))
    )
    for at, one in enumerate(found.mentions or found.entities or ()):
        entity = next((str(value) for value in (one.entity, one.id) if value is not None), "")
        draft.marked[at] = Marked(
            (one.start, one.end), one.type or one.label or "", one.text, entity, one.name or ""
        )
    draft.counts += [
        Count(f"Documents whose field {quote(name)} was kept, but not read as labels")
        for name in _LIKE_LABELS
        if record.get(name)
    ]
    return draft
