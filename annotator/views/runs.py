from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from annotator.models import Evaluation, Job, Project
from annotator.services.imports import uploads
from annotator.services.modelling import activation, advice, prediction, training, tuning
from annotator.services.scoring import charts, evaluation, span_evaluation
from annotator.views import forms
from annotator.views.base import PAGE_SIZE, author, in_project, number_in, page, pager, start
from annotator.views.evaluations import figures
from annotator.views.projects import standing
from mlcore.errors import InputError
from mlcore.models import MODELS


def _forms(request: HttpRequest, project: Project) -> tuple[str, forms.TrainForm, forms.SettingsForm]:
    asked = (request.POST or request.GET).dict()
    if asked.get("model") not in MODELS:
        asked |= advice.of(project)._asdict()
    model = asked["model"] = advice.resolved(project, str(asked["model"]))
    entry = MODELS[model]
    initial = {
        **training.inherited(project, model),
        **entry.presets.get(str(asked.get("preset")), {}),
        **asked,
    }
    return (
        model,
        forms.TrainForm(entry, request.POST or None, request.FILES or None, initial=initial),
        forms.SettingsForm(
            entry.settings, request.POST or None, unused=entry.unused_settings, initial=initial
        ),
    )


def _estimate(project: Project, model: str, settings: forms.SettingsForm) -> dict[str, Any]:
    try:
        chosen = training.settings_of(model, {field.name: field.value() for field in settings})
    except InputError:
        return {}
    return {"seconds": advice.seconds(project, model, chosen), "hardware": advice.hardware().name}


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    model, form, settings = _forms(request, project)
    tune = forms.TuneForm(request.POST or None)
    if form.is_valid() and settings.is_valid() and tune.is_valid():
        form.cleaned_data.pop("preset", None)  # The settings on the page already show it.
        common = {"author": author(request), "settings": settings.cleaned_data, **form.cleaned_data}
        try:
            if "tune" not in request.POST:
                return start(uploads.plan_training(project, dry_run="dry_run" in request.POST, **common))
            if common.pop("vectors", None):
                raise InputError(
                    "A search takes no uploaded word vectors. The command line takes their path."
                )
            grid = tuning.parse_grid(tune.cleaned_data["grid"].splitlines())
            return start(
                tuning.plan(
                    project, grid=grid, folds=tune.cleaned_data["folds"] or 3, from_web=True, **common
                )
            )
        except InputError as error:
            form.add_error(None, str(error))
    runs = list(project.runs.select_related("job")[:100])
    return page(
        request,
        project,
        "runs/index.html",
        "models",
        form=form,
        model=model,
        kind=MODELS[model].kind,
        settings=settings,
        tune=tune,
        advice=advice.of(project),
        estimate=_estimate(project, model, settings),
        runs=runs,
        active=project.runs.active_of_each_kind(),
        compare=forms.CompareForm() if sum(run.kind == "bag" for run in runs) > 1 else None,
        studies=project.jobs.filter(kind__in=["compare", "tune"], state=Job.State.DONE)[:10],
        **standing(project),
    )


@require_POST
@in_project
def estimate(request: HttpRequest, project: Project) -> HttpResponse:
    model, _, settings = _forms(request, project)
    return render(request, "runs/estimate.html", {"estimate": _estimate(project, model, settings)})


@require_POST
@in_project
def train_tuned(request: HttpRequest, project: Project, pk: int, place: int) -> HttpResponse:
    search = get_object_or_404(project.jobs, pk=pk, kind__in=["tune", "dropped"], state=Job.State.DONE)
    return start(tuning.plan_training(search, place, author=author(request)))


@require_POST
@in_project
def activate(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    plan = activation.plan_rollback if "rollback" in request.POST else activation.plan
    return start(plan(get_object_or_404(project.runs, pk=pk), author=author(request)))


@require_POST
@in_project
def retrain(request: HttpRequest, project: Project) -> HttpResponse:
    return start(training.plan_again(project, author=author(request), kind=request.POST.get("kind", "")))


@in_project
def detail(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    run = get_object_or_404(project.runs, pk=pk)
    if request.method == "POST":
        plan = evaluation.plan if "evaluate" in request.POST else prediction.plan
        return start(plan(run, author=author(request)))
    scored = evaluation.beside_previous(run)
    details: dict[str, Any] = {}
    if scored and run.kind == "bag":
        details = figures(scored)
    elif scored:
        details = {
            "mistakes": span_evaluation.mistake_counts(scored[0]),
            "alike": span_evaluation.alike(scored[0]),
        }
    return page(
        request,
        project,
        "runs/detail.html",
        "models",
        run=run,
        scored=scored,
        activated=list(project.runs.activated(run.kind)[:2]),
        **details,
        curves=charts.training_curves(run.job.epochs),
        training_rows=sorted(run.training_rows.items(), key=lambda item: -item[1]),
        settings=run.settings.items(),
    )


@in_project
def mistakes(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    scored = get_object_or_404(Evaluation, run__in=project.runs.of_kind("span", "pair"), pk=pk)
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
