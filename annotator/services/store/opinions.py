"""What each reviewer holds of a claim, and what several opinions come to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotator.models import Verdict
from annotator.models.labels import DISPUTED, REJECTED, reverse
from annotator.services.store.schema import Schema

Kind = Verdict.Kind
Claim = tuple[int, int]  # candidate, relation


class Decision(NamedTuple):
    outcome: str
    verdict: int
    # The label that the reviewer looked at; None where the decision follows from a verdict on another.
    label: int | None = None
    # The claim that the verdict confirms instead.
    correction: Claim | None = None


class Opinion(NamedTuple):
    """They are ordered by weight, and then by time."""

    weight: int
    decision: Decision

    @property
    def rank(self) -> tuple[int, int]:
        return self.weight, self.decision.verdict


_UNSURE, _BULK, _SINGLE, ADJUDICATED = range(4)
Opinions = dict[str, Opinion]  # by reviewer


def correction_of(candidate: int, kind: str, target: int | None, schema: Schema) -> Claim | None:
    return (
        schema.follow(reverse(candidate) if kind == Kind.REVERSED else candidate, target) if target else None
    )


def rows_of(verdicts: QuerySet[Verdict]) -> QuerySet[Any]:
    # An audit hides earlier verdicts, so being unsure there cannot mean to withdraw one.
    counting = verdicts.exclude(kind=Kind.UNSURE, change__audit__isnull=False).order_by("pk")
    return counting.values_list(
        "pk", "kind", "bulk", "adjudicates", "change__author", "label", "target", "candidate", "relation"
    )


def of(rows: Iterable[Any], schema: Schema, *, independent: bool = False) -> dict[Claim, Opinions]:
    """Each reviewer's latest verdict on a claim, from `rows_of`.

    `independent` leaves out adjudications, and changes of mind after a second reviewer has spoken.
    """
    found: dict[Claim, Opinions] = defaultdict(dict)
    for pk, kind, bulk, adjudicates, author, label, target, *judged in rows:
        given = found[schema.follow(*judged)]
        if independent and (adjudicates or (author in given and len(given) > 1)):
            continue
        weight = (
            _UNSURE if kind == Kind.UNSURE else ADJUDICATED if adjudicates else _BULK if bulk else _SINGLE
        )
        new = Opinion(weight, Decision(kind, pk, label, correction_of(judged[0], kind, target, schema)))
        given[author] = new if kind == Kind.UNSURE and not bulk else _after(given.get(author), new)
    return found


def _after(earlier: Opinion | None, later: Opinion) -> Opinion:
    """Of one reviewer. A bulk verdict never replaces a single one, and an adjudication keeps its weight."""
    if earlier is None:
        return later
    if later.weight < _SINGLE and earlier.weight > max(later.weight, _BULK):
        return earlier
    return Opinion(max(earlier.weight, later.weight), later.decision)


def side(outcome: str) -> str:
    """All that reject a label agree with each other."""
    return Kind.WRONG if outcome in REJECTED else outcome


def weightiest(given: Opinions) -> Opinions:
    if len(given) == 1:
        return given
    author, top = max(given.items(), key=lambda item: item[1].rank)
    return (
        {author: top}
        if top.weight == ADJUDICATED
        else {who: one for who, one in given.items() if one.weight == top.weight}
    )


def joined(given: Opinions) -> Opinion:
    """If the weightiest differ, the claim is disputed."""
    *_, latest = peers = sorted(weightiest(given).values(), key=lambda one: one.rank)
    if len(peers) == 1:
        return latest
    corrections = {one.decision.correction: one for one in peers if one.decision.correction}
    if len({side(one.decision.outcome) for one in peers}) > 1 or len(corrections) > 1:
        return Opinion(latest.weight, Decision(DISPUTED, latest.decision.verdict, latest.decision.label))
    return next(iter(corrections.values()), latest)


def with_corrections(found: dict[Claim, Opinions]) -> dict[Claim, Opinions]:
    """Whoever replaced a label has confirmed the one that replaces it, if that stands."""
    implied = [
        (correction, author, Opinion(one.weight, Decision(Kind.RIGHT, one.decision.verdict)))
        for given in found.values()
        if (correction := joined(given).decision.correction)
        for author, one in weightiest(given).items()
        if one.decision.correction
    ]
    for claim, author, new in implied:
        both = sorted(filter(None, (found[claim].get(author), new)), key=lambda one: one.decision.verdict)
        found[claim][author] = _after(both[0], both[-1]) if both[-1].weight else new
    return found
