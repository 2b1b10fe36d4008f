from django.http import HttpRequest, HttpResponse

from annotator.models import Project
from annotator.services import exporting
from annotator.views import forms
from annotator.views.base import author, in_project, page, start
from annotator.views.projects import standing


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        options = forms.valid(forms.ExportForm(request.POST))
        return start(exporting.plan(project, author=author(request), **options))
    context = {"form": forms.ExportForm(), "jobs": project.jobs.filter(kind="export")[:20]}
    return page(request, project, "export.html", "export", **context, **standing(project))
