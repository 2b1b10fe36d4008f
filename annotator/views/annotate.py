import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotator.models import Document, Project
from annotator.models.jobs import ACTIVE
from annotator.services.editor import readings, sheet
from annotator.services.flags import cross_check
from annotator.services.project import stats
from annotator.services.store import mentions
from annotator.views.base import author, in_project, number_in, page, start, was


def _progress(request: HttpRequest, project: Project) -> dict[str, Any]:
    run, complete = (
        project.runs.suggesting(),
        stats.complete_documents(project),
    )
    return {
        "queue": request.GET.get("queue", "open"),
        "totals": stats.totals(project),
        "complete": complete,
        "run": run,
        "completed_since": stats.completions_since(project, run.snapshot.position) if run else 0,
        "training": project.jobs.filter(kind__in=["train", cross_check.KIND], state__in=ACTIVE).first(),
        "can_check": complete >= cross_check.FEWEST_DOCUMENTS,
        "checked": cross_check.newest(project),
    }


@never_cache
@in_project
def next_document(request: HttpRequest, project: Project) -> HttpResponse:
    queue = request.GET.get("queue", "open")
    if pk := readings.next_document(project, queue, number_in(request, "after")):
        return redirect(
            reverse("document", args=[project.name, pk], query={"queue": queue} if queue == "check" else None)
        )
    return page(request, project, "annotate/finished.html", "annotate", **_progress(request, project))


@never_cache
@in_project
def editor(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.of(project), pk=pk)
    spans = re.fullmatch(r"\d{1,9}(-\d{1,9}){1,3}", request.GET.get("at", ""))
    offset = min(map(int, spans[0].split("-"))) if spans else number_in(request, "start")
    first, earlier, later = sheet.stretch_at(document, offset)
    context = {
        "document": document,
        "sheet": sheet.of(project, document, first),
        "at": spans[0] if spans else "",
    }
    return page(
        request,
        project,
        "annotate/editor.html",
        "annotate",
        earlier=earlier,
        later=later,
        **context,
        **_progress(request, project),
    )


@require_POST
@in_project
def check(request: HttpRequest, project: Project) -> HttpResponse:
    return start(cross_check.plan(project, author=author(request)))


@require_POST
@in_project
def mention_types(request: HttpRequest, project: Project) -> HttpResponse:
    mentions.set_types(
        project, list(filter(None, map(str.strip, request.POST.get("types", "").splitlines()))), was(request)
    )
    return redirect("relations", project.name)
