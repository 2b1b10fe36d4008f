"""Who reviews which bag: one reviewer at a time, and for a set share of the bags a further one afterwards."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator.models import Lease, Project
from annotator.services.review.queue import Claim
from annotator.services.store import locks, tables
from annotator.services.store.prepared import prepared
from mlcore.data import pair_fraction

LASTS = timedelta(minutes=20)
# After a verdict, for the bag's other sentences.
LINGERS = timedelta(minutes=1)


_second_account = prepared(lambda: User.objects.values_list("pk")[1:2])
_ENDS = ("head", "tail", "relation")


def are_needed() -> bool:
    return bool(_second_account())


def _on(claim: Claim) -> QuerySet[Lease]:
    return Lease.objects.filter(head=claim.head, tail=claim.tail, relation=claim.relation)


def _is_shared(project: Project, claim: Claim) -> bool:
    return pair_fraction(str(claim.head), str(claim.tail), purpose="shared") < project.shared_bags


@prepared
def _of_others(project: Project, reviewer: str, now: datetime) -> QuerySet[Any]:
    return Lease.objects.filter(project=project, until__gt=now).exclude(reviewer=reviewer).values_list(*_ENDS)


def taken(project: Project, reviewer: str) -> set[tuple[int, int, int]]:
    """The claims that someone else has now."""
    return set(_of_others(project, reviewer, timezone.now()))


@prepared
def _between(heads: set[int], tails: set[int]) -> QuerySet[Lease]:
    return Lease.objects.filter(head__in=heads, tail__in=tails)


@locks.in_turn
def take(project: Project, claims: Collection[Claim], reviewer: str) -> set[Claim]:
    """Return those that nobody else has now."""
    now, free, own = timezone.now(), set(claims), {}
    for lease in _between({claim.head for claim in claims}, {claim.tail for claim in claims}):
        claim = Claim(lease.head_id, lease.tail_id, lease.relation_id)
        if lease.reviewer == reviewer:
            own[claim] = lease.pk
        elif lease.until > now:
            free.discard(claim)
    until = connection.ops.adapt_datetimefield_value(now + LASTS)
    tables.update(Lease, ["until"], [(until, own[claim]) for claim in free & own.keys()])
    new = [(project.pk, *claim, reviewer, until, False, False) for claim in free - own.keys()]
    tables.insert(
        Lease, ("project_id", "head_id", "tail_id", "relation_id", "reviewer", "until", "done", "wanted"), new
    )
    return free


def fulfil(project: Project, reviewer: str, judged: set[Claim]) -> None:
    """A shared bag now waits for the next opinion."""
    now = timezone.now()
    until = connection.ops.adapt_datetimefield_value(now + LINGERS)
    for lease in _between({claim.head for claim in judged}, {claim.tail for claim in judged}):
        claim = Claim(lease.head_id, lease.tail_id, lease.relation_id)
        if claim in judged and lease.reviewer == reviewer and lease.until > now - LASTS:
            tables.update(Lease, ["until", "done"], [(until, shared := _is_shared(project, claim), lease.pk)])
            if shared and not lease.done:
                done = _on(claim).filter(done=True)
                done.update(wanted=done.count() < project.opinions)


@prepared
def _waiting(
    project: Project, reviewer: str, now: datetime, relation: int | None, ignored: str
) -> QuerySet[Any]:
    same = Lease.objects.filter(head=OuterRef("head"), tail=OuterRef("tail"), relation=OuterRef("relation"))
    answered, held = Q(reviewer=reviewer, done=True), Q(until__gt=now) & ~Q(reviewer=ignored)
    waiting = Lease.objects.filter(~Exists(same.filter(answered | held)), project=project, wanted=True)
    return (waiting.filter(relation=relation) if relation else waiting).order_by("pk").values_list(*_ENDS)


def wanting_opinion(project: Project, reviewer: str, relation: int | None, *, anew: bool) -> Iterator[Claim]:
    """The shared bags that others have judged, the oldest first. `anew` includes those dealt to them."""
    return map(
        Claim._make, dict.fromkeys(_waiting(project, reviewer, timezone.now(), relation, reviewer * anew))
    )


@locks.in_turn
def pass_over(project: Project, claim: Claim, reviewer: str) -> None:
    """They have nothing to add to it."""
    ends: dict[str, Any] = {"head_id": claim.head, "tail_id": claim.tail, "relation_id": claim.relation}
    project.leases.update_or_create(
        **ends, reviewer=reviewer, defaults={"until": timezone.now(), "done": True}
    )


def delete_old() -> None:
    tables.delete(Lease.objects.filter(done=False, until__lte=timezone.now() - LASTS))


def forget(claim: Claim) -> None:
    """Its verdicts were undone, or its labels have gone."""
    _on(claim).filter(done=True).delete()


def release(project: Project, reviewer: str) -> None:
    project.leases.filter(reviewer=reviewer).delete()
