"""What the formats have in common that give mentions by character offsets, and relations between those."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from mlcore.data import NA, Document, Label, Mention, Span
from mlcore.formats import json_records, offsets
from mlcore.formats.json_records import Record
from mlcore.formats.na import plain_relation
from mlcore.formats.report import BadRow, Count, RowError, quote
from mlcore.formats.source import Source

UNNAMED = "related"
_RECORDS_AS_EVIDENCE = 500
_BLANK = "Mentions of nothing but space, which were left out"


class Marked(NamedTuple):
    """A mention as its file gives it."""

    span: Span
    type: str = ""
    words: str | None = None
    entity: str = ""
    name: str = ""  # the entity's


@dataclass
class Draft:
    """A document whose offsets are still the file's. Its `links` name two keys of `marked`."""

    document: Document
    marked: dict[Hashable, Marked] = field(default_factory=dict)
    links: list[tuple[Hashable, Hashable, str]] = field(default_factory=list)
    counts: list[Count] = field(default_factory=list)

    @property
    def claims(self) -> list[offsets.Claim]:
        return [([one.span], one.words) for one in self.marked.values()]

    def finish(self, counting: offsets.Counting) -> Iterator[Document | Count]:
        document, text = self.document, self.document.text
        if not text.strip():
            yield Count("Documents without text, which were skipped")
            return
        yield from self.counts
        if not (self.marked or self.links):
            yield document
            return
        convert, places, mentions = counting.of(text, self.claims), {}, list[Mention]()
        for key, one in self.marked.items():
            start, end = convert(one.span)
            if not 0 <= start < end <= len(text):
                raise RowError(
                    f"a mention runs from {start} to {end}, but the text has {len(text)} characters"
                )
            words = text[start:end]
            if one.words and offsets.squeezed(one.words) != offsets.squeezed(words):
                raise RowError(f"the mention {quote(one.words)} has offsets that point at {quote(words)}")
            if name := words.strip():
                places[key], start = len(mentions), start + words.index(name)
                mentions.append(Mention(start, start + len(name), one.entity, one.name or name, one.type))
            if name != words:
                yield Count("Mentions with space at an edge, which was cut off" if name else _BLANK)
        joined = [link for link in self.links if link[0] in places and link[1] in places]
        labels = [
            Label(places[head], places[tail], plain_relation(name) or UNNAMED) for head, tail, name in joined
        ]
        document.mentions, document.labels = tuple(mentions), tuple(labels)
        document.complete &= len(joined) == len(self.links)
        yield document
        yield Count(
            "Relations whose mention is not in the file, which were left out", len(self.links) - len(joined)
        )
        yield Count(
            f"Relations without a name, which were called “{UNNAMED}”",
            sum(not link[2].strip() for link in joined),
        )
        respelled = (name for *_, name in joined if plain_relation(name) == NA != name)
        yield from (Count(f"Relations {quote(name)}, which were read as {NA}") for name in respelled)


def read(
    source: Source, build: Callable[[Record, str], Draft | Count]
) -> Iterator[Document | BadRow | Count]:
    """`build` gets each JSON record, and an id for one that has none."""
    counting = offsets.Counting(source)
    for entry in islice(json_records.records(source), _RECORDS_AS_EVIDENCE):
        with suppress(RowError):
            if not isinstance(entry, BadRow) and isinstance(draft := build(entry[1], ""), Draft):
                counting.weigh(draft.document.text, draft.claims)

    def finished(record: Record, line: int, place: str) -> Iterator[Document | Count]:
        draft = build(record, place)
        yield from draft.finish(counting) if isinstance(draft, Draft) else [draft]

    yield from json_records.each(source, finished)
    yield from counting.counts()


def id_or(given: object, place: str) -> str:
    return place if given in (None, "") else str(given)
