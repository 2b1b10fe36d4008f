from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.models import Entity, Project
from annotator.services.project import browsing, stats
from annotator.views.base import in_project, page


@in_project
def listing(request: HttpRequest, project: Project, section: str) -> HttpResponse:
    words, after = request.GET.get("search", "").strip()[:200], request.GET.get("after", "")
    options: dict[str, Any] = (
        {"unmatched": True} if section == "triples" and "unmatched" in request.GET else {}
    )
    found = getattr(browsing, section)(project, words, after, **options)
    total = getattr(stats.totals(project), section)
    return page(
        request,
        project,
        "data/listing.html",
        "data",
        section=section,
        table=f"data/{section}.html",
        found=found,
        total=total,
        words=words,
    )


@in_project
def entity(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    found = get_object_or_404(Entity.objects.of(project), pk=pk)
    bags = browsing.bags(project, "", request.GET.get("after", ""), entity=found)
    triples = browsing.triples(project, "", "", entity=found)
    return page(
        request,
        project,
        "data/entity.html",
        "data",
        section="entities",
        entity=found,
        found=bags,
        triples=triples,
    )
