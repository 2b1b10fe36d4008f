"""DocRED's JSON: documents whose relations hold between entities, each a cluster of mentions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any, BinaryIO

import numpy as np
from msgspec import Struct

from mlcore import sentences
from mlcore.data import NA, Document, Label, Mention, Relation
from mlcore.formats import clusters, json_records, losses, property_names, tokens
from mlcore.formats.json_records import Record, convert
from mlcore.formats.na import plain_relation
from mlcore.formats.report import BadRow, Count, Note, RowError, quote
from mlcore.formats.source import Source
from mlcore.formats.standoff import id_or
from mlcore.formats.writing import Contents
from mlcore.pairs.candidates import entities

_FIELDS = ("title", "sents", "vertexSet", "labels", "text", "complete")


def _widened(document: Document) -> int:
    entity = entities(document)
    sizes = Counter(entity)
    return sum(
        sizes[entity[one.head]] * sizes[entity[one.tail]] > 1 for one in document.labels if one.relation != NA
    )


LOSSES = losses.GAPS | losses.TYPES | losses.NA_LABELS | losses.INCOMPLETE
LOSSES |= {"Labels of two mentions, which become labels of their whole entities": _widened}
LOSSES |= {
    "Labels with fields other than their evidence, which are left out": lambda document: sum(
        bool((one.extra or {}).keys() - {"evidence"}) for one in document.labels
    )
}


class _Mention(Struct, gc=False):
    sent_id: int
    pos: tuple[int, int]
    type: str = ""
    entity: str = ""  # our addition


class _Label(Struct, gc=False):
    h: int
    t: int
    r: str
    evidence: list[int] = []


class _LabelColumns(Struct, gc=False):
    """As Hugging Face has them."""

    head: list[int]
    tail: list[int]
    relation_id: list[str]
    evidence: list[list[int]]


class _Document(Struct, gc=False):
    sents: list[list[str]]
    vertexSet: list[list[_Mention]]
    labels: list[_Label] | None = None


def recognise(source: Source) -> bool:
    return bool({"vertexSet", "sents"} & json_records.first_keys(source))


def read(source: Source) -> Iterator[Document | Relation | BadRow | Note | Count]:
    used: dict[str, None] = {}
    for item in json_records.each(source, _document):
        if isinstance(item, Document):
            used |= dict.fromkeys(label.relation for label in item.labels)
        yield item
    yield from property_names.described(source, used)


def _document(record: Record, line: int, place: str) -> Iterator[Document | Count]:
    if isinstance(record.get("labels"), dict):
        columns = convert(record["labels"], _LabelColumns)
        listed = zip(columns.head, columns.tail, columns.relation_id, columns.evidence, strict=False)
        record["labels"] = [dict(zip(_Label.__struct_fields__, one, strict=True)) for one in listed]
    found = convert(record, _Document)
    document, spans = tokens.of_sentences(found.sents, record.get("text"))
    firsts, members, mentions = [0, *accumulate(map(len, found.sents))], [], list[Mention]()
    for cluster in found.vertexSet:
        own = {}
        for one in cluster:
            (first, last), number = one.pos, one.sent_id
            if not (0 <= number < len(found.sents) and 0 <= first < last <= len(found.sents[number])):
                raise RowError(f"sentence {number} has no tokens {first} to {last} for a mention")
            covered = spans[firsts[number] + first : firsts[number] + last]
            own[number, first, last] = tokens.mention(document.text, covered, one.type, one.entity)
        members.append(range(len(mentions), len(mentions) + len(own)))
        mentions += own.values()
    labels = []
    for label in found.labels or ():
        if not all(0 <= end < len(members) and members[end] for end in (label.h, label.t)):
            raise RowError(f"{quote(label.r)} joins entities {label.h} and {label.t}, of {len(members)}")
        pair = clusters.nearest_pair(
            mentions, members[label.h], members[label.t], document.sentences or [], label.evidence
        )
        labels.append(
            Label(*pair, plain_relation(label.r), {"evidence": label.evidence} if label.evidence else None)
        )
    document.mentions, document.labels = tuple(clusters.linked(mentions, members)), tuple(labels)
    document.id, document.extra = id_or(record.get("title"), place), json_records.others(record, _FIELDS)
    document.complete = found.labels is not None and record.get("complete") is not False
    yield document
    yield Count(
        "Mentions that their entity lists twice, which were taken once",
        sum(map(len, found.vertexSet)) - len(mentions),
    )
    yield Count(clusters.PLACED, len(labels))


def write(documents: Iterable[Document], stream: BinaryIO, contents: Contents) -> None:
    json_records.write_array(map(_record, documents), stream)


def _record(document: Document) -> Record:
    spelled, entity = tokens.Spelled.of(document.text, document.tokens, document.mentions), entities(document)
    starts = np.searchsorted(spelled.spans[:, 0], [start for start, _ in sentences.of(document)]).tolist()
    inside = {token for first, last in spelled.mentions for token in range(first + 1, last)}
    edges = sorted({0, len(spelled.words), *starts} - inside)
    vertices: dict[Any, list[Record]] = {}
    for key, mention, (first, last) in zip(entity, document.mentions, spelled.mentions, strict=True):
        number = int(np.searchsorted(edges, first, side="right")) - 1
        vertices.setdefault(key, []).append(
            {
                "name": mention.name,
                "sent_id": number,
                "pos": [first - edges[number], last - edges[number]],
                "type": mention.type or losses.UNTYPED,
                **({"entity": mention.entity} if mention.entity else {}),
            }
        )
    place = {key: at for at, key in enumerate(vertices)}
    labels = {
        (place[entity[one.head]], place[entity[one.tail]], one.relation): (one.extra or {}).get(
            "evidence", []
        )
        for one in document.labels
        if one.relation != NA
    }
    return {
        "title": document.id,
        "sents": [spelled.words[first:last] for first, last in pairwise(edges)],
        "vertexSet": list(vertices.values()),
        "labels": [{"h": h, "t": t, "r": r, "evidence": evidence} for (h, t, r), evidence in labels.items()],
        **spelled.text_field,
        **({} if document.complete else {"complete": False}),
        **(json_records.others(document.extra or {}, _FIELDS) or {}),
    }


def companions(contents: Contents) -> dict[str, bytes]:
    return {"rel2id.json": contents.numbered("Na")}
