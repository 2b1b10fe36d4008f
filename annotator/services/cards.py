"""What the review screen shows: a claim about a bag, and a page of its sentences."""

from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
from django.db.models import F
from django.db.models.functions import Greatest, Least, Substr

from annotator.models import Entity, Label, Project, Relation
from annotator.models.labels import UNREVIEWED, label_id, sentence
from annotator.services import tables
from annotator.services.queue import Claim, Filters, Queue
from annotator.services.schema import Schema, claim_wording
from annotator.services.scores import LIKELY_WRONG, Score
from mlcore.data import Span

PAGE = 10
CONTEXT = 600
FIELDS = (
    "pk",
    "row_id",
    "sentence",
    "start",
    "head__start",
    "head__end",
    "tail__start",
    "tail__end",
    "origin",
    "split",
)


@dataclass
class Sentence:
    pk: int
    id: str
    text: str
    head: Span
    tail: Span
    origin: str
    split: str
    score: Score
    suggestion: Relation | None
    outcome: str
    author: str
    target: Relation | None
    wanted: bool

    @property
    def reviewed(self) -> bool:
        return self.outcome not in UNREVIEWED

    @property
    def likely_wrong(self) -> bool:
        return (self.score.p_wrong or 0) > LIKELY_WRONG


@dataclass
class Card:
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

    @property
    def wording(self) -> str:
        return claim_wording(self.relation).rstrip(".。")

    @property
    def pages(self) -> int:
        return ceil(self.size / PAGE)

    @property
    def origins(self) -> list[str]:
        return [Label.Origin(origin).label for origin in dict.fromkeys(row.origin for row in self.sentences)]

    @property
    def has_attention(self) -> bool:
        return any(row.score.attention is not None for row in self.sentences)


class Deck:
    def __init__(self, project: Project, filters: Filters) -> None:
        self.project = project
        self.queue = Queue(project, filters)
        self.schema = Schema.of(project)

    def deal(self, cursor: str, count: int) -> list[Card]:
        """The next cards after a cursor. New flags or data make a new order, which starts from its top."""
        version, _, place = cursor.partition(":")
        start = int(place) if version == self.queue.version and place.isdecimal() else 0
        cards = []
        for claim, after in islice(self.queue.claims(start), count):
            if card := self.card(claim):
                card.cursor = f"{self.queue.version}:{after}"
                cards.append(card)
        return cards

    def card(self, claim: Claim, page: int | None = None) -> Card | None:
        """Without a page, the first that has a label which the filters ask for."""
        bag = Label.objects.visible(self.project).filter(head_entity=claim.head, tail_entity=claim.tail)
        in_bag = list(bag.order_by("pk").values_list("pk", "relation", "outcome"))
        labels = [row for row in in_bag if row[1] == claim.relation]
        if not labels or claim.relation not in self.schema.relations:
            return None
        attention = self.queue.scores.column("attention", np.array([row[0] for row in labels]))
        ids, _, outcomes = map(
            list, zip(*(labels[at] for at in np.argsort(-attention, kind="stable")), strict=True)
        )
        wanted = self.queue.wanted(ids, outcomes)
        pages = sorted({at // PAGE + 1 for at, asked in enumerate(wanted) if asked})
        page = min(page or next(iter(pages), 1), ceil(len(ids) / PAGE))
        shown = slice((page - 1) * PAGE, page * PAGE)
        entities = Entity.objects.in_bulk([claim.head, claim.tail])
        others = {row[1] for row in in_bag} - {claim.relation, self.schema.na.pk}
        return Card(
            entities[claim.head],
            entities[claim.tail],
            self.schema.relations[claim.relation],
            self.sentences(ids[shown], wanted[shown]),
            len(ids),
            page,
            pages,
            [relation for pk, relation in self.schema.relations.items() if pk in others],
        )

    def sentences(self, ids: list[int], wanted: list[bool]) -> list[Sentence]:
        fields = (*FIELDS, "outcome", "verdict__change__author", "verdict__target")
        rows = {
            row[0]: row
            for row in tables.values_among(Label.objects.annotate(sentence=sentence()), "pk", ids, *fields)
        }
        return [
            self._sentence(rows[pk], score, asked)
            for pk, score, asked in zip(ids, self.queue.scores.of(ids), wanted, strict=True)
        ]

    def _sentence(self, row: Any, score: Score, wanted: bool) -> Sentence:
        (
            pk,
            row_id,
            text,
            start,
            head_start,
            head_end,
            tail_start,
            tail_end,
            origin,
            split,
            outcome,
            author,
            target,
        ) = row
        return Sentence(
            pk,
            label_id(pk, row_id),
            text,
            (head_start - start, head_end - start),
            (tail_start - start, tail_end - start),
            origin,
            split,
            score,
            self.schema.relations.get(score.suggestion or 0),
            outcome,
            author or "",
            self.schema.relations.get(self.schema.follow(0, target)[1]) if target else None,
            wanted,
        )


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
