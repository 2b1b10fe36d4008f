"""SpERT's JSON: an array of tokenised, completely annotated documents, and a file of their types."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import msgspec
import numpy as np
from msgspec import Struct

from mlcore.data import NA, Document, Label, Mention, MentionType, Relation
from mlcore.errors import InputError
from mlcore.formats import json_array, json_lines, tokens
from mlcore.formats.json_lines import Record, convert
from mlcore.formats.na import SPELLINGS, relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally
from mlcore.formats.source import Source
from mlcore.tokens import word_spans

UNTYPED = "Entity"
_FIELDS = ("tokens", "entities", "relations", "orig_id")
_DOCUMENTS = re.compile(r'\s*\[\s*(\{.*?"tokens"\s*:|\]\s*$)', re.DOTALL)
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
    return bool(_DOCUMENTS.match(json_array.start(source)) or _TYPES.match(json_array.start(source)))


def read(source: Source) -> Iterator[Document | Relation | MentionType | BadRow | Note]:
    if _TYPES.match(json_array.start(source)):
        yield from _read_types(source)
        return
    tally = Tally(source.name)
    for place, line, record in json_array.records(source):
        try:
            if isinstance(record, RowError):
                raise record
            document = _document(record, f"{source.name}:{place}", tally, line)
        except RowError as error:
            yield BadRow(source.name, line, f"document {place}: {error}")
            continue
        if document.text.strip():
            yield document
        else:
            tally.add("a document with no text was skipped", line)
    yield from tally.notes()


def _read_types(source: Source) -> Iterator[Relation | MentionType]:
    try:
        types = convert(json_lines.parse_record(source, json_array.whole_text(source)), _Types)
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


def write(documents: Iterable[Document], file: BinaryIO) -> None:
    """Tokens are divided at the mentions' edges. The text goes along unless they alone give it."""
    file.write(b"[")
    for place, document in enumerate(documents):
        file.write(b",\n" if place else b"\n")
        file.write(msgspec.json.encode(_record(document)))
    file.write(b"\n]\n")


def _record(document: Document) -> dict[str, Any]:
    edges = [edge for mention in document.mentions for edge in mention.span]
    words = word_spans(document.text, document.tokens, [mention.span for mention in document.mentions])
    firsts = np.searchsorted(words[:, 1], edges[::2], side="right").tolist()
    lasts = np.searchsorted(words[:, 0], edges[1::2]).tolist()
    spelled = [document.text[start:end] for start, end in words.tolist()]
    return {
        "tokens": spelled,
        "entities": [
            {"type": mention.type or UNTYPED, "start": first, "end": last}
            for mention, first, last in zip(document.mentions, firsts, lasts, strict=True)
        ],
        "relations": [
            {"type": label.relation, "head": label.head, "tail": label.tail}
            for label in document.labels
            if label.relation != NA
        ],
        "orig_id": int(document.id) if re.fullmatch(r"0|[1-9][0-9]{0,14}", document.id) else document.id,
        **({} if tokens.join(spelled)[0] == document.text else {"text": document.text}),
        **({} if document.complete else {"complete": False}),
        **{key: value for key, value in (document.extra or {}).items() if key not in _FIELDS},
    }


def types_file(types: Iterable[str], relations: Sequence[Relation]) -> bytes:
    def names(name: str) -> dict[str, str]:
        return {"short": name, "verbose": name}

    described = {
        "entities": {name or UNTYPED: names(name or UNTYPED) for name in types},
        "relations": {one.name: {**names(one.name), "symmetric": one.symmetric} for one in relations},
    }
    return msgspec.json.format(msgspec.json.encode(described))
