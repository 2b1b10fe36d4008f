from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotator.models import Project
from annotator.services.exports import exporting, snapshot_changes
from annotator.services.store import snapshots
from annotator.views import forms
from annotator.views.base import author, in_project, page, start
from annotator.views.projects import standing
from mlcore.errors import InputError


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        options = forms.valid(forms.ExportForm(request.POST))
        return start(
            exporting.plan(project, author=author(request), dry_run="dry_run" in request.POST, **options)
        )
    context = {
        "form": forms.ExportForm(),
        "jobs": project.jobs.filter(kind__in=("export", "diff"))[:20],
        "snapshots": snapshots.listed(project),
    }
    return page(request, project, "export.html", "export", **context, **standing(project))


@in_project
def preview(request: HttpRequest, project: Project) -> HttpResponse:
    try:
        options = forms.valid(forms.ExportForm(request.GET))
        del options["by_split"]
        context: dict[str, Any] = {"account": exporting.preview_now(project, **options)}
    except InputError as error:
        context = {"error": error}
    return render(request, "parts/export_preview.html", context)


@require_POST
@in_project
def compare(request: HttpRequest, project: Project) -> HttpResponse:
    if "take" in request.POST:
        snapshots.take(project)
        return redirect("export", project.name)
    chosen = forms.valid(forms.SnapshotsForm(request.POST))
    return start(snapshot_changes.plan(project, author=author(request), **chosen))
