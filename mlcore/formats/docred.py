"""DocRED's JSON: documents whose relations hold between entities, each a cluster of mentions."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

from msgspec import Struct

from mlcore.data import Document, Label, Mention, Relation
from mlcore.formats import clusters, json_array, property_names, tokens
from mlcore.formats.json_lines import Record, convert
from mlcore.formats.report import BadRow, Count, Note, RowError, quote
from mlcore.formats.source import Source

_START = re.compile(r'\s*\[\s*\{.*?"vertexSet"\s*:', re.DOTALL)
_FIELDS = ("title", "sents", "vertexSet", "labels")


class _Mention(Struct, gc=False):
    sent_id: int
    pos: tuple[int, int]
    type: str = ""


class _Label(Struct, gc=False):
    h: int
    t: int
    r: str
    evidence: list[int] = []


class _Document(Struct, gc=False):
    sents: list[list[str]]
    vertexSet: list[list[_Mention]]
    title: str | int = ""
    labels: list[_Label] | None = None


def recognise(source: Source) -> bool:
    return bool(_START.match(json_array.start(source)))


def read(source: Source) -> Iterator[Document | Relation | BadRow | Note | Count]:
    used: dict[str, None] = {}
    for place, line, record in json_array.records(source):
        try:
            if isinstance(record, RowError):
                raise record
            document = _document(record, f"{source.name}:{place}")
        except RowError as error:
            yield BadRow(source.name, line, f"document {place}: {error}")
            continue
        used |= dict.fromkeys(label.relation for label in document.labels)
        repeated = sum(map(len, record["vertexSet"])) - len(document.mentions)
        yield document
        yield Count("Mentions that their entity lists twice, which were taken once", repeated)
        yield Count("Relations between entities, each put on its nearest two mentions", len(document.labels))
    yield from property_names.described(source, used)


def _document(record: Record, place: str) -> Document:
    found = convert(record, _Document)
    text, spans = tokens.join(list(chain.from_iterable(found.sents)))
    if not text.strip() or not all(found.sents):
        raise RowError("a sentence has no tokens")
    firsts = [0, *accumulate(map(len, found.sents))]
    sentences = [(spans[first][0], spans[last - 1][1]) for first, last in pairwise(firsts)]
    mentions: list[Mention] = []
    members = []
    for cluster in found.vertexSet:
        own: dict[tuple[int, int], Mention] = {}
        for one in cluster:
            (first, last), number = one.pos, one.sent_id
            if not (0 <= number < len(sentences) and 0 <= first < last <= len(found.sents[number])):
                raise RowError(f"sentence {number} has no tokens {first} to {last} for a mention")
            start, end = spans[firsts[number] + first][0], spans[firsts[number] + last - 1][1]
            if start == end:
                raise RowError(f"the mention at token {first} of sentence {number} has no text")
            own.setdefault((start, end), Mention(start, end, name=text[start:end], type=one.type))
        members.append(range(len(mentions), len(mentions) + len(own)))
        mentions += own.values()
    labels = []
    for label in found.labels or ():
        if not all(0 <= end < len(members) and members[end] for end in (label.h, label.t)):
            raise RowError(f"{quote(label.r)} joins entities {label.h} and {label.t}, of {len(members)}")
        pair = clusters.nearest_pair(mentions, members[label.h], members[label.t], sentences, label.evidence)
        labels.append(Label(*pair, label.r, {"evidence": label.evidence} if label.evidence else None))
    return Document(
        text,
        str(found.title) or place,
        tuple(clusters.linked(mentions, members)),
        tuple(labels),
        complete=found.labels is not None,
        tokens=[span for span in spans if span[0] < span[1]],
        extra={key: value for key, value in record.items() if key not in _FIELDS} or None,
        sentences=sentences,
    )
