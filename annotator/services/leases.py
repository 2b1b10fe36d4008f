"""Who reviews which bag: one reviewer at a time, and for a set share of the bags a further one afterwards."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotator.models import Label, Lease, Project
from annotator.services import locks, tables
from annotator.services.queue import Claim
from mlcore.data import pair_fraction

LASTS = timedelta(minutes=20)
# After a verdict, for the bag's other sentences.
LINGERS = timedelta(minutes=1)


def are_needed() -> bool:
    return User.objects.all()[1:2].exists()


def _on(claim: Claim) -> QuerySet[Lease]:
    return Lease.objects.filter(head=claim.head, tail=claim.tail, relation=claim.relation)


def _is_shared(project: Project, claim: Claim) -> bool:
    return pair_fraction(str(claim.head), str(claim.tail), purpose="shared") < project.shared_bags


def is_taken(claim: Claim, reviewer: str) -> bool:
    return _on(claim).filter(until__gt=timezone.now()).exclude(reviewer=reviewer).exists()


@locks.in_turn
def take(project: Project, claim: Claim, reviewer: str) -> bool:
    """False if someone else has it now."""
    now = timezone.now()
    project.leases.filter(done=False, until__lte=now - LASTS).delete()
    if is_taken(claim, reviewer):
        return False
    _hold(project, claim, reviewer, until=now + LASTS)
    return True


def _hold(project: Project, claim: Claim, reviewer: str, **fields: object) -> None:
    if not _on(claim).filter(reviewer=reviewer).update(**fields):
        ends = {"head_id": claim.head, "tail_id": claim.tail, "relation_id": claim.relation}
        project.leases.create(**ends, reviewer=reviewer, **fields)


def fulfil(project: Project, reviewer: str, labels: Iterable[int]) -> None:
    """A shared bag now waits for the next opinion."""
    if not are_needed():
        return
    judged = tables.values_among(Label.objects.all(), "pk", labels, "head_entity", "tail_entity", "relation")
    held = project.leases.filter(until__gt=timezone.now() - LASTS, reviewer=reviewer)
    for claim in map(Claim._make, set(held.values_list("head", "tail", "relation")).intersection(judged)):
        _on(claim).filter(reviewer=reviewer).update(
            until=timezone.now() + LINGERS, done=_is_shared(project, claim)
        )
        done = _on(claim).filter(done=True)
        done.update(wanted=done.count() < project.opinions)


def wanting_opinion(project: Project, reviewer: str, relation: int | None, *, anew: bool) -> Iterator[Claim]:
    """The shared bags that others have judged, the oldest first. `anew` includes those dealt to them."""
    same = Lease.objects.filter(head=OuterRef("head"), tail=OuterRef("tail"), relation=OuterRef("relation"))
    held = same.filter(until__gt=timezone.now())
    waiting = project.leases.filter(wanted=True).exclude(Exists(same.filter(reviewer=reviewer, done=True)))
    waiting = waiting.exclude(Exists(held.exclude(reviewer=reviewer) if anew else held))
    waiting = waiting.filter(relation=relation) if relation else waiting
    found = waiting.order_by("pk").values_list("head", "tail", "relation")
    return map(Claim._make, dict.fromkeys(found))


@locks.in_turn
def pass_over(project: Project, claim: Claim, reviewer: str) -> None:
    """They have nothing to add to it."""
    _hold(project, claim, reviewer, until=timezone.now(), done=True)


def forget(claim: Claim) -> None:
    """Its verdicts were undone, or its labels have gone."""
    _on(claim).filter(done=True).delete()


def release(project: Project, reviewer: str) -> None:
    project.leases.filter(reviewer=reviewer).delete()
