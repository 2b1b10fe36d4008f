"""What span models found in documents, and the order in which documents come up for annotation."""

from collections.abc import Iterable, Mapping
from math import sqrt

import msgspec
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotator.models import Completion, Document, Job, Project, Reading, Snapshot
from annotator.models.jobs import ACTIVE
from annotator.services.running.work import Work
from annotator.services.store import tables
from annotator.services.store.document_views import Annotated
from mlcore.data import NA, Span
from mlcore.extraction import Extraction, FoundMention

QUEUES = {
    "open": "Open documents, the least certain first",
    "check": "Complete documents that a cross-check doubts",
}
DOUBTED_BELOW = 0.1


class Found(msgspec.Struct):
    """Relations are given by their ids. What is doubted is annotated, but a cross-check does not find it."""

    mentions: list[FoundMention] = []
    labels: list[tuple[Span, Span, int, float]] = []
    doubted_mentions: list[Span] = []
    doubted_labels: list[tuple[Span, Span, int]] = []


def store(
    work: Work,
    read: Iterable[tuple[Annotated, Extraction]],
    ids: Mapping[str, int],
    *,
    out_of_fold: bool = False,
) -> None:
    """They show once the job is done. `ids` gives each relation's."""
    for batch in tables.batches(read, 500):
        rows = []
        for one, extraction in batch:
            found = Found(
                extraction.mentions, [(x.head, x.tail, ids[x.relation], x.score) for x in extraction.labels]
            )
            # Between a count of mistakes, which favours long texts, and a rate, which favours scraps.
            doubt = (
                _check(one, extraction, found, ids)
                if out_of_fold
                else extraction.doubt / sqrt(len(one.document.text))
            )
            rows.append(
                Reading(
                    job=work.job,
                    project=work.project,
                    document_id=one.pk,
                    out_of_fold=out_of_fold,
                    doubt=doubt,
                    found=msgspec.json.encode(found).decode(),
                )
            )
        Reading.objects.bulk_create(rows)


def _check(one: Annotated, extraction: Extraction, found: Found, ids: Mapping[str, int]) -> float:
    """Note what is doubted, and return how sure the model is of its strongest objection."""
    document, objections = one.document, [0.0]
    spans = [mention.span for mention in document.mentions]
    claims = [(spans[label.head], spans[label.tail], ids[label.relation]) for label in document.labels]
    for span, support in zip(spans, extraction.mention_support, strict=True):
        if support is not None and support < DOUBTED_BELOW:
            found.doubted_mentions.append(span)
            objections.append(1 - support)
    for claim, support in zip(claims, extraction.label_support, strict=True):
        if support is not None and support < DOUBTED_BELOW and claim[2] != ids[NA]:
            found.doubted_labels.append(claim)
            objections.append(1 - support)
    known = {*spans, *claims, *((tail, head, relation) for head, tail, relation in claims)}
    objections += [mention.score for mention in found.mentions if mention.span not in known]
    objections += [label[3] for label in found.labels if label[:3] not in known]
    return max(objections)


def published(project: Project) -> QuerySet[Reading]:
    return Reading.objects.filter(project=project, job__state=Job.State.DONE)


def of(document: Document) -> tuple[Found, int]:
    """With the position of the log after which people's decisions overrule it.

    A cross-check doubts what they did before it. Any other model yields to all of that, and has nothing to
    say of a complete document, which it was trained on.
    """
    readings = Reading.objects.filter(document=document, job__state=Job.State.DONE)
    newest = (readings.filter(out_of_fold=True) if document.complete else readings).order_by("pk").last()
    if newest is None:
        return Found(), 0
    checked = Snapshot.objects.get(pk=newest.job.result["snapshot"]).position if newest.out_of_fold else 0
    return msgspec.json.decode(newest.found, type=Found), checked


def drop_outdated(job: Job) -> None:
    """Those that a finished job has replaced, and those of jobs that failed."""
    same = Reading.objects.filter(document=OuterRef("document"), out_of_fold=OuterRef("out_of_fold"), job=job)
    others = Reading.objects.filter(project=job.project_id).exclude(job=job).exclude(job__state__in=ACTIVE)
    tables.delete(others.filter(Exists(same) | ~Q(job__state=Job.State.DONE)))


def replace_in_place(job: Job, document: int) -> None:
    """A document that is read again while it is open keeps its place in the queue."""
    own = Reading.objects.filter(document=document, out_of_fold=False)
    if old := own.filter(job__state=Job.State.DONE).order_by("pk").last():
        own.filter(job=job).update(doubt=old.doubt)
        old.delete()


def next_document(project: Project, queue: str, after: int | None = None) -> int | None:
    """The one that follows `after` in a queue. Past the end it starts over, with what was skipped."""
    checking = queue == "check"
    read = published(project).filter(out_of_fold=checking)
    waiting = read.filter(document__complete=checking, document__removed=None).exclude(document=after or 0)
    unread = Document.objects.of(project).filter(
        ~Exists(read.filter(document=OuterRef("pk"))), complete=False
    )
    if checking:
        confirmed = Completion.objects.filter(
            document=OuterRef("document"), change__created_at__gt=OuterRef("job__created_at")
        )
        waiting, unread = waiting.filter(~Exists(confirmed.standing()), doubt__gt=0), unread.none()
    by_doubt = waiting.order_by("-doubt", "document").values_list("document", flat=True)
    in_order = unread.exclude(pk=after or 0).order_by("pk").values_list("pk", flat=True)
    doubt = Reading.objects.filter(document=after or 0, out_of_fold=checking).aggregate(Max("doubt"))[
        "doubt__max"
    ]
    if doubt is not None:
        later = (
            by_doubt.filter(Q(doubt__lt=doubt) | Q(doubt=doubt, document__gt=after)).first()
            or in_order.first()
        )
    else:
        later = in_order.filter(pk__gt=after).first() if after else None
    return later or by_doubt.first() or in_order.first()
