from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache

from annotator.models import Project, Proposal
from annotator.services.bootstrap import bootstrapping
from annotator.services.store.schema import Schema
from annotator.views import forms
from annotator.views.base import author, in_project, number_in, page, start
from mlcore.bootstrap.settings import BootstrapSettings
from mlcore.errors import InputError


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    form = forms.BootstrapForm(request.POST or None, initial=request.GET.dict())
    usual = {"mentions": bootstrapping.usual_mentions(project)}
    settings = forms.SettingsForm(BootstrapSettings, request.POST or None, initial=usual, prefix="set")
    if form.is_valid() and settings.is_valid():
        given = form.cleaned_data
        asked = {"pairs": given.pop("pairs").splitlines(), "method": given.pop("ranker"), **given}
        try:
            return start(
                bootstrapping.plan(project, author=author(request), settings=settings.cleaned_data, **asked)
            )
        except InputError as error:
            form.add_error(None, str(error))
    context = {"form": form, "settings": settings, "relations": Schema.of(project).positive}
    listed = bootstrapping.listed(project)[:100]
    return page(
        request, project, "bootstrap/index.html", "data", section="bootstrap", bootstraps=listed, **context
    )


@never_cache
@in_project
def detail(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    own = get_object_or_404(project.bootstraps, pk=pk)
    if request.method == "POST":
        return start(
            bootstrapping.plan_rounds(own, author=author(request), rounds=int("finish" not in request.POST))
        )
    number = min(number_in(request, "round"), len(own.rounds)) if "round" in request.GET else len(own.rounds)
    proposals = own.proposals.filter(round=number)
    return page(
        request,
        project,
        "bootstrap/round.html",
        "data",
        section="bootstrap",
        bootstrap=own,
        relation=own.relation,
        number=number,
        numbers=range(len(own.rounds) + 1),
        pairs=proposals.filter(pattern=""),
        patterns=proposals.exclude(pattern=""),
        drift=bootstrapping.warning(own, number),
        doubted=len(own.rounds[number - 1]["doubted"]) if number else 0,
        unfound=own.proposals.filter(round=0, size=0, decision=Proposal.Decision.OPEN),
        added=bootstrapping.pairs_added(own),
        running=bootstrapping.running(own),
    )
