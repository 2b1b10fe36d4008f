from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from annotator.models import Project
from annotator.services.project import corpora, deleting
from annotator.views.base import author, in_project, page, start
from mlcore.errors import InputError

DAYS = deleting.KEPT_FOR.days


@in_project
def corpora_page(request: HttpRequest, project: Project) -> HttpResponse:
    listed = corpora.listed(project)
    return page(request, project, "data/corpora.html", "data", section="corpora", corpora=listed, days=DAYS)


@in_project
def corpus(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    if request.method == "POST":
        plan = corpora.plan_undeletion if "undelete" in request.POST else corpora.plan_deletion
        return start(plan(project, pk, author=author(request)))
    return page(request, project, "delete.html", "data", gone=corpora.contents(project, pk), days=DAYS)


@in_project
def whole_project(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method != "POST":
        return page(
            request, project, "delete.html", "team", gone=deleting.contents(project), days=DAYS, whole=True
        )
    if request.POST.get("name", "").strip() != project.name:
        raise InputError("Type the project's name to delete it.")
    deleting.delete(project)
    messages.success(request, f"“{project}” is deleted.")
    return redirect("projects")


@require_POST
def undelete_project(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_object_or_404(deleting.deleted(request.user), pk=pk)
    deleting.undelete(project)
    return redirect("overview", project.name)
