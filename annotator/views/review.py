import time
from functools import lru_cache
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotator.models import Entity, Project, Role
from annotator.services.imports import parses
from annotator.services.project import stats
from annotator.services.review import audits, cards, heat_maps, history, verdicts
from annotator.services.review.queue import Claim
from annotator.services.running import jobs
from annotator.views.base import author, in_project, is_ours, number_in, page, role
from annotator.views.forms import QueueForm
from annotator.views.projects import standing
from mlcore.errors import InputError

FIRST_CARDS = 4
MOST_CARDS = 20


def _reviewer(request: HttpRequest) -> str:
    """A viewer keeps no bag from anyone."""
    return author(request) if role(request).covers(Role.REVIEWER) else ""


@never_cache
@in_project
def review(request: HttpRequest, project: Project) -> HttpResponse:
    form = QueueForm(request.GET)
    filters = form.filters()
    deck = cards.Deck(project, filters, _reviewer(request))
    bag = [get_object_or_404(Entity, project=project, pk=pk) for pk in (filters.head, filters.tail) if pk]
    relations = list(deck.schema.relations.values())
    context = {
        "form": form,
        "filters": filters,
        "bag": bag,
        "relations": relations,
        "tracing": project.runs.active("pair") and parses.are_at_hand(project),
        "audit": audits.report(audits.find(project, filters.audit), by_relation=False)
        if filters.audit
        else None,
    }
    return page(
        request,
        project,
        "review/screen.html",
        "review",
        cards=deck.deal("", FIRST_CARDS),
        totals=stats.totals(project),
        **context,
    )


@never_cache
@in_project
def next_cards(request: HttpRequest, project: Project) -> HttpResponse:
    count = request.GET.get("count", "")
    deck = cards.Deck(project, QueueForm(request.GET).filters(), _reviewer(request))
    dealt = deck.deal(
        request.GET.get("cursor", ""),
        min(int(count[:3]), MOST_CARDS) if count.isdecimal() else 1,
        set(request.GET.get("skip", "").split()),
    )
    return render(request, "review/cards.html", {"project": project, "cards": dealt})


@never_cache
@in_project
def card_page(
    request: HttpRequest, project: Project, head: int, tail: int, relation: int, number: int
) -> HttpResponse:
    card = cards.Deck(project, QueueForm(request.GET).filters()).card(Claim(head, tail, relation), number)
    return render(request, "review/cards.html", {"project": project, "cards": [card] if card else []})


@in_project
def context(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    if label := cards.context(project, pk):
        return render(request, "review/context.html", {"project": project, "label": label})
    raise Http404


@require_POST
@in_project
def words(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    try:
        found = jobs.answer(heat_maps.plan(project, pk, author=author(request)))
    except InputError as error:
        found = {"error": str(error)}
    return render(request, "review/words.html", {"project": project, "found": found})


@lru_cache(maxsize=16)
def _standing_in(second: int, project: Project) -> dict[str, object]:
    """Every reviewer's page asks for it again and again."""
    return standing(project)


@in_project
def sidebar(request: HttpRequest, project: Project) -> HttpResponse:
    if drawn := number_in(request, "audit"):
        context: dict[str, object] = {"audit": audits.report(audits.find(project, drawn), by_relation=False)}
    else:
        context = (
            standing(project) if "fresh" in request.GET else _standing_in(int(time.monotonic()), project)
        )
    return render(request, "review/sidebar.html", {"project": project, **context})


@in_project
def decisions(request: HttpRequest, project: Project) -> HttpResponse:
    chosen = {name: request.GET.get(name, "") for name in ("author", "kind")}
    entries = Paginator(history.with_sentences(history.decisions(project, **chosen)), 30).get_page(
        request.GET.get("page")
    )
    context = {
        "entries": entries,
        "chosen": chosen,
        "authors": history.authors(project),
        "kinds": history.KINDS,
    }
    return page(request, project, "review/history.html", "history", **context)


@require_POST
@in_project
def revert(request: HttpRequest, project: Project) -> HttpResponse:
    result = verdicts.revert(project, request.POST.get("reviewer", ""), author=author(request))
    kept = f" Edits that others have built on stay: {result['kept']:,}." * bool(result["kept"])
    messages.success(request, f"Decisions undone: {result['undone']:,}.{kept}")
    return redirect("history", project.name)


@require_POST
@in_project
def undo(request: HttpRequest, project: Project, token: UUID) -> HttpResponse:
    verdicts.undo(project, token, author=author(request), own_only=role(request) != Role.OWNER)
    back = request.headers.get("Referer", "")
    return redirect(back) if is_ours(request, back) else redirect("history", project.name)
