from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator.models import Project, Relation
from annotator.models.labels import REJECTED
from annotator.services.project import restructuring, stats, wordings
from annotator.services.running import jobs
from annotator.services.store import schema, stale
from annotator.views import forms
from annotator.views.base import author, in_project, page, start, was
from mlcore.errors import InputError
from mlcore.flags.wordings import wording_from_name


@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    held, review = stats.totals(project), stats.review(project)
    rows = [
        (
            relation,
            held.by_relation.get(relation.pk, 0),
            review.count(("right",), relation.pk),
            review.count(REJECTED, relation.pk),
        )
        for relation in Relation.objects.of(project)
    ]
    return page(request, project, "data/relations.html", "data", section="relations", rows=rows)


@in_project
def edit(request: HttpRequest, project: Project, pk: int | None = None) -> HttpResponse:
    relation = get_object_or_404(Relation.objects.of(project), pk=pk) if pk else None
    form = forms.RelationForm(request.POST or None, initial=dict(vars(relation)) if relation else None)
    if relation and not relation.is_na:
        form.fields["wording"].widget.attrs["placeholder"] = wording_from_name(relation.name)
    if form.is_valid():
        try:
            saved = schema.save_relation(
                project,
                relation,
                was=was(request),
                **form.cleaned_data,
            )
            messages.success(request, f"“{saved}” is saved.")
            return redirect("relations", project.name)
        except stale.Conflict:
            raise
        except InputError as error:
            form.add_error(None, str(error))
    others = [other for other in schema.Schema.of(project).positive if other != relation]
    return page(
        request,
        project,
        "data/relation.html",
        "data",
        section="relations",
        relation=relation,
        form=form,
        others=others,
    )


@in_project
def try_wording(request: HttpRequest, project: Project, pk: int, trial: int = 0) -> HttpResponse:
    """A POST starts the trial, and the fragment asks again until that is done."""
    relation = get_object_or_404(Relation.objects.of(project), pk=pk)
    context: dict[str, Any] = {"project": project, "relation": relation}
    try:
        if request.method == "POST":
            wording = request.POST.get("wording", "").strip()
            job = jobs.submit(wordings.plan(project, relation, wording, author=author(request)))
        else:
            job = get_object_or_404(project.jobs, kind=wordings.KIND, pk=trial)
        context |= {"job": job, "rows": wordings.rows_of(job), "error": job.error}
    except InputError as error:
        context["error"] = error
    return render(request, "data/wording.html", context)


@require_POST
@in_project
def restructure(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    relation, given = get_object_or_404(Relation.objects.of(project), pk=pk), request.POST
    options = {
        "into": given.get("into", ""),
        "invert": "invert" in given,
        "name": given.get("name", "").strip(),
    }
    return start(restructuring.plan(project, relation, author=author(request), **options))  # type: ignore[arg-type]
