from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from annotator.models import Project, Triple
from annotator.services.review import facts
from annotator.views import forms
from annotator.views.base import PAGE_SIZE, author, in_project, number_in, page, pager


@never_cache
@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        given = forms.valid(forms.FactForm(request.POST))
        facts.decide(project, author=author(request), **given)
        messages.success(
            request,
            "It has joined the knowledge base."
            if given["accept"]
            else "Its sentences do not get the relation.",
        )
        return redirect(request.get_full_path())
    offset = number_in(request, "after")
    found, total = facts.new(project, offset=offset, limit=PAGE_SIZE + 1)
    accepted = Triple.objects.of(project).exclude(origin=Triple.Origin.IMPORTED).count()
    return page(
        request,
        project,
        "data/facts.html",
        "data",
        section="facts",
        found=pager(found, offset),
        total=total,
        accepted=accepted,
    )
