from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from annotator.models import Project
from annotator.services.running import jobs
from annotator.services.scoring import charts
from annotator.views.base import author, in_project, page

TABS = {
    "train": "models",
    "evaluate": "models",
    "compare": "models",
    "tune": "models",
    "dropped": "models",
    "activate": "models",
    "predict": "models",
    "crosscheck": "annotate",
    "flag": "review",
    "export": "export",
    "preview": "export",
    "diff": "export",
    "agreement": "team",
}


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    return page(request, project, "jobs/index.html", "overview", jobs=project.jobs.listed()[:200])


@in_project
def detail(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    job = get_object_or_404(project.jobs.listed(), pk=pk)
    if not job.active and "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Refresh": "true"})
    if job.state == job.State.DONE:
        if job.kind in ("train", "activate"):
            return redirect("run", project.name, job.result["run"])
        if job.kind == "bootstrap":
            return redirect("bootstrap", project.name, job.result["bootstrap"])
        if job.kind == "compare":
            return redirect("comparison", project.name, job.pk)
        if job.kind == "evaluate" and "auc" in job.result:
            return redirect("evaluation", project.name, job.result["evaluation"])
    context = {"job": job, "curves": charts.training_curves(job.epochs), "file": jobs.file_of(job)}
    return page(request, project, "jobs/detail.html", TABS.get(job.kind, "data"), **context)


@require_POST
@in_project
def cancel(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    jobs.cancel(get_object_or_404(project.jobs, pk=pk))
    return redirect("job", project.name, pk)


@require_POST
@in_project
def retry(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    job = get_object_or_404(project.jobs, pk=pk)
    changes = (
        {"skip_bad_rows": True}
        if "skip_bad_rows" in request.POST and "skip_bad_rows" in job.arguments
        else {}
    )
    return redirect("job", project.name, jobs.retry(job, author=author(request), **changes).pk)
