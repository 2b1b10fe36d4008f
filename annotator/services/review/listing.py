"""Labels as plain records, for the command line and the API."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from annotator.models import Project
from annotator.models.labels import label_id
from annotator.services.review import audits, bulk, facts, patterns
from annotator.services.review.cards import Deck
from annotator.services.review.queue import Filters
from annotator.services.review.review_file import LabelIds
from annotator.services.review.sentences import Sentence
from annotator.services.store import sentence_range, tables
from annotator.services.store.schema import Schema


def filters_of(project: Project, *, relation: str = "", like: str = "", **rest: Any) -> Filters:
    """From the names and ids that users see."""
    filters = Filters(relation=Schema.of(project).named(relation).pk if relation else None, **rest)
    if filters.audit:
        audits.find(project, filters.audit)
    return replace(filters, like=LabelIds(project, [like])[like]) if like else filters


def queue(project: Project, *, limit: int, offset: int = 0, **filters: Any) -> Iterator[dict[str, Any]]:
    """A limit of 0 lists all."""
    deck = Deck(project, filters_of(project, **filters))
    labels = (
        [label for _, label in deck.unanswered()] if deck.blind else chain.from_iterable(deck.queue.labels())
    )
    for ids in tables.batches(islice(labels, offset, offset + limit if limit else None)):
        yield from records(project, deck.sentences(ids))


def records(project: Project, sentences: Sequence[Sentence]) -> list[dict[str, Any]]:
    known = LabelIds(project, [found.row.id for found in sentences])
    return [
        {
            "id": label_id(found.pk, found.row.id if known.means(found.row.id, found.pk) else ""),
            "relation": found.relation.name,
            "p_wrong": _rounded(found.score.p_wrong),
            "attention": _rounded(found.score.attention),
            "reason": found.reason,
            "suggestion": found.suggestion.name if found.suggestion else None,
            "suggestion_reversed": bool(found.suggestion and found.score.reversed),
            "verdict": found.outcome or None,
            "split": found.split,
            "text": found.row.text,
            sentence_range.FIELD: found.distance,
            **{
                key: {"id": m.entity, "name": m.name, "pos": (m.start, m.end)}
                for key, m in (("h", found.row.head), ("t", found.row.tail))
            },
        }
        for found in sentences
    ]


def pattern_records(project: Project, *, relation: str = "", **page: Any) -> list[dict[str, Any]]:
    return [
        {
            "pattern": found.wording,
            "relation": found.relation.name,
            **{name: getattr(found, name) for name in ("size", "unreviewed", "confirmed", "rejected")},
            "p_wrong": _rounded(found.p_wrong),
            "examples": records(project, found.examples),
        }
        for found in patterns.largest(
            project, relation=filters_of(project, relation=relation).relation, **page
        )
    ]


def bulk_preview(project: Project, **filters: Any) -> dict[str, Any]:
    found = bulk.preview(project, filters_of(project, **filters))
    counts = {"labels": len(found.labels), "likely_wrong": found.likely_wrong}
    return {**counts, "digest": found.digest, "sample": records(project, found.sample)}


def fact_records(project: Project, **page: Any) -> list[dict[str, Any]]:
    return [
        {
            "head_id": fact.head.key,
            "head": str(fact.head),
            "relation": fact.relation.name,
            "tail_id": fact.tail.key,
            "tail": str(fact.tail),
            "confidence": _rounded(fact.confidence),
            "sentences": [found.row.text for found in fact.sentences],
        }
        for fact in facts.new(project, **page)[0]
    ]


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.7g}")
