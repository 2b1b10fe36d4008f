"""doccano's JSON Lines, with or without relations."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from msgspec import Struct

from mlcore.data import NA, Document
from mlcore.formats import json_records, losses, offsets, standoff
from mlcore.formats.json_records import Record, convert
from mlcore.formats.report import BadRow, Count
from mlcore.formats.source import Source
from mlcore.formats.standoff import Draft, Marked
from mlcore.formats.writing import Contents

LOSSES = losses.GAPS | losses.TYPES | losses.NA_LABELS | losses.LABEL_FIELDS | losses.INCOMPLETE
_FIELDS = ("id", "text", "data", "entities", "relations", "label", "labels", "annotations", "complete")


class _Entity(Struct, gc=False):
    start_offset: int
    end_offset: int
    id: int | str | None = None
    label: str | int = ""
    text: str | None = None
    entity: str = ""  # our addition


class _Relation(Struct, gc=False):
    from_id: int | str
    to_id: int | str
    type: str | None = None


class _Annotations(Struct, gc=False):
    entities: list[_Entity | tuple[int, int, str]] = []
    relations: list[_Relation] | None = None


class _Text(Struct, gc=False):
    text: str


def recognise(source: Source) -> bool:
    keys = json_records.first_keys(source)
    if not keys & {"text", "data"} or keys & {"result", "start", "tokens"}:
        return False
    first = filter(None, map(json_records.parse_object, source.head))
    spans = (record.get(key) for record in first for key in ("label", "labels", "entities"))
    has_triples = any(isinstance(own, list) and own and isinstance(own[0], list) for own in spans)
    return "start_offset" in keys or "Comments" in keys or has_triples


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    return standoff.read(source, _draft)


def _draft(record: Record, place: str) -> Draft:
    """Each version of doccano has its own names for the text and the spans."""
    text = convert({"text": record.get("text", record.get("data"))}, _Text).text
    spans: Any = next(
        (record[key] for key in ("entities", "label", "labels", "annotations") if record.get(key)), []
    )
    given = spans if isinstance(spans, dict) else {"entities": spans, "relations": record.get("relations")}
    found = convert(given, _Annotations)
    complete = found.relations is not None and bool(record.get("complete", found.entities))
    extra = json_records.others(
        {key: value for key, value in record.items() if value not in ([], {})}, _FIELDS
    )
    draft = Draft(Document(text, standoff.id_or(record.get("id"), place), complete=complete, extra=extra))
    for at, one in enumerate(found.entities):
        if isinstance(one, tuple):
            draft.marked[at] = Marked(one[:2], one[2])
        else:
            key = at if one.id is None or str(one.id) in draft.marked else str(one.id)
            draft.marked[key] = Marked(
                (one.start_offset, one.end_offset), str(one.label), one.text, one.entity
            )
    draft.links = [(str(one.from_id), str(one.to_id), one.type or "") for one in found.relations or ()]
    return draft


def write(documents: Iterable[Document], stream: BinaryIO, contents: Contents) -> None:
    json_records.write_lines(map(_record, documents), stream)


def _record(document: Document) -> Record:
    """doccano takes the offsets as its browser counts them."""
    unit = offsets.in_utf_16(document.text)
    entities = [
        {
            "id": at,
            "label": one.type or losses.UNTYPED,
            "start_offset": unit(one.start),
            "end_offset": unit(one.end),
            "text": document.text[one.start : one.end],
            **({"entity": one.entity} if one.entity else {}),
        }
        for at, one in enumerate(document.mentions)
    ]
    relations = [
        {"id": at, "from_id": one.head, "to_id": one.tail, "type": one.relation}
        for at, one in enumerate(document.labels)
        if one.relation != NA
    ]
    own = {"id": document.id, "text": document.text, "entities": entities, "relations": relations}
    return own | {"complete": document.complete} | (json_records.others(document.extra or {}, _FIELDS) or {})
