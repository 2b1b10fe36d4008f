"""Prodigy's JSON Lines. Its token offsets vary between recipes, so the character offsets are read."""

from collections.abc import Iterator

from msgspec import Struct

from mlcore.data import Document
from mlcore.formats import json_records, standoff
from mlcore.formats.json_records import Record, convert
from mlcore.formats.report import BadRow, Count, RowError
from mlcore.formats.source import Source
from mlcore.formats.standoff import Draft, Marked

_FIELDS = ("id", "text", "spans", "tokens", "relations", "answer")


class _Span(Struct, gc=False):
    start: int
    end: int
    label: str | None = None
    text: str | None = None
    kb_id: str | None = None


class _Relation(Struct, gc=False):
    label: str | None = None
    head: int = -1
    child: int = -1
    head_span: _Span | None = None
    child_span: _Span | None = None


class _Task(Struct, gc=False):
    text: str
    spans: list[_Span] | None = None
    tokens: list[_Span] = []
    relations: list[_Relation] | None = None
    answer: str = ""


def recognise(source: Source) -> bool:
    keys = json_records.first_keys(source)
    return "text" in keys and bool(
        keys & {"head_span", "_input_hash", "_task_hash"} or {"spans", "start"} <= keys
    )


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    return standoff.read(source, _draft)


def _draft(record: Record, place: str) -> Draft | Count:
    task = convert(record, _Task)
    if task.answer not in ("", "accept"):
        return Count("Tasks that were rejected or ignored, which were skipped")
    complete = bool(task.answer) and task.relations is not None
    name, extra = standoff.id_or(record.get("id"), place), json_records.others(record, _FIELDS)
    draft = Draft(Document(task.text, name, complete=complete, extra=extra))

    def key_of(span: _Span | None, token: int = -1) -> tuple[int, int]:
        if span is None and not 0 <= token < len(task.tokens):
            raise RowError(f"a relation names token {token}, of {len(task.tokens)}")
        span = span or task.tokens[token]
        key = span.start, span.end
        draft.marked.setdefault(key, Marked(key, span.label or "", span.text, span.kb_id or ""))
        return key

    for span in task.spans or ():
        key_of(span)
    draft.counts.append(
        Count("Further types of a mention, which were left out", len(task.spans or ()) - len(draft.marked))
    )
    draft.links = [
        (key_of(one.head_span, one.head), key_of(one.child_span, one.child), one.label or "")
        for one in task.relations or ()
    ]
    return draft
