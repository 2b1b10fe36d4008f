"""SpERT's JSON: an array of tokenised, completely annotated documents, and a file of their types."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from mlcore.data import NA, Document, Label, Mention, MentionType, Relation
from mlcore.errors import InputError
from mlcore.formats import json_records, losses, tokens
from mlcore.formats.json_records import Record, convert
from mlcore.formats.na import SPELLINGS, relation_name
from mlcore.formats.report import BadRow, Count, Note, RowError, Tally
from mlcore.formats.source import Source
from mlcore.formats.writing import Contents

LOSSES = (
    losses.GAPS | losses.TYPES | losses.LINKS | losses.NA_LABELS | losses.LABEL_FIELDS | losses.INCOMPLETE
)
_FIELDS = ("tokens", "entities", "relations", "orig_id")
_TYPES = re.compile(r'\s*\{\s*"(entities|relations)"\s*:\s*\{')


class _Entity(Struct, gc=False):
    type: str
    start: int
    end: int


class _Relation(Struct, gc=False):
    type: str
    head: int
    tail: int


class _Document(Struct, gc=False):
    tokens: list[str]
    entities: list[_Entity] | None = None
    relations: list[_Relation] | None = None
    orig_id: str | int | None = None
    text: Any = None


class _Type(Struct):
    symmetric: bool = False


class _Types(Struct):
    entities: dict[str, _Type] = {}
    relations: dict[str, _Type] = {}


def recognise(source: Source) -> bool:
    start = json_records.start(source)
    is_array = start.lstrip().startswith("[") and (
        "tokens" in json_records.first_keys(source) or "{" not in start
    )
    return bool(is_array or _TYPES.match(start) or {"tokens", "entities"} <= json_records.first_keys(source))


def read(source: Source) -> Iterator[Document | Relation | MentionType | BadRow | Note | Count]:
    if _TYPES.match(json_records.start(source)):
        yield from _read_types(source)
        return
    tally = Tally(source.name)

    def build(record: Record, line: int, place: str) -> Iterator[Document | Count]:
        document = _document(record, place, tally, line)
        yield document if document.text.strip() else Count("Documents without text, which were skipped")

    yield from json_records.each(source, build, tally)
    yield from tally.notes()


def _read_types(source: Source) -> Iterator[Relation | MentionType]:
    try:
        types = convert(json_records.whole(source), _Types)
    except RowError as error:
        raise InputError(f"{source.name}: {error}.") from None
    yield from map(MentionType, types.entities)
    yield from (
        Relation(name, symmetric=kind.symmetric)
        for name, kind in types.relations.items()
        if name.lower() not in SPELLINGS
    )


def _document(record: Record, place: str, tally: Tally, line: int) -> Document:
    found = convert(record, _Document)
    text, spans = tokens.within(found.text, found.tokens) or tokens.join(found.tokens)
    mentions = []
    for entity in found.entities or ():
        if not 0 <= entity.start < entity.end <= len(spans):
            raise RowError(
                f"an entity runs from token {entity.start} to {entity.end}, of {len(spans)} tokens"
            )
        start, end = spans[entity.start][0], spans[entity.end - 1][1]
        if not text[start:end].strip():
            raise RowError(f"the entity at token {entity.start} has no text")
        mentions.append(Mention(start, end, name=text[start:end], type=entity.type))
    for relation in found.relations or ():
        if not (0 <= relation.head < len(mentions) and 0 <= relation.tail < len(mentions)):
            raise RowError(
                f"a relation joins entities {relation.head} and {relation.tail}, of {len(mentions)}"
            )
    return Document(
        text,
        place if found.orig_id in (None, "") else str(found.orig_id),
        tuple(mentions),
        tuple(
            Label(relation.head, relation.tail, relation_name(relation.type, tally, line))
            for relation in found.relations or ()
        ),
        complete=found.entities is not None and record.get("complete") is not False,
        tokens=[span for span in spans if span[0] < span[1]],
        extra={
            key: value
            for key, value in record.items()
            if key not in (*_FIELDS, "complete") and (key, value) != ("text", text)
        }
        or None,
    )


def write(documents: Iterable[Document], stream: BinaryIO, contents: Contents) -> None:
    json_records.write_array(map(_record, documents), stream)


def _record(document: Document) -> dict[str, Any]:
    spelled = tokens.Spelled.of(document.text, document.tokens, document.mentions)
    return {
        "tokens": spelled.words,
        "entities": [
            {"type": mention.type or losses.UNTYPED, "start": first, "end": last}
            for mention, (first, last) in zip(document.mentions, spelled.mentions, strict=True)
        ],
        "relations": [
            {"type": label.relation, "head": label.head, "tail": label.tail}
            for label in document.labels
            if label.relation != NA
        ],
        "orig_id": int(document.id) if re.fullmatch(r"0|[1-9][0-9]{0,14}", document.id) else document.id,
        **spelled.text_field,
        **({} if document.complete else {"complete": False}),
        **{key: value for key, value in (document.extra or {}).items() if key not in _FIELDS},
    }


def companions(contents: Contents) -> dict[str, bytes]:
    def names(name: str) -> dict[str, str]:
        return {"short": name, "verbose": name}

    described = {
        "entities": {name: names(name) for name in contents.types},
        "relations": {
            one.name: {**names(one.name), "symmetric": one.symmetric} for one in contents.relations
        },
    }
    return {"types.json": msgspec.json.format(msgspec.json.encode(described))}
