from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from annotator.models import Evaluation, Project
from annotator.services import evaluation, prediction, span_evaluation, training, uploads
from annotator.views import charts, forms
from annotator.views.base import PAGE_SIZE, author, in_project, number_in, page, pager, start
from annotator.views.projects import standing
from mlcore.models import MODELS


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    asked = request.POST or request.GET
    model = asked["model"] if asked.get("model") in MODELS else training.suited_model(project)
    entry = MODELS[str(model)]
    form = forms.TrainForm(
        entry, request.POST or None, request.FILES or None, initial={**request.GET.dict(), "model": model}
    )
    settings = forms.SettingsForm(
        entry.settings, request.POST or None, initial=dict(entry.presets.get(asked.get("preset", ""), {}))
    )
    if form.is_valid() and settings.is_valid():
        form.cleaned_data.pop("preset", None)  # The settings on the page already show it.
        return start(
            uploads.plan_training(
                project, author=author(request), settings=settings.cleaned_data, **form.cleaned_data
            )
        )
    runs = project.runs.select_related("job").prefetch_related("evaluations")[:100]
    return page(
        request,
        project,
        "runs/index.html",
        "models",
        form=form,
        kind=entry.kind,
        settings=settings,
        runs=runs,
        **standing(project),
    )


@require_POST
@in_project
def retrain(request: HttpRequest, project: Project) -> HttpResponse:
    return start(training.plan_again(project, author=author(request), kind=request.POST.get("kind", "")))


@in_project
def detail(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    run = get_object_or_404(project.runs, pk=pk)
    if request.method == "POST":
        return start(prediction.plan(run, author=author(request)))
    scored = evaluation.beside_previous(run)
    return page(
        request,
        project,
        "runs/detail.html",
        "models",
        run=run,
        scored=scored,
        pr_curve=charts.precision_recall(scored) if run.kind == "bag" else None,
        mistakes=span_evaluation.mistake_counts(scored[0]) if scored else [],
        curves=charts.training_curves(run.job.epochs),
        training_rows=sorted(run.training_rows.items(), key=lambda item: -item[1]),
        settings=run.settings.items(),
    )


@in_project
def mistakes(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    scored = get_object_or_404(Evaluation, run__in=project.runs.of_kind("span"), pk=pk)
    offset, chosen = number_in(request, "after"), {name: request.GET.get(name, "") for name in ("kind", "of")}
    found = span_evaluation.mistakes(scored, **chosen, offset=offset, limit=PAGE_SIZE + 1)
    context = {
        "scored": scored,
        "mistakes": span_evaluation.mistake_counts(scored),
        "found": pager(found, offset),
    }
    return page(request, project, "runs/mistakes.html", "models", **context, **chosen)


@in_project
def try_out(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    return page(
        request,
        project,
        "runs/try.html",
        "models",
        run=get_object_or_404(project.runs.of_kind("span"), pk=pk),
    )
