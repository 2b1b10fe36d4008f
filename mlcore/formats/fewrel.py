"""FewRel's JSON: for each relation, its sentences."""

import re
from collections.abc import Iterator

from msgspec import Struct

from mlcore.data import Relation, Row
from mlcore.errors import InputError
from mlcore.formats import json_records, locate, property_names, tokens
from mlcore.formats.json_records import Record, convert
from mlcore.formats.na import plain_relation
from mlcore.formats.report import BadRow, Count, Note, RowError, quote
from mlcore.formats.source import Source

_START = re.compile(r'\s*\{\s*"[^"]+"\s*:\s*\[\s*\{\s*"(tokens|h|t)"\s*:\s*\[')


class _Argument(Struct, array_like=True, gc=False):
    name: str
    id: str | int
    places: list[list[int]]


class _Row(Struct, gc=False):
    tokens: list[str]
    h: _Argument
    t: _Argument


def recognise(source: Source) -> bool:
    return bool(_START.match(json_records.start(source)))


def read(source: Source) -> Iterator[Row | Relation | BadRow | Note | Count]:
    relations = json_records.whole(source)
    for relation, records in relations.items():
        if not isinstance(records, list) or not relation.strip():
            raise InputError(f"{source.name}: expected a relation and its sentences under {quote(relation)}.")
        for place, record in enumerate(records, 1):
            try:
                yield from _row(record, plain_relation(relation))
            except RowError as error:
                yield BadRow(source.name, 1, f"sentence {place} of {quote(relation)}: {error}")
    yield from property_names.described(source, relations)


def _row(record: Record, relation: str) -> Iterator[Row | Count]:
    found = convert(record, _Row)
    text, spans = tokens.join(found.tokens)
    ends = []
    for one in (found.h, found.t):
        if not one.places or not all(
            place and 0 <= min(place) <= max(place) < len(spans) for place in one.places
        ):
            raise RowError(f"{quote(one.name)} stands at the tokens {quote(one.places)}, of {len(spans)}")
        own = (spans[min(place) : max(place) + 1] for place in one.places[:100])
        mentions = [tokens.mention(text, covered, entity=str(one.id) or one.name) for covered in own]
        ends.append({mention.span: mention for mention in mentions})
    heads, tails = map(list, ends)
    head, tail = locate.closest(heads, tails) or (heads[0], tails[0])
    kept = [span for span in spans if text[span[0] : span[1]].strip()]
    yield Row(
        text,
        ends[0][head],
        ends[1][tail],
        relation,
        "",
        kept,
        json_records.others(record, ("tokens", "h", "t")),
    )
    yield Count(
        "Entities with several mentions, of which the closest was taken", (len(heads) > 1) + (len(tails) > 1)
    )
