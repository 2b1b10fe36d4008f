"""Who decided what."""

from typing import Any

from django.db.models import CharField, Count, Exists, F, OuterRef, Prefetch, Subquery
from django.db.models.functions import Coalesce, Substr

from annotator.models import Amendment, Change, Label, Project, Verdict
from annotator.models.labels import label_id, reverse, sentence
from annotator.services.store.prepared import prepared

VERDICTS_SHOWN = 5
KINDS = {
    "single": "Single verdicts",
    "bulk": "Bulk verdicts",
    "adjudication": "Adjudications",
    "edit": "Edits of mentions",
}


def decisions(project: Project, *, author: str = "", kind: str = "") -> Any:
    """The newest first, each with its `size` and, if it was undone, its `undo_position`."""
    size = (
        Verdict.objects.filter(change=OuterRef("pk"))
        .values("change")
        .annotate(size=Count("pk"))
        .values("size")
    )
    entries = project.changes.filter(kind=Change.Kind.VERDICTS).order_by("-position")
    parts: dict[str, Any] = {
        "single": Verdict.objects.filter(bulk=False),
        "bulk": Verdict.objects.filter(bulk=True),
        "adjudication": Verdict.objects.filter(adjudicates=True),
        "edit": Amendment.objects.all(),
    }
    if kind in parts:
        entries = entries.filter(Exists(parts[kind].filter(change=OuterRef("pk"))))
    entries = entries.filter(author=author) if author else entries
    return entries.annotate(size=Coalesce(Subquery(size), 0), undo_position=F("undo__position"))


def authors(project: Project) -> list[str]:
    entries = project.changes.filter(kind=Change.Kind.VERDICTS)
    return list(entries.order_by("author").values_list("author", flat=True).distinct())


def with_sentences(entries: Any) -> Any:
    """Each entry gets its first few verdicts as `shown`."""
    verdicts = Verdict.objects.select_related("relation", "target").order_by("pk")[:VERDICTS_SHOWN]
    labels = Label.objects.select_related("head", "tail").annotate(sentence=sentence())
    words = Substr("document__text", F("start") + 1, F("end") - F("start"), output_field=CharField())
    amendments = Amendment.objects.annotate(words=words).order_by("pk")[:VERDICTS_SHOWN]
    return entries.prefetch_related(
        Prefetch("amendments", amendments, to_attr="amended"),
        "completions",
        Prefetch("verdicts", verdicts, to_attr="shown"),
        Prefetch("shown__label", labels),
    )


_judged_in = prepared(lambda change: Verdict.objects.filter(change=change).values_list("candidate"))


@prepared
def _outcomes_on(project: int, candidates: set[int]) -> Any:
    return Label.objects.filter(project=project, removed=None, candidate__in=candidates).values_list(
        "pk", "outcome"
    )


def outcomes(change: Change) -> dict[str, str]:
    """What now holds for every label of the candidates that a decision touched, by the label's own id."""
    candidates = {either for (candidate,) in _judged_in(change) for either in (candidate, reverse(candidate))}
    return {label_id(pk, ""): outcome for pk, outcome in _outcomes_on(change.project_id, candidates)}
