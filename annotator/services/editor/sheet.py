"""A stretch of a document as the editor shows it: the text, people's work, and a model's suggestions."""

from bisect import bisect_right
from itertools import islice
from typing import Any

from annotator.models import Amendment, Document, Entity, Label, Project
from annotator.models.labels import STANDING
from annotator.services.editor import readings
from annotator.services.flags import scores
from annotator.services.project import search
from annotator.services.store import mentions, sentence_range
from annotator.services.store.mentions import State
from annotator.services.store.schema import KEYS, Schema
from mlcore.data import Span

STRETCH = 60_000
OVERLAP = 3_000
ENTITIES = 12


def stretch_at(document: Document, offset: int) -> tuple[int, int | None, int | None]:
    """Where the stretch starts that shows this offset with some text after it, and its neighbours if any."""
    step = STRETCH - OVERLAP
    start = min(offset, max(0, document.length - OVERLAP - 1)) // step * step
    return start, start - step if start else None, start + step if start + STRETCH < document.length else None


def of(project: Project, document: Document, start: int = 0) -> dict[str, Any]:
    """Offsets count code points from the start of the document."""
    schema, end = Schema.of(project), min(start + STRETCH, document.length)
    every = mentions.of_documents(project, [document.pk])[document.pk]
    states = {state.mention: state for state in every if start <= state.start and state.end <= end}
    found, since = readings.of(document)
    settled, moved = _decided(document, every, since)
    own = _mentions(list(states.values()), set(found.doubted_mentions) - settled)
    labels = _labels(project, document, states, schema, found, since)
    suggested = [
        {"span": span, "type": one.type, "score": one.score}
        for one in found.mentions
        if (span := one.span) not in settled and start <= one.start and one.end <= end
        if span not in own or own[span]["type"] != one.type
    ]
    spans = {*own, *(one["span"] for one in suggested)}
    judged = _judged(project, document, every, schema)
    proposals = [
        (*_as_now(schema, moved.get(head, head), moved.get(tail, tail), relation), score)
        for head, tail, relation, score in found.labels
    ]
    starts = [first for first, _ in sentence_range.sentences_near(document, start, end, list(own))]

    def in_range(*ends: Span) -> bool:
        earlier, later = sorted(ends)
        apart = bisect_right(starts, later[0]) - bisect_right(starts, earlier[1] - 1)
        return project.sentence_range is None or apart <= project.sentence_range

    types = [*project.mention_types, *(one["type"] for one in (*own.values(), *suggested))]
    return {
        "id": document.pk,
        "position": project.position,
        "name": str(document),
        "complete": document.complete,
        "start": start,
        "length": document.length,
        "text": document.text[start:end],
        "mentions": sorted(own.values(), key=lambda one: one["span"]),
        "labels": labels,
        "suggested_mentions": suggested,
        "suggested_labels": [
            {"head": head, "tail": tail, "relation": schema.relations[relation].name, "score": score}
            for head, tail, relation, score in proposals
            if head in spans and tail in spans and head != tail and (head, tail, relation) not in judged
            if in_range(head, tail)
        ],
        "sentence_starts": [first for first in starts if start < first < end],
        "sentence_range": project.sentence_range,
        "types": list(dict.fromkeys(filter(None, types))),
        "relations": _relations(schema),
    }


def _decided(document: Document, states: list[State], since: int) -> tuple[set[Span], dict[Span, Span]]:
    """The spans that are not suggested again, and where those that a mention has left lead to now."""
    standing = {state.mention: state.span for state in states if not state.deleted}
    settled, moved, taken = set(), {}, set(standing.values())
    fields = ("mention", "change__position", "start", "end", "mention__start", "mention__end")
    for mention, position, *edges in (
        Amendment.objects.filter(document=document).standing().values_list(*fields)
    ):
        for span in ((edges[0], edges[1]), (edges[2], edges[3])):
            if position > since or span not in taken:
                settled.add(span)
            if mention in standing and span not in taken:
                moved[span] = standing[mention]
    return settled, moved


def _mentions(states: list[State], doubted: set[Span]) -> dict[Span, dict[str, Any]]:
    names = Entity.objects.filter(pk__in={state.entity for state in states if state.entity}).in_bulk()
    merged: dict[Span, dict[str, Any]] = {}
    for state in states:
        if not state.deleted:
            one = merged.setdefault(
                state.span, {"span": state.span, "type": "", "entity": None, "doubted": state.span in doubted}
            )
            one["type"] = one["type"] or state.type
            if state.gaps:
                one["parts"] = state.value("").parts
            if state.entity and not one["entity"]:
                one["entity"] = {"id": state.key, "name": str(names[state.entity])}
    return merged


def _labels(
    project: Project,
    document: Document,
    states: dict[int, State],
    schema: Schema,
    found: readings.Found,
    since: int,
) -> list[dict[str, Any]]:
    rows = Label.objects.visible(project).filter(document=document).exclude(relation=schema.na).order_by("pk")
    stored = list(
        rows.values_list("pk", "head", "tail", "relation", "origin", "outcome", "verdict__change__position")
    )
    flags = scores.load(project.flag_sets.first()).of([row[0] for row in stored])
    doubted = {_as_now(schema, *claim) for claim in found.doubted_labels}
    labels: dict[tuple[Span, Span, int], dict[str, Any]] = {}
    for (_, head, tail, relation, origin, outcome, decided), flag in zip(stored, flags, strict=True):
        ends = [states[pk].span for pk in (head, tail) if pk in states and not states[pk].deleted]
        # What a person drew and took away again is of no interest.
        if len(ends) < 2 or (origin == Label.Origin.HUMAN and outcome not in STANDING):
            continue
        claim = ends[0], ends[1], relation
        if claim not in labels or outcome in STANDING:
            labels[claim] = {
                "head": ends[0],
                "tail": ends[1],
                "relation": schema.relations[relation].name,
                "origin": origin,
                "verdict": outcome or None,
                "doubted": (claim in doubted and (decided or 0) <= since)
                or (not outcome and (flag.p_wrong or 0) > scores.LIKELY_WRONG),
            }
    return list(labels.values())


def _judged(
    project: Project, document: Document, states: list[State], schema: Schema
) -> set[tuple[Span, Span, int]]:
    """The claims that have a label, standing or not, or a confirmed NA against them."""
    spans = {state.mention: state.span for state in states}
    fields = ("head", "head__start", "head__end", "tail", "tail__start", "tail__end", "relation", "outcome")
    claims = set()
    for row in Label.objects.visible(project).filter(document=document).values_list(*fields):
        head, tail, (relation, outcome) = spans.get(row[0], row[1:3]), spans.get(row[3], row[4:6]), row[6:]
        for pk in schema.relations if relation == schema.na.pk and outcome == "right" else [relation]:
            claims |= (
                {(head, tail, pk), (tail, head, pk)} if schema.relations[pk].symmetric else {(head, tail, pk)}
            )
    return claims


def _as_now(schema: Schema, head: Span, tail: Span, relation: int) -> tuple[Span, Span, int]:
    inverted, successor = schema.follow(0, relation)
    return (tail, head, successor) if inverted else (head, tail, successor)


def _relations(schema: Schema) -> list[dict[str, Any]]:
    """Those without a key of their own get the free digits, the oldest first."""
    relations = sorted(schema.positive, key=lambda relation: relation.pk)
    free = iter(key for key in f"1{KEYS}" if all(key != relation.key for relation in relations))
    fields = ("name", "guideline", "head_types", "tail_types", "symmetric")
    return [
        {"key": one.key or next(free, ""), **{name: getattr(one, name) for name in fields}}
        for one in relations
    ]


def entities(project: Project, words: str) -> list[dict[str, str]]:
    """For the type-ahead: those with this very name first, then those of the knowledge base."""
    exact, others = (
        list(islice(search.entities(project, sought), 20 * ENTITIES))
        for sought in (f"\n{words}\n", words or "\n")
    )
    found = sorted(
        Entity.objects.filter(pk__in=exact + others),
        key=lambda one: (one.pk not in exact and one.key != words, not one.in_kb, one.pk),
    )
    return [{"id": one.key, "name": str(one), "type": one.type} for one in found[:ENTITIES]]
