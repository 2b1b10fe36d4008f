from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotator.models import Project
from annotator.services.imports import parses
from annotator.services.project import stats
from annotator.services.store import sentence_range
from annotator.views import forms
from annotator.views.base import author, in_project, page, start, was


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    form = forms.SettingsForm(
        sentence_range.ProjectSettings, request.POST or None, initial=sentence_range.current(project)
    )
    if form.is_valid():
        sentence_range.change(
            project, form.cleaned_data, author=author(request), from_web=True, was=was(request)
        )
        return redirect("sentences", project.name)
    found = parses.overview(project)
    context = {"form": form, "found": found, "labels": sum(found["labels_by_distance"].values())}
    return page(
        request,
        project,
        "data/sentences.html",
        "data",
        section="sentences",
        totals=stats.totals(project),
        **context,
    )


@require_POST
@in_project
def parse(request: HttpRequest, project: Project) -> HttpResponse:
    return start(parses.plan(project, author=author(request)))
