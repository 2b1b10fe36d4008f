"""Facts that the sentences state and the knowledge base lacks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from annotator.models import Change, Entity, Label, Predicate, Project, Relation, Snapshot, Triple, Verdict
from annotator.models.labels import judged
from annotator.services.imports import coverage
from annotator.services.review import verdicts
from annotator.services.review.cards import Deck
from annotator.services.review.queue import Claim, Filters
from annotator.services.review.sentences import Sentence
from annotator.services.store import locks, tables
from mlcore.errors import InputError

Kind = Verdict.Kind
CONFIDENT = 0.7
SENTENCES_SHOWN = 3
MOST_LABELS = 20_000


@dataclass
class Fact:
    head: Entity
    relation: Relation
    tail: Entity
    # That of its best sentence; 1 if a person has confirmed one.
    confidence: float
    size: int
    sentences: list[Sentence]

    @property
    def reviewed(self) -> bool:
        return self.sentences[0].reviewed


def new(project: Project, *, offset: int = 0, limit: int = 30) -> tuple[list[Fact], int]:
    """The most confident first, and how many there are."""
    deck = Deck(project, Filters())
    support = _support(deck)
    known = _known(deck, support)
    ranked = sorted(
        support.keys() - known, key=lambda claim: (-support[claim][0][0], -len(support[claim]), claim)
    )
    shown = ranked[offset:][: limit or None]
    entities = Entity.objects.in_bulk({pk for claim in shown for pk in claim[:2]})
    sentences = {
        row.pk: row
        for row in deck.sentences([pk for claim in shown for _, pk in support[claim][:SENTENCES_SHOWN]])
    }
    return [
        Fact(
            entities[claim.head],
            deck.schema.relations[claim.relation],
            entities[claim.tail],
            support[claim][0][0],
            len(support[claim]),
            [sentences[pk] for _, pk in support[claim][:SENTENCES_SHOWN]],
        )
        for claim in shown
    ], len(ranked)


def _support(deck: Deck) -> dict[Claim, list[tuple[float, int]]]:
    """Each fact's labels with their confidence: reviewers' corrections, and flagged NA labels."""
    index, flags, project = deck.queue.index, deck.queue.scores, deck.project
    support = defaultdict(list)
    created = judged(project, origin=Label.Origin.HUMAN, outcome=Verdict.Kind.RIGHT).exclude(
        relation=deck.schema.na
    )
    for pk, *ends in created.values_list("pk", "head_entity", "tail_entity", "relation"):
        support[Claim(*ends)].append((1.0, pk))

    p_wrong, suggestion = (flags.column(name, index.label) for name in ("p_wrong", "suggestion"))
    doubted = np.flatnonzero(
        (index.relation == deck.schema.na.pk) & ~deck.queue.reviewed() & (p_wrong > CONFIDENT)
    )
    missed = doubted[np.isin(suggestion[doubted], list(deck.schema.relations))]
    for at in missed[np.argsort(-p_wrong[missed], kind="stable")][:MOST_LABELS]:
        claim = Claim(int(index.head[at]), int(index.tail[at]), int(suggestion[at]))
        support[claim].append((float(p_wrong[at]), int(index.label[at])))
    return support


def _known(deck: Deck, claims: Iterable[Claim]) -> set[Claim]:
    """Imported labels stand for the knowledge base that they were made from."""
    project, entities = deck.project, {pk for claim in claims for pk in claim[:2]}
    supplied = Label.objects.visible(project).filter(origin=Label.Origin.IMPORTED)
    known = set(
        map(
            Claim._make,
            tables.values_among(supplied, "head_entity", entities, "head_entity", "tail_entity", "relation"),
        )
    )
    fields = ("head", "tail", "predicate__relation", "predicate__inverted")
    for head, tail, relation, inverted in tables.values_among(
        Triple.objects.visible(project), "head", entities, *fields
    ):
        known.add(Claim(tail, head, relation) if inverted else Claim(head, tail, relation))
    symmetric = {pk for pk, relation in deck.schema.relations.items() if relation.symmetric}
    return known | {
        Claim(claim.tail, claim.head, claim.relation) for claim in known if claim.relation in symmetric
    }


@locks.in_turn
def decide(project: Project, *, head: str, relation: str, tail: str, accept: bool, author: str) -> Change:
    """Accepting adds the triple, and relabels the sentences shown. Refusing leaves them without it."""
    deck = Deck(project, Filters())
    stated = deck.schema.named(relation)
    entities = dict(Entity.objects.of(project).filter(key__in=[head, tail]).values_list("key", "pk"))
    claim, support = Claim(entities.get(head, 0), entities.get(tail, 0), stated.pk), _support(deck)
    if claim not in support or claim in _known(deck, [claim]):
        raise InputError("That is no longer among the new facts.")
    shown = deck.sentences([pk for _, pk in support[claim][: SENTENCES_SHOWN if accept else None]])
    on_na, on_correction = (Kind.OTHER, Kind.RIGHT) if accept else (Kind.RIGHT, Kind.WRONG)
    judgements = [
        verdicts.Judgement(
            row.pk,
            on_na if row.relation.is_na else on_correction,
            relation if accept else "",
            accept and row.relation.is_na,
        )
        for row in shown
    ]
    # It is bulk where it covers sentences that nobody saw.
    change = verdicts.record(
        project, judgements, author=author, bulk=len(shown) > SENTENCES_SHOWN and not shown[0].reviewed
    )
    if accept:
        predicate = Predicate.objects.of(project).filter(relation=stated).first()
        predicate = predicate or Predicate.objects.create(
            project=project, added=change, name=stated.name, relation=stated
        )
        first, second = (claim.tail, claim.head) if predicate.inverted else claim[:2]
        Triple.objects.create(
            project=project,
            added=change,
            head_id=first,
            predicate=predicate,
            tail_id=second,
            origin=Triple.Origin.ACCEPTED,
        )
        Entity.objects.filter(pk__in=claim[:2]).update(in_kb=True)
    return change


def write_accepted(snapshot: Snapshot, stream: BinaryIO) -> int:
    """As a table that `relsift kb` reads."""
    accepted = Triple.objects.of(snapshot.project, snapshot.position).exclude(origin=Triple.Origin.IMPORTED)
    rows = []
    for triple in accepted.select_related("head", "tail", "predicate__relation").order_by("pk"):
        head, tail = (triple.tail, triple.head) if triple.predicate.inverted else (triple.head, triple.tail)
        rows.append((head.key, head.name, triple.predicate.relation.name, tail.key, tail.name))
    coverage.write_triples(rows, stream)
    return len(rows)
