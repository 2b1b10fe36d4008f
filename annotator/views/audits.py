from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotator.models import Project
from annotator.services.review import audits
from annotator.views import forms
from annotator.views.base import in_project, page


@never_cache
@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        drawn = audits.start(project, **forms.valid(forms.AuditForm(request.POST)))
        return redirect(reverse("review", args=[project.name], query={"audit": drawn.pk}))
    reports = [audits.report(drawn) for drawn in project.audits.all()[:20]]
    return page(
        request,
        project,
        "audits.html",
        "audit",
        reports=reports,
        size=audits.DEFAULT_SIZE,
        sizes=audits.SIZES,
    )
