from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotator.models import Project
from annotator.services import exporting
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
    context = {"form": forms.ExportForm(), "jobs": project.jobs.filter(kind="export")[:20]}
    return page(request, project, "export.html", "export", **context, **standing(project))


@in_project
def preview(request: HttpRequest, project: Project) -> HttpResponse:
    try:
        options = forms.valid(forms.ExportForm(request.GET))
        chosen = {
            name: value for name, value in options.items() if name not in ("format", "by_split", "snapshot")
        }
        context: dict[str, Any] = {"account": exporting.preview_now(project, **chosen)}
    except InputError as error:
        context = {"error": error}
    return render(request, "parts/export_preview.html", context)
