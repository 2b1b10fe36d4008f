from uuid import uuid4

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotator.models import Project
from annotator.services.review import bulk, history, patterns
from annotator.services.store.schema import Schema
from annotator.views import forms
from annotator.views.base import PAGE_SIZE, author, in_project, number_in, page, pager


@never_cache
@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    relation, order = forms.QueueForm(request.GET).filters().relation, request.GET.get("sort", "size")
    offset = number_in(request, "after")
    found = patterns.largest(project, relation=relation, order=order, offset=offset, limit=PAGE_SIZE + 1)
    context = {
        "orders": patterns.ORDERS,
        "order": order,
        "relation": relation,
        "relations": Schema.of(project).relations.values(),
    }
    return page(request, project, "patterns/index.html", "patterns", found=pager(found, offset), **context)


@never_cache
@in_project
def decide(request: HttpRequest, project: Project) -> HttpResponse:
    filters = forms.QueueForm(request.GET).filters()
    if request.method == "POST":
        change = bulk.decide(
            project, filters, author=author(request), **forms.valid(forms.BulkForm(request.POST))
        )
        query = {**request.GET.dict(), "decided": str(change.pk)}
        return redirect(reverse("decide", args=[project.name], query=query))
    decided = request.GET.get("decided", "")
    context = {
        "done": history.decisions(project).filter(pk=decided[:18], undo=None).first()
        if decided.isdecimal()
        else None,
        "found": bulk.preview(project, filters),
        "filters": filters,
        "relations": Schema.of(project).relations.values(),
        "token": uuid4(),
    }
    return page(request, project, "patterns/decide.html", "patterns", **context)
