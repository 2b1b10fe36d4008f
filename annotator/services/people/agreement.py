"""The reviewers' agreement on labels and on spans, and how much each has done."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, TextField
from django.db.models.functions import Cast, Left
from django.utils import timezone

from annotator.models import Completion, Document, Job, Project, Verdict
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import decisions, mentions, opinions, tables
from annotator.services.store.schema import Schema
from mlcore import agreement
from mlcore.agreement import Answers


def plan(project: Project, *, author: str) -> Job:
    return jobs.plan(project, "agreement", "Measure the agreement", author=author)


def measure(work: Work) -> None:
    verdicts, words = _on_labels(work.project), _on_words(work)
    with transaction.atomic():
        work.finish(**_figures(verdicts), spans=agreement.on_spans(words))


def _figures(by_name: dict[str, list[Answers]]) -> dict[str, Any]:
    items = [answers for own in by_name.values() for answers in own]
    return {
        "labels": len(items),
        "alpha": agreement.alpha(items),
        "relations": [
            {"relation": name, "labels": len(own), "alpha": agreement.alpha(own)}
            for name, own in sorted(by_name.items())
        ],
        "pairs": agreement.pairs(items, "labels"),
    }


def _on_labels(project: Project) -> dict[str, list[Answers]]:
    """By relation. An answer is right, rejected or bad mention. Unsure is none, nor is an adjudication."""
    schema, by_relation = Schema.of(project), defaultdict[str, list[Answers]](list)
    for claim, given in opinions.of(
        opinions.rows_of(decisions.standing(project)), schema, independent=True
    ).items():
        answers = {
            who: str(opinions.side(own.outcome))
            for who, (_, own) in given.items()
            if own.outcome != Verdict.Kind.UNSURE
        }
        if len(answers) > 1:
            by_relation[schema.relations[claim[1]].name].append(answers)
    return by_relation


def _on_words(work: Work) -> list[dict[str, agreement.Marks]]:
    """For each word of the documents that several people completed, the mentions as each first left them."""
    done = Completion.objects.filter(project=work.project, complete=True, document__removed=None).standing()
    positions = defaultdict[int, dict[str, int]](dict)
    for pk, who, position in done.order_by("pk").values_list(
        "document", "change__author", "change__position"
    ):
        positions[pk].setdefault(who, position or 0)
    shared, words = [pk for pk, own in positions.items() if len(own) > 1], []
    for count, (pk, text) in enumerate(
        tables.values_among(Document.objects.all(), "pk", shared, "pk", "text")
    ):
        work.step("Comparing the mentions", count, len(shared))
        states = {who: mentions.of_documents(work.project, [pk], at)[pk] for who, at in positions[pk].items()}
        words += agreement.marks_by_word(
            text,
            {who: [(*one.span, one.type) for one in own if not one.deleted] for who, own in states.items()},
        )
    return words


def throughput(project: Project) -> list[dict[str, Any]]:
    """A minute is active if it has a verdict."""
    counted = (
        decisions.standing(project)
        .values_list("change__author")
        .annotate(
            total=Count("pk"),
            in_bulk=Count("pk", filter=Q(bulk=True)),
            recent=Count("pk", filter=Q(change__created_at__gt=timezone.now() - timedelta(days=7))),
            minutes=Count(
                Left(Cast("change__created_at", TextField()), len("2000-01-01 00:00")), distinct=True
            ),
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
