from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from annotator.models import Project
from annotator.services import evaluation, prediction, training, uploads
from annotator.views import charts, forms
from annotator.views.base import author, in_project, page, start
from annotator.views.projects import standing
from mlcore.models import MODELS


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    form = forms.TrainForm(request.POST or None, request.FILES or None)
    model = form.cleaned_data["model"] if form.is_valid() else training.DEFAULT_MODEL
    settings = forms.SettingsForm(MODELS[model].settings, request.POST or None)
    if form.is_valid() and settings.is_valid():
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
        settings=settings,
        runs=runs,
        **standing(project),
    )


@require_POST
@in_project
def retrain(request: HttpRequest, project: Project) -> HttpResponse:
    return start(training.plan_again(project, author=author(request)))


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
        pr_curve=charts.precision_recall(scored),
        curves=charts.training_curves(run.job.epochs),
        training_rows=sorted(run.training_rows.items(), key=lambda item: -item[1]),
        settings=run.settings.items(),
    )
