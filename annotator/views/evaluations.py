"""The scores of bag models: of one run, of several side by side, and the bags behind them."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from annotator.models import Evaluation, Job, Project
from annotator.services.scoring import charts, comparison, scored_bags
from annotator.views import forms
from annotator.views.base import PAGE_SIZE, author, in_project, number_in, page, pager, start
from mlcore.data import NA


def figures(scored: Sequence[Evaluation]) -> dict[str, Any]:
    """What runs/bag_scores.html shows. The first evaluation is the page's own."""
    counts = {(true, predicted): count for true, predicted, count in scored[0].metrics["confusion"]}
    names = [*sorted({name for cell in counts for name in cell} - {NA}), NA]
    rows = [(true, [(predicted, counts.get((true, predicted))) for predicted in names]) for true in names]
    return {"pr_curve": charts.precision_recall(scored), "confusion": rows}


def _find(project: Project, pk: int) -> Evaluation:
    return get_object_or_404(Evaluation, run__in=project.runs.of_kind("bag"), pk=pk)


@in_project
def detail(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    scored = [_find(project, pk)]
    return page(request, project, "runs/evaluation.html", "models", scored=scored, **figures(scored))


@in_project
def bags(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    scored, offset = _find(project, pk), number_in(request, "after")
    cell = {name: request.GET.get(name, "") for name in ("true", "predicted")}
    found = scored_bags.in_cell(scored, **cell, offset=offset, limit=PAGE_SIZE + 1)
    listed = pager(scored_bags.with_examples(project, found), offset)
    return page(request, project, "runs/cell.html", "models", scored=scored, found=listed, cell=cell)


@require_POST
@in_project
def compare(request: HttpRequest, project: Project) -> HttpResponse:
    chosen = [int(pk[:18]) for pk in request.POST.getlist("runs") if pk.isdecimal()]
    split = forms.valid(forms.CompareForm(request.POST))["split"]
    return start(comparison.plan(project, chosen, author=author(request), split=split))


@in_project
def compared(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    job = get_object_or_404(project.jobs, pk=pk, kind="compare", state=Job.State.DONE)
    scored = {one["run"]: _find(project, one["evaluation"]) for one in job.result["runs"]}
    every, offset = list(scored.values()), number_in(request, "after")
    first, second = (
        scored.get(number_in(request, name), every[at]) for at, name in enumerate(("first", "second"))
    )
    found = scored_bags.disagreements(first, second, offset=offset, limit=PAGE_SIZE + 1)
    return page(
        request,
        project,
        "runs/comparison.html",
        "models",
        result=job.result,
        scored=every,
        pr_curve=charts.precision_recall(every),
        sides={"first": first, "second": second},
        found=pager(scored_bags.with_examples(project, found), offset),
    )
