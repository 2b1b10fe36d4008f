import msgspec
from django.http import HttpRequest, HttpResponse

from annotator.models import Job, Project
from annotator.services.imports import alignment, predicates
from annotator.services.project import stats
from annotator.views import forms
from annotator.views.base import author, in_project, page, start, was
from mlcore.alignment import AlignSettings


@in_project
def align(request: HttpRequest, project: Project) -> HttpResponse:
    current = msgspec.to_builtins(alignment.current_settings(project))
    form = forms.SettingsForm(AlignSettings, request.POST or None, initial=current)
    known = predicates.with_triples(project)
    if form.is_valid():
        settings = form.cleaned_data | {
            "banned": [*dict.fromkeys(form.cleaned_data["banned"] + request.POST.getlist("ban"))]
        }
        job = alignment.plan_from_web(project, author=author(request), settings=settings, was=was(request))
        ticked = set(request.POST.getlist("predicate"))
        predicates.choose(
            project, use=[p.name for p in known if str(p.pk) in ticked], skip=[p.name for p in known]
        )
        return start(job)
    last = project.jobs.filter(kind="align", state=Job.State.DONE).first()
    context = {"form": form, "predicates": known, "last": last, "totals": stats.totals(project)}
    return page(request, project, "data/align.html", "data", section="align", **context)
