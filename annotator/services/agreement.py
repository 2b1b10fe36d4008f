"""The reviewers' agreement on the labels that several of them judged, and how much each has done."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.db.models.functions import TruncMinute
from django.utils import timezone

from annotator.models import Job, Project, Verdict
from annotator.services import decisions, jobs, opinions
from annotator.services.schema import Schema
from annotator.services.work import Work
from mlcore import agreement


def plan(project: Project, *, author: str) -> Job:
    return jobs.plan(project, "agreement", "Measure the agreement", author=author)


def measure(work: Work) -> None:
    """An answer is right, rejected or bad mention. Unsure verdicts and adjudications are none."""
    schema, by_relation = Schema.of(work.project), defaultdict(list)
    for claim, given in opinions.of(decisions.standing(work.project), schema, independent=True).items():
        answers = {
            who: str(opinions.side(own.outcome))
            for who, (_, own) in given.items()
            if own.outcome != Verdict.Kind.UNSURE
        }
        if len(answers) > 1:
            by_relation[schema.relations[claim[1]].name].append(answers)
    items = [answers for own in by_relation.values() for answers in own]
    result = {
        "labels": len(items),
        "alpha": agreement.alpha(items),
        "relations": [
            {"relation": name, "labels": len(own), "alpha": agreement.alpha(own)}
            for name, own in sorted(by_relation.items())
        ],
        "pairs": agreement.pairs(items),
    }
    with transaction.atomic():
        work.finish(**result)


def throughput(project: Project) -> list[dict[str, Any]]:
    """A minute is active if it has a verdict."""
    counted = (
        decisions.standing(project)
        .values_list("change__author")
        .annotate(
            total=Count("pk"),
            in_bulk=Count("pk", filter=Q(bulk=True)),
            recent=Count("pk", filter=Q(change__created_at__gt=timezone.now() - timedelta(days=7))),
            minutes=Count(TruncMinute("change__created_at"), distinct=True),
        )
        .order_by("-total")
    )
    return [
        {
            "reviewer": who,
            "verdicts": total,
            "in_bulk": bulk,
            "last_week": recent,
            "per_active_minute": total / minutes,
        }
        for who, total, bulk, recent, minutes in counted
    ]
