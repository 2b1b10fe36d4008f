"""Label Studio's JSON: tasks with their annotations."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any, BinaryIO

from msgspec import Struct

from mlcore.data import NA, Document
from mlcore.formats import json_records, losses, standoff
from mlcore.formats.json_records import Record, convert
from mlcore.formats.report import BadRow, Count, RowError, WrongKind, quote
from mlcore.formats.source import Source
from mlcore.formats.standoff import Draft, Marked
from mlcore.formats.writing import Contents

LOSSES = losses.GAPS | losses.TYPES | losses.NA_LABELS | losses.LABEL_FIELDS
_ID = "document"  # Our own exports have it.
_ADDRESS = re.compile(r"(https?://|s3://|gs://|azure-blob://|/data/)\S+")
_ENTITY_ID = re.compile(r"https?://\S+|([A-Za-z]+[:_]|[A-Z]+)[A-Z]?\d+")


class _Span(Struct, gc=False):
    start: int
    end: int
    text: str | None = None
    labels: list[str] = []


class _Meta(Struct, gc=False):
    text: list[str] = []


class _Result(Struct, gc=False):
    type: str = ""
    id: str | int | None = None
    value: dict[str, Any] = {}
    to_name: str = ""
    meta: _Meta | None = None
    from_id: str | int = ""
    to_id: str | int = ""
    direction: str = "right"
    labels: list[str] | None = None


class _Annotation(Struct, gc=False):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool | None = False
    updated_at: str | None = ""


class _Task(Struct, gc=False):
    data: dict[str, Any]
    id: str | int | None = None
    annotations: list[_Annotation] = []
    completions: list[_Annotation] = []
    predictions: list[_Annotation | int] = []
    meta: Any = None


def recognise(source: Source) -> bool:
    keys = json_records.first_keys(source)
    is_task = "result" in keys or ("data" in keys and keys & {"predictions", "total_annotations"})
    return bool(is_task and keys & {"annotations", "completions", "predictions"}) or _is_minimal(keys)


def _is_minimal(keys: frozenset[str]) -> bool:
    return {"annotator", "annotation_id"} <= keys


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    if _is_minimal(json_records.first_keys(source)):
        raise WrongKind(f"{source.name}: Label Studio's JSON-MIN leaves out the relations. Export as JSON.")
    return standoff.read(source, _draft)


def _draft(record: Record, place: str) -> Draft:
    task = convert(record, _Task)
    done = [one for one in task.annotations + task.completions if not one.was_cancelled]
    offered = done or [one for one in task.predictions if isinstance(one, _Annotation)]
    chosen = max(offered[::-1], key=lambda one: (bool(one.ground_truth), one.updated_at or ""), default=None)
    results = chosen.result if chosen else []
    texts = {key: value for key, value in task.data.items() if isinstance(value, str)}
    if not texts:
        raise RowError("the task's `data` has no text")
    named = [*(one.to_name for one in results), "text", max(texts, key=lambda key: len(texts[key]))]
    quoted = [one.value.get("text") for one in results if one.type == "labels"]
    quoted_words = [words for words in quoted if isinstance(words, str)]
    field = max(
        (key for key in (*named, *texts) if key in texts),
        key=lambda key: sum(words in texts[key] for words in quoted_words),
    )
    if _ADDRESS.fullmatch(texts[field]):
        raise RowError(f"the task has the address {quote(texts[field])}, but not its text")
    extra = json_records.others(task.data | ({"meta": task.meta} if task.meta else {}), (field, _ID))
    name = standoff.id_or(task.data.get(_ID, task.id), place)
    draft = Draft(Document(texts[field], name, complete=bool(done), extra=extra))
    draft.counts += [
        Count(
            "Further annotations of a task, left out for its ground truth or its newest",
            max(0, len(done) - 1),
        ),
        Count("Tasks with predictions only, which are not complete", bool(results and not done)),
    ]
    for at, one in enumerate(results):
        if one.type == "relation":
            ways = {"left": [-1], "bi": [1, -1]}.get(one.direction, [1])
            ends = [(str(one.from_id), str(one.to_id))[::way] for way in ways]
            draft.links += [(head, tail, relation) for head, tail in ends for relation in one.labels or [""]]
        elif one.type == "labels" and (key := at if one.id is None else str(one.id)) not in draft.marked:
            span, remarks = convert(one.value, _Span), one.meta.text if one.meta else []
            entity = [remark for remark in remarks[:1] if _ID in task.data or _ENTITY_ID.fullmatch(remark)]
            draft.counts.append(Count("Remarks on mentions, which were left out", len(remarks) - len(entity)))
            # It stores a line break within a span's words as a backslash and an n.
            words = span.text and (span.text if span.text in texts[field] else span.text.replace("\\n", "\n"))
            draft.marked[key] = Marked(
                (span.start, span.end), "".join(span.labels[:1]), words, "".join(entity)
            )
            draft.counts.append(
                Count("Further types of a mention, which were left out", len(span.labels[1:]))
            )
        else:
            draft.document.complete &= (
                "start" not in one.value or one.type == "textarea" or str(one.id) in draft.marked
            )
            draft.counts.append(Count(f"Results of the type “{one.type[:40]}”, which were left out"))
    return draft


def write(documents: Iterable[Document], stream: BinaryIO, contents: Contents) -> None:
    json_records.write_array(map(_record, documents), stream)


def _record(document: Document) -> Record:
    """What is not complete arrives as predictions, for someone to finish."""
    spans = [
        {
            "id": f"m{at}",
            "type": "labels",
            "from_name": "label",
            "to_name": "text",
            "value": {
                "start": one.start,
                "end": one.end,
                "text": document.text[one.start : one.end],
                "labels": [one.type or losses.UNTYPED],
            },
            **({"meta": {"text": [one.entity]}} if one.entity else {}),
        }
        for at, one in enumerate(document.mentions)
    ]
    # It keeps one relation for each pair of spans, with any number of labels.
    relations: dict[tuple[int, int], list[str]] = {}
    for label in document.labels:
        if label.relation != NA:
            relations.setdefault((label.head, label.tail), []).append(label.relation)
    arcs = [
        {
            "type": "relation",
            "from_id": f"m{head}",
            "to_id": f"m{tail}",
            "direction": "right",
            "labels": names,
        }
        for (head, tail), names in relations.items()
    ]
    return {
        "data": {**(document.extra or {}), "text": document.text, _ID: document.id},
        "annotations" if document.complete else "predictions": [{"result": [*spans, *arcs]}],
    }


def companions(contents: Contents) -> dict[str, bytes]:
    """The labelling interface that the tasks need."""
    relations = "".join(f'    <Relation value="{escape(one.name)}"/>\n' for one in contents.relations)
    types = "".join(f'    <Label value="{escape(name)}"/>\n' for name in contents.types)
    interface = (
        f"<View>\n  <Relations>\n{relations}  </Relations>\n"
        f'  <Labels name="label" toName="text">\n{types}  </Labels>\n'
        '  <Text name="text" value="$text"/>\n</View>\n'
    )
    return {"config.xml": interface.encode()}
