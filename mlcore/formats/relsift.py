"""relsift's own lossless format: JSON Lines, a header first and an end mark last.

A record refers only to earlier ones, by their `ref`; the one exception is a relation's successor.
"""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from msgspec import Meta, Struct

from mlcore import data
from mlcore.data import Span, Split
from mlcore.errors import InputError
from mlcore.formats import open_lines
from mlcore.parses.tree import is_sound

VERSION = 1
Index = Annotated[int, Meta(ge=0)]


class Record(Struct, omit_defaults=True, tag_field="type"):
    pass


class Header(Record, tag="relsift"):
    version: int
    project: str
    snapshot: int
    alignment: dict[str, Any] = {}
    flagging: dict[str, Any] = {}
    mention_types: list[str] = []
    settings: dict[str, Any] = {}


class Relation(Record, tag="relation"):
    ref: int
    name: str
    wording: str = ""
    guideline: str = ""
    key: str = ""
    head_types: list[str] = []
    tail_types: list[str] = []
    symmetric: bool = False
    # Set for a relation that was merged or inverted. Verdicts from before still name it.
    successor: int | None = None
    successor_inverted: bool = False


class Predicate(Record, tag="predicate"):
    name: str
    relation: int
    inverted: bool = False
    used: bool = True


class Entity(Record, tag="entity"):
    id: str
    name: str = ""
    aliases: list[str] = []
    entity_type: str = ""
    in_kb: bool = False


class Triple(Record, tag="triple"):
    head: str
    predicate: str
    tail: str
    origin: Literal["imported", "accepted", "seed", "bootstrapped"] = "imported"


class Mention(Struct, omit_defaults=True):
    """As it was supplied or first drawn. It has a `ref` if it was amended."""

    start: Index
    end: Index
    entity: str | None = None
    name: str = ""
    type: str = ""
    aligned: bool = False
    removed: bool = False
    drawn: bool = False
    variant: Index = 0
    ref: int | None = None
    gaps: list[Span] = []


class Label(Struct, omit_defaults=True):
    """`head` and `tail` count the document's mentions. A removed label is there for its verdicts."""

    ref: int
    head: Index
    tail: Index
    relation: int
    sentence: Span
    origin: Literal["distant", "imported", "model", "human"]
    split: Split
    split_given: bool = False
    id: str = ""
    extra: dict[str, Any] | None = None
    removed: bool = False
    distance: Index = 0


class Document(Record, tag="document"):
    corpus: str
    text: str
    id: str = ""
    raw: bool = False
    tokens: list[Span] | None = None
    mentions: list[Mention] = []
    labels: list[Label] = []
    split: Split | None = None
    complete: bool = False
    extra: dict[str, Any] | None = None
    ref: int | None = None
    sentences: list[Span] = []
    removed: bool = False  # with its corpus; the history refers to it
    also_in: list[str] = []  # further corpora


class Parse(Record, tag="parse"):
    """An imported one. `key` stands for its text without the spaces, which its offsets leave out too."""

    key: Annotated[int, Meta(ge=0, le=2**63 - 1)]
    tree: data.Parse


class Audit(Record, tag="audit"):
    """Each item is a label, with its relation, its stratum and its suggestion when it was drawn."""

    ref: int
    kind: Literal["labels", "test"]
    at: datetime
    population: dict[str, dict[str, Index]]
    items: list[tuple[int, str, str, int | None]]


class Verdict(Struct, omit_defaults=True):
    label: int
    verdict: Literal["right", "wrong", "other", "reversed", "bad_mention", "unsure"]
    relation: int | None = None
    bulk: bool = False
    suggested: bool = False
    adjudicates: bool = False


class Amendment(Struct, omit_defaults=True):
    mention: int
    start: Index
    end: Index
    type: str = ""
    entity: str | None = None
    deleted: bool = False
    suggested: bool = False


class Completion(Struct):
    document: int
    complete: bool


class Decision(Record, tag="decision"):
    """Verdicts and edits that were given together, and are undone together."""

    token: UUID
    author: str
    at: datetime
    verdicts: list[Verdict]
    audit: int | None = None
    amendments: list[Amendment] = []
    completions: list[Completion] = []


class Undo(Record, tag="undo"):
    token: UUID
    author: str
    at: datetime


class Comment(Record, tag="comment"):
    label: int
    author: str
    text: str
    at: datetime


class End(Record, tag="end"):
    pass


_decode = msgspec.json.Decoder(
    Header
    | Relation
    | Predicate
    | Entity
    | Triple
    | Document
    | Parse
    | Audit
    | Decision
    | Undo
    | Comment
    | End
).decode


def read(path: Path) -> Iterator[tuple[int, Record]]:
    """Each record with its line. Unlike other formats, one bad line refuses the file."""
    record = None
    for number, line in open_lines(path):
        if not line.strip():
            continue
        first = record is None
        try:
            record = _decode(line)
            if first != isinstance(record, Header):
                raise ValueError("the header comes first, and only once")
            _check(record)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path.name}:{number}: {error}") from error
        yield number, record
    if not isinstance(record, End):
        raise InputError(f"{path.name}: the file is cut off: its end mark is missing")


def _check(record: Record) -> None:
    if isinstance(record, Header) and record.version > VERSION:
        raise ValueError(f"format version {record.version} needs a newer relsift")
    if isinstance(record, Parse) and not is_sound(record.tree):
        raise ValueError("the parse is not one tree")
    if not isinstance(record, Document):
        return
    spans = [(mention.start, mention.end) for mention in record.mentions]
    gaps = [(one.start + a, one.start + b) for one in record.mentions for a, b in one.gaps]
    passages = [label.sentence for label in record.labels]
    for start, end in (*spans, *gaps, *passages, *record.sentences, *(record.tokens or ())):
        if not 0 <= start <= end <= len(record.text):
            raise ValueError(f"the span {start}:{end} does not fit a text of {len(record.text)} characters")
    for label in record.labels:
        if max(label.head, label.tail) >= len(spans):
            raise ValueError(f"label {label.ref} names a mention that the document lacks")
        offsets = (*spans[label.head], *spans[label.tail])
        if min(offsets) < label.sentence[0] or max(offsets) > label.sentence[1]:
            raise ValueError(f"a mention of label {label.ref} lies outside its sentence")
