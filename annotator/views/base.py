import json
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from annotator import routes
from annotator.models import Job, Project, Role
from annotator.services.people import team
from annotator.services.running import jobs
from annotator.services.store import stale
from mlcore.errors import InputError

PAGE_SIZE = 30
View = Callable[..., HttpResponseBase]


def in_project(view: View) -> View:
    """Pass the project instead of its name, and show a service's refusal on the page that asked."""

    @wraps(view)
    def load(request: HttpRequest, project: str, **arguments: Any) -> HttpResponseBase:
        found, request.role = team.open_project(project, request.user)  # type: ignore[attr-defined]
        if refusal := routes.refusal(request, role(request)):
            return render(request, "403.html", {"project": found, "refusal": refusal}, status=403)
        try:
            return view(request, found, **arguments)
        except stale.Conflict as conflict:
            return _conflict(request, found, conflict)
        except InputError as error:
            messages.error(request, str(error))
            back = request.headers.get("Referer", "") if request.method == "POST" else ""
            return redirect(back) if is_ours(request, back) else redirect("overview", found.name)

    return load


def _conflict(request: HttpRequest, project: Project, conflict: stale.Conflict) -> HttpResponse:
    """Its form sends the same again, now knowing the other version."""
    again = request.POST.copy()
    again["was"] = json.dumps((was(request) or {}) | {what: theirs for what, theirs, _ in conflict.versions})
    back = request.headers.get("Referer", "")
    context = {
        "versions": conflict.versions,
        "again": list(again.lists()),
        "back": back * is_ours(request, back),
    }
    return render(request, "conflict.html", {"project": project, **context}, status=409)


def was(request: HttpRequest) -> dict[str, Any] | None:
    """The values that a form showed when it was loaded."""
    with suppress(ValueError, TypeError, RecursionError):
        return dict(json.loads(request.POST.get("was", "")))
    return None


def is_ours(request: HttpRequest, url: str) -> bool:
    return url.startswith(("/", "http")) and url_has_allowed_host_and_scheme(url, request.get_host())


def page(request: HttpRequest, project: Project, template: str, tab: str, /, **context: Any) -> HttpResponse:
    everything = Project.objects.open_to(request.user)
    return render(request, template, {"project": project, "projects": everything, "tab": tab, **context})


def number_in(request: HttpRequest, name: str) -> int:
    given = request.GET.get(name, "")
    return int(given[:9]) if given.isdecimal() else 0


def pager(found: list[Any], offset: int) -> dict[str, Any]:
    """`found` has one item more than a page if there is another."""
    return {"items": found[:PAGE_SIZE], "after": offset + PAGE_SIZE if len(found) > PAGE_SIZE else None}


def author(request: HttpRequest) -> str:
    return request.user.get_username()


def role(request: HttpRequest) -> Role:
    return request.role  # type: ignore[attr-defined]


def start(job: Job, *later: Job) -> HttpResponse:
    for one in (job, *later):
        jobs.submit(one)
    return redirect("job", job.project.name, job.pk)
