from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from annotator.models import Project
from annotator.services.imports import importing, previews, uploads
from annotator.views import forms
from annotator.views.base import author, in_project, page, start
from mlcore.errors import InputError


@in_project
def upload(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        if not (files := request.FILES.getlist("files")):
            raise InputError("Choose a file first.")
        stored = uploads.store(project, files, paths=request.POST.getlist("paths"))
        kind = {"kind": request.POST.get("kind", "import")}
        return redirect(reverse("preview", args=[project.name, stored.pk], query=kind))
    return page(
        request,
        project,
        "data/upload.html",
        "data",
        section="import",
        jobs=project.jobs.filter(kind__in=uploads.KINDS)[:20],
    )


@in_project
def preview(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    stored = get_object_or_404(project.uploads, pk=pk, keep=False)
    form = forms.ImportForm(request.POST or {"kind": "import", **request.GET.dict()})
    options = dict(forms.valid(form))
    kind = options.pop("kind")
    if request.method == "POST":
        return start(uploads.plan(stored, kind, author=author(request), **options))
    del options["split"], options["skip_bad_rows"]
    found = previews.preview(stored.path, kind, **options)
    form.narrow(kind, found)
    return page(
        request,
        project,
        "data/preview.html",
        "data",
        section="import",
        upload=stored,
        form=form,
        preview=found,
        format=importing.format_titles().get(found.format),
        meanings=previews.MEANINGS.get(kind),
    )
