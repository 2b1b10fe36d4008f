"""Lists of documents, entities, triples and bags, a page at a time at any depth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Case, Count, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Left

from annotator.models import Document, Entity, Label, Predicate, Project, Triple
from annotator.models.labels import UNREVIEWED, within
from annotator.services import search
from annotator.services.schema import Schema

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
    labels = _label_count(project, head_entity=OuterRef("pk")) + _label_count(
        project, tail_entity=OuterRef("pk")
    )
    return page_of(
        _found(Entity.objects, project, words, after, search.entities).annotate(labels=labels), after
    )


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
    if entity:
        chosen = labels.filter(Q(head_entity=entity) | Q(tail_entity=entity))
    elif words:
        chosen = labels.filter(
            search.naming(project, words, "head_entity", "tail_entity"), head_entity__project=project
        )
    else:  # Through the entities, which belong to one project, the database walks the bags in order.
        chosen = labels.filter(head_entity__project=project)
    last_head, last_tail = _numbers(after, 2)
    later = chosen.filter(
        Q(head_entity__gt=last_head) | Q(tail_entity__gt=last_tail), head_entity__gte=last_head
    )
    ends = ("head_entity_id", "tail_entity_id")
    pairs = list(later.values_list(*ends).order_by(*ends).distinct()[: PAGE + 1])
    shown = pairs[:PAGE]
    names, schema = Entity.objects.in_bulk({pk for pair in shown for pk in pair}), Schema.of(project)
    relations: dict[tuple[int, int], Counter[Any]] = defaultdict(Counter)
    reviewed: Counter[tuple[int, int]] = Counter()
    nearby = labels.filter(
        head_entity__in={head for head, _ in shown}, tail_entity__in={tail for _, tail in shown}
    )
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
