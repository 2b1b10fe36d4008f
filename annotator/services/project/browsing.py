"""Lists of documents, entities, triples and bags, a page at a time at any depth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Case, Count, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Left

from annotator.models import Document, Entity, Label, Predicate, Project, Triple
from annotator.models.labels import UNREVIEWED, in_bags, judged, within
from annotator.services.project import search
from annotator.services.store import catalogue
from annotator.services.store.schema import Schema

PAGE = 50
EXCERPT = 240


class Page(NamedTuple):
    items: list[Any]
    # Where the next page starts; empty on the last.
    after: str = ""


def page_of(rows: QuerySet[Any], after: str) -> Page:
    items = list(rows.filter(pk__gt=_numbers(after, 1)[0]).order_by("pk")[: PAGE + 1])
    return Page(items[:PAGE], str(items[PAGE - 1].pk) if len(items) > PAGE else "")


def _numbers(cursor: str, count: int) -> list[int]:
    parts = cursor.split("-")
    valid = len(parts) == count and all(part.isdecimal() and len(part) < 19 for part in parts)
    return list(map(int, parts)) if valid else [0] * count


def _label_count(project: Project, **match: Any) -> Coalesce:
    labels = Label.objects.visible(project).filter(within(project.sentence_range), **match)
    return Coalesce(Subquery(labels.values("project").annotate(n=Count("pk")).values("n")), 0)


def _found(every: Any, project: Project, words: str, after: str, find: Callable[..., Iterator[int]]) -> Any:
    if not words:
        return every.of(project)
    return every.visible(project).filter(
        pk__in=list(islice(find(project, words, *_numbers(after, 1)), PAGE + 1))
    )


def documents(project: Project, words: str, after: str) -> Page:
    rows = _found(Document.objects, project, words, after, search.documents)
    rows = rows.select_related("corpus").defer("text", "tokens")
    return page_of(
        rows.annotate(excerpt=Left("text", EXCERPT), labels=_label_count(project, document=OuterRef("pk"))),
        after,
    )


def entities(project: Project, words: str, after: str) -> Page:
    """The catalogue counts their labels, of which one entity may have tens of thousands."""
    page, known = (
        page_of(_found(Entity.objects, project, words, after, search.entities), after),
        catalogue.of(project),
    )
    drawn = judged(project, origin=Label.Origin.HUMAN).filter(within(project.sentence_range))
    counts = Counter(chain.from_iterable(drawn.values_list("head_entity", "tail_entity")))
    for ends in (known.head, known.tail):
        counts.update(ends[np.isin(ends, [entity.pk for entity in page.items])].tolist())
    for entity in page.items:
        entity.labels = counts[entity.pk]
    return page


def triples(
    project: Project, words: str, after: str, *, entity: Entity | None = None, unmatched: bool = False
) -> Page:
    rows: QuerySet[Any] = (
        Triple.objects.visible(project).filter(Q(head=entity) | Q(tail=entity))
        if entity
        else Triple.objects.of(project)
    )
    if words:
        predicates = Predicate.objects.filter(search.containing("name", words), project=project)
        named = Q(predicate__in=list(predicates.values_list("pk", flat=True)))
        rows = rows.filter(search.naming(project, words, "head", "tail") | named)
    head, tail, relation = OuterRef("head"), OuterRef("tail"), OuterRef("predicate__relation")
    sentences = Case(
        When(
            predicate__inverted=True,
            then=_label_count(project, head_entity=tail, tail_entity=head, relation=relation),
        ),
        default=_label_count(project, head_entity=head, tail_entity=tail, relation=relation),
    )
    rows = rows.select_related("head", "tail", "predicate__relation").annotate(sentences=sentences)
    return page_of(rows.filter(sentences=0) if unmatched else rows, after)


class Bag(NamedTuple):
    head: Entity
    tail: Entity
    relations: list[tuple[Any, int]]
    labels: int
    reviewed: int


def bags(project: Project, words: str, after: str, *, entity: Entity | None = None) -> Page:
    labels = Label.objects.visible(project).filter(within(project.sentence_range))
    last, ends = tuple(_numbers(after, 2)), ("head_entity_id", "tail_entity_id")
    if entity:
        chosen, supplied = labels.filter(Q(head_entity=entity) | Q(tail_entity=entity)), []
    else:
        chosen = judged(project, origin=Label.Origin.HUMAN).filter(within(project.sentence_range))
        chosen = (
            chosen.filter(search.naming(project, words, "head_entity", "tail_entity")) if words else chosen
        )
        supplied = search.bags(project, words, last, PAGE + 1)
    later = chosen.filter(Q(head_entity__gt=last[0]) | Q(head_entity=last[0], tail_entity__gt=last[1]))
    pairs = sorted({*supplied, *later.values_list(*ends).order_by(*ends).distinct()[: PAGE + 1]})
    shown = pairs[:PAGE]
    names, schema = Entity.objects.in_bulk({pk for pair in shown for pk in pair}), Schema.of(project)
    relations: dict[tuple[int, int], Counter[Any]] = defaultdict(Counter)
    reviewed: Counter[tuple[int, int]] = Counter()
    nearby = labels.filter(in_bags(shown))
    for head, tail, relation, outcome, count in nearby.values_list(
        "head_entity", "tail_entity", "relation", "outcome"
    ).annotate(Count("pk")):
        relations[head, tail][schema.relations[relation]] += count
        reviewed[head, tail] += 0 if outcome in UNREVIEWED else count
    items = [
        Bag(
            names[pair[0]],
            names[pair[1]],
            relations[pair].most_common(),
            relations[pair].total(),
            reviewed[pair],
        )
        for pair in shown
    ]
    return Page(items, "{}-{}".format(*shown[-1]) if len(pairs) > PAGE else "")
