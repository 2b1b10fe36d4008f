"""The queue as plain records, for the command line and the API."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from annotator.models import Entity, Label, Project
from annotator.models.labels import label_id
from annotator.services import tables
from annotator.services.cards import Deck
from annotator.services.queue import Filters
from annotator.services.review_file import LabelIds
from annotator.services.schema import Schema


def queue(
    project: Project, *, limit: int, offset: int = 0, relation: str = "", **filters: Any
) -> Iterator[dict[str, Any]]:
    """A limit of 0 lists all."""
    deck = Deck(
        project, Filters(relation=Schema.of(project).named(relation).pk if relation else None, **filters)
    )
    for ids in tables.batches(
        islice(chain.from_iterable(deck.queue.labels()), offset, offset + limit if limit else None)
    ):
        found = tables.values_among(
            Label.objects.all(), "pk", ids, "pk", "relation", "head_entity", "tail_entity"
        )
        claims = {pk: claim for pk, *claim in found}
        entities = {pk for claim in claims.values() for pk in claim[1:]}
        keys = dict(tables.values_among(Entity.objects.all(), "pk", entities, "pk", "key"))
        rows = deck.sentences(ids, [True] * len(ids))
        known = LabelIds(project, [row.id for row in rows])
        for row in rows:
            claimed, head, tail = claims[row.pk]
            yield {
                "id": label_id(row.pk, "" if known.is_ambiguous(row.id) else row.id),
                "relation": deck.schema.relations[claimed].name,
                "p_wrong": _rounded(row.score.p_wrong),
                "attention": _rounded(row.score.attention),
                "suggestion": row.suggestion.name if row.suggestion else None,
                "verdict": row.outcome or None,
                "split": row.split,
                "text": row.text,
                "h": {"id": keys[head], "name": row.text[slice(*row.head)], "pos": row.head},
                "t": {"id": keys[tail], "name": row.text[slice(*row.tail)], "pos": row.tail},
            }


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.7g}")
