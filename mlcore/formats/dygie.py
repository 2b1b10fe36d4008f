"""DyGIE's and PURE's JSON Lines, whose offsets count tokens through the document and include their end."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from msgspec import Struct

from mlcore.data import Document, Label, Mention
from mlcore.formats import clusters, json_records, tokens
from mlcore.formats.json_records import Record, convert
from mlcore.formats.na import plain_relation
from mlcore.formats.report import BadRow, Count, RowError
from mlcore.formats.source import Source
from mlcore.formats.standoff import id_or

_FIELDS = ("doc_key", "sentences", "ner", "relations", "clusters")


class _Entity(Struct, array_like=True, gc=False):
    first: int
    last: int
    type: str = ""


class _Relation(Struct, array_like=True, gc=False):
    head_first: int
    head_last: int
    tail_first: int
    tail_last: int
    type: str


class _Document(Struct, gc=False):
    sentences: list[list[str]]
    ner: list[list[_Entity]] = []
    relations: list[list[_Relation]] | None = None
    clusters: list[list[tuple[int, int]]] = []
    events: list[list[Any]] = []


def recognise(source: Source) -> bool:
    keys = json_records.first_keys(source)
    return "sentences" in keys and bool(keys & {"doc_key", "ner"})


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    return json_records.each(source, _document)


def _document(record: Record, line: int, place: str) -> Iterator[Document | Count]:
    found = convert(record, _Document)
    document, spans = tokens.of_sentences(found.sentences)
    mentions: list[Mention] = []
    places: dict[tuple[int, int], int] = {}

    def add(first: int, last: int, kind: str = "") -> int:
        if not 0 <= first <= last < len(spans):
            raise RowError(f"a mention runs from token {first} to {last}, of {len(spans)} tokens")
        if kind or (first, last) not in places:
            places.setdefault((first, last), len(mentions))
            mentions.append(tokens.mention(document.text, spans[first : last + 1], kind))
        return places[first, last]

    for one in chain.from_iterable(found.ner):
        add(one.first, one.last, one.type)
    document.labels = tuple(
        Label(
            add(one.head_first, one.head_last), add(one.tail_first, one.tail_last), plain_relation(one.type)
        )
        for one in chain.from_iterable(found.relations or ())
    )
    members = [[places[span] for span in cluster if span in places] for cluster in found.clusters]
    document.mentions = tuple(clusters.linked(mentions, members))
    document.id, document.complete = id_or(record.get("doc_key"), place), found.relations is not None
    document.extra = json_records.others(record, _FIELDS)
    yield document
    yield Count("Clusters, whose mentions were linked to one entity", len(members))
    loose = sum(map(len, found.clusters)) - sum(map(len, members))
    yield Count("Members of clusters that are no mention, which were left out", loose)
    yield Count("Events, which are kept as a field but not read", sum(map(len, found.events)))
