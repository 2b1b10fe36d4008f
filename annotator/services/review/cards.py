"""What the review screen shows: a claim about a bag, and a page of its sentences."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from math import ceil
from typing import Any

import numpy as np
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Greatest, Least, Substr

from annotator.models import Comment, Entity, Label, Project, Relation
from annotator.models.labels import OPEN, SUPPLIED, sentence, within
from annotator.services.flags import scores
from annotator.services.people import leases
from annotator.services.review import sentences
from annotator.services.review.queue import Claim, Filters, Queue
from annotator.services.review.sentences import Sentence
from annotator.services.store import decisions
from annotator.services.store.prepared import prepared
from annotator.services.store.schema import Schema

PAGE = 10
CONTEXT = 600


@dataclass
class Card:
    # What the page knows it by, so as not to be dealt it twice.
    key: str
    head: Entity
    tail: Entity
    relation: Relation
    sentences: list[Sentence]
    size: int
    page: int
    # Those with labels that the filters ask for.
    pages_to_do: list[int]
    also_claimed: list[Relation]
    cursor: str = ""
    # It shows no opinion: neither the model's nor an earlier reviewer's.
    blind: bool = False

    @property
    def pages(self) -> int:
        return ceil(self.size / PAGE)

    @property
    def origins(self) -> list[str]:
        return [Label.Origin(origin).label for origin in dict.fromkeys(row.origin for row in self.sentences)]

    @property
    def crosses_sentences(self) -> bool:
        return any(row.distance for row in self.sentences)

    @property
    def has_attention(self) -> bool:
        return any(row.score.attention is not None for row in self.sentences)


_comments_on = prepared(lambda labels: Comment.objects.filter(label__in=labels).values_list("label"))
_entities = prepared(lambda ids: Entity.objects.filter(pk__in=ids))


@prepared
def _bag(project: Project, sentence_range: int | None, head: int, tail: int) -> Any:
    labels = Label.objects.visible(project).filter(within(sentence_range), head_entity=head, tail_entity=tail)
    return labels.order_by("pk").values_list("pk", "relation", "outcome")


def _ends(claim: Claim) -> tuple[Entity, Entity]:
    found = {entity.pk: entity for entity in _entities([claim.head, claim.tail])}
    return found[claim.head], found[claim.tail]


class Deck:
    def __init__(self, project: Project, filters: Filters, reviewer: str = "") -> None:
        """A `reviewer` who takes what comes is dealt no bag that someone else has."""
        self.project, self.filters = project, filters
        self.reviewer = reviewer if reviewer and filters.is_leased and leases.are_needed() else ""
        self.queue = Queue(project, filters)
        self.schema = Schema.of(project)
        self.blind = bool(filters.audit)

    @property
    def labels(self) -> QuerySet[Label]:
        return Label.objects.visible(self.project).filter(within(self.project.sentence_range))

    def sentences(self, ids: list[int], *, blind: bool = False) -> list[Sentence]:
        if not (blind or self.blind):
            return sentences.load(ids, self.schema, self.queue.scores)
        return [
            replace(row, outcome="", author="", target=None)
            for row in sentences.load(ids, self.schema, scores.EMPTY)
        ]

    def unanswered(self, after: int = 0) -> list[tuple[int, int]]:
        """The audit's open items, each with its label."""
        audit = self.project.audits.filter(pk=self.filters.audit or 0).first()
        answered = decisions.answers(audit) if audit else {}
        items = audit.items.filter(pk__gt=after).values_list("pk", "label") if audit else []
        return [(item, label) for item, label in items if label not in answered]

    def deal(self, cursor: str, count: int, skip: Collection[str] = ()) -> list[Card]:
        """The next cards after a cursor, but for those with a key in `skip`.

        New flags or data make a new order, which starts from its top.
        """
        version, _, place = cursor.partition(":")
        start = int(place[:18]) if version in (self.queue.version, "audit") and place.isdecimal() else 0
        if self.blind:
            return list(islice(self._audit_cards(start), count))
        dealt = list(islice(self._second_opinions(cursor, skip), count))
        dealt += self._cards(start, count - len(dealt), skip)
        rows = {row.pk: row for card in dealt if not card.blind for row in card.sentences}
        for (pk,) in _comments_on(set(rows)):
            rows[pk].comments += 1
        return dealt

    def _second_opinions(self, cursor: str, skip: Collection[str]) -> Iterator[Card]:
        """Of a shared bag, the labels that others have judged and this reviewer has not."""
        filters = self.filters
        if not (self.reviewer and filters.is_sampling):
            return
        for claim in leases.wanting_opinion(self.project, self.reviewer, filters.relation, anew=not skip):
            if (key := f"{key_of(claim)}/again") in skip:
                continue
            judged = self.labels.filter(
                head_entity=claim.head, tail_entity=claim.tail, relation=claim.relation
            ).exclude(outcome__in=OPEN)
            own = decisions.standing(self.project).filter(
                candidate=OuterRef("candidate"), change__author=self.reviewer
            )
            found = list(judged.exclude(Exists(own)).order_by("pk").values_list("pk", "split")[:PAGE])
            if not found and judged.exists():
                leases.pass_over(self.project, claim, self.reviewer)
            elif not found:
                leases.forget(claim)
            ids = [pk for pk, split in found if filters.split in ("", split)]
            if ids and leases.take(self.project, [claim], self.reviewer):
                rows = self.sentences(ids, blind=True)
                yield Card(
                    key, *_ends(claim), rows[0].relation, rows, len(rows), 1, [], [], cursor, blind=True
                )

    def _cards(self, start: int, count: int, skip: Collection[str]) -> list[Card]:
        taken = leases.taken(self.project, self.reviewer) if self.reviewer else ()
        every = chain(self.queue.claims(start), self._drawn_claims(start))
        upcoming, cards = (
            (one for one in every if one[0] not in taken and key_of(one[0]) not in skip),
            list[Card](),
        )
        while chosen := list(islice(upcoming, count - len(cards))):
            claims = {claim for claim, *_ in chosen}
            own = leases.take(self.project, claims, self.reviewer) if self.reviewer else claims
            for claim, label, after in chosen:
                if claim in own and (card := self.card(claim, around=label)) and card.key not in skip:
                    card.cursor = f"{self.queue.version}:{after}"
                    cards.append(card)
        return cards

    def _drawn_claims(self, start: int) -> Iterator[tuple[Claim, int, int]]:
        """Labels that people made are in no queue, but a bag that is asked for shows them."""
        head, tail, end = self.filters.head, self.filters.tail, len(self.queue.index.label)
        if head and tail and self.filters.status == "all":
            bag = self.labels.filter(head_entity=head, tail_entity=tail)
            supplied = bag.filter(SUPPLIED).values("relation")
            own = sorted(set(bag.exclude(relation__in=supplied).values_list("relation", flat=True)))
            for after, relation in enumerate(own, end + 1):
                if after > start and self.filters.relation in (None, relation):
                    yield Claim(head, tail, relation), 0, after

    def _audit_cards(self, after: int) -> Iterator[Card]:
        """One sentence each, since the rest of its bag would be a hint."""
        for item, label in self.unanswered(after):
            [found] = self.sentences([label])
            entities = Entity.objects.filter(project=self.project)
            head, tail = (entities.get(key=key) for key in found.row.pair)
            yield Card(
                f"label-{label}",
                head,
                tail,
                found.relation,
                [found],
                1,
                1,
                [],
                [],
                f"audit:{item}",
                blind=True,
            )

    def card(self, claim: Claim, page: int | None = None, *, around: int = 0) -> Card | None:
        """A page of it: the one given, or the first with a label that the filters ask for.

        Where the flags chose the label `around`, only its page is dealt, not the whole of a large bag.
        """
        in_bag = _bag(self.project, self.project.sentence_range, claim.head, claim.tail)
        labels = [row for row in in_bag if row[1] == claim.relation]
        if not labels or claim.relation not in self.schema.relations:
            return None
        attention = self.queue.scores.column("attention", np.array([row[0] for row in labels]))
        labels = [labels[at] for at in np.argsort(-attention, kind="stable")]
        ids = [row[0] for row in labels]
        wanted = self.queue.wanted(ids, [row[2] for row in labels])
        key, pages = key_of(claim), sorted({at // PAGE + 1 for at, asked in enumerate(wanted) if asked})
        if len(ids) > PAGE and around in ids and self.filters.is_sampling:
            page = ids.index(around) // PAGE + 1
            key, pages = f"{key}/{page}", []
        page = min(page or next(iter(pages), 1), ceil(len(ids) / PAGE))
        shown = slice((page - 1) * PAGE, page * PAGE)
        others = {row[1] for row in in_bag} - {claim.relation, self.schema.na.pk}
        return Card(
            key,
            *_ends(claim),
            self.schema.relations[claim.relation],
            [
                replace(row, wanted=asked)
                for row, asked in zip(self.sentences(ids[shown]), wanted[shown], strict=True)
            ],
            len(ids),
            page,
            pages,
            [relation for pk, relation in self.schema.relations.items() if pk in others],
        )


def key_of(claim: Claim) -> str:
    return "-".join(map(str, claim))


def context(project: Project, pk: int) -> Label | None:
    """The label, with the text `before` and `after` its sentence."""
    text = "document__text"
    return (
        Label.objects.filter(project=project, pk=pk)
        .annotate(
            before=Substr(text, Greatest(F("start") - CONTEXT, 0) + 1, Least(F("start"), CONTEXT)),
            after=Substr(text, F("end") + 1, CONTEXT),
            sentence=sentence(),
            source=F("document__corpus__name"),
        )
        .first()
    )
