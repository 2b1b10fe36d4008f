from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotator.models import Audit, Project
from annotator.models.jobs import ACTIVE
from annotator.services.flags import flag_state
from annotator.services.project import deleting, demo, next_step, projects, stats
from annotator.services.review import audits
from annotator.services.scoring import evaluation
from annotator.views.base import in_project, page
from mlcore.errors import InputError


def index(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            return redirect(
                "overview", projects.create(request.POST.get("name", "").strip(), owner=request.user).name
            )
        except InputError as error:
            messages.error(request, str(error))
    context = {"projects": Project.objects.open_to(request.user), "deleted": deleting.deleted(request.user)}
    return render(request, "projects.html", context | {"days": deleting.KEPT_FOR.days})


def standing(project: Project) -> dict[str, object]:
    """How far the review has come, and what the active run is worth."""
    run = project.runs.active()
    audit = audits.newest_complete(project, Audit.Kind.LABELS)
    return {
        "flag_summary": flag_state.summary(project),
        "quality": audit,
        "verdicts_since_audit": stats.verdicts_since(project, audit.audit.position, in_audits=False)
        if audit
        else 0,
        "totals": stats.totals(project),
        "review": stats.review(project),
        "run": run,
        "scored": evaluation.beside_previous(run)[:1] if run else [],
        "verdicts_since": stats.verdicts_since(project, run.snapshot.position) if run else 0,
        "active_jobs": project.jobs.listed().filter(state__in=ACTIVE).order_by("pk"),
    }


@in_project
def overview(request: HttpRequest, project: Project) -> HttpResponse:
    return page(
        request,
        project,
        "overview.html",
        "overview",
        step=next_step.of(project),
        jobs=project.jobs.listed()[:6],
        is_demo=project.name == demo.NAME and project.jobs.filter(author=demo.AUTHOR).exists(),
        **standing(project),
    )
