from django.contrib import messages
from django.forms import CharField, IntegerField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotator.models import Job, Label, Project, Role, Verdict
from annotator.services.people import agreement, disputes, team
from annotator.services.review import verdicts
from annotator.views import forms
from annotator.views.base import (
    PAGE_SIZE,
    author,
    in_project,
    is_ours,
    number_in,
    page,
    pager,
    role,
    start,
    was,
)


class MemberForm(forms.Form):
    username = CharField()
    role = forms.choice(dict(Role.choices), "Remove")


class InvitationForm(forms.Form):
    role = forms.choice(dict(Role.choices))


class VerdictForm(forms.Form):
    verdict = forms.choice(dict(Verdict.Kind.choices))
    relation = CharField(required=False)
    seen = IntegerField(min_value=0)


def _page(request: HttpRequest, project: Project, **shown_once: str) -> HttpResponse:
    context = {
        "members": team.members(project),
        "roles": Role.values,
        "invitations": team.open_invitations().filter(project=project),
        "sharing": team.sharing(project),
        "throughput": agreement.throughput(project),
        "measured": project.jobs.filter(kind="agreement", state=Job.State.DONE).first(),
        "disputed": len(disputes.disputed(project)),
    }
    return page(request, project, "team/index.html", "team", **context, **shown_once)


@never_cache
@in_project
def index(request: HttpRequest, project: Project) -> HttpResponse:
    if request.method != "POST":
        return _page(request, project)
    team.change_sharing(
        project, forms.valid(forms.SettingsForm(team.SharingSettings, request.POST)), was(request)
    )
    messages.success(request, "Saved. It holds for the bags that are judged from now on.")
    return redirect("team", project.name)


@never_cache
@require_POST
@in_project
def member(request: HttpRequest, project: Project) -> HttpResponse:
    given = forms.valid(MemberForm(request.POST))
    if "reset" in request.POST:
        secret = team.reset_secret(project, given["username"], owner=request.user)
        link = request.build_absolute_uri(reverse("reset", args=[secret]))
        return _page(
            request,
            project,
            link=link,
            link_is=f"{given['username']} sets a new password here, within a day.",
        )
    team.set_role(project, team.member(project, given["username"]), given["role"])
    return redirect("projects") if given["username"] == author(request) else redirect("team", project.name)


@never_cache
@require_POST
@in_project
def invite(request: HttpRequest, project: Project) -> HttpResponse:
    if (withdrawn := request.POST.get("withdraw", "")[:18]).isdecimal():
        project.invitations.filter(pk=int(withdrawn)).delete()
        return redirect("team", project.name)
    given = forms.valid(InvitationForm(request.POST))["role"]
    link = request.build_absolute_uri(
        reverse("join", args=[team.invite(project, given, inviter=request.user)])
    )
    return _page(request, project, link=link, link_is=f"One person joins as {given} here, within a week.")


@require_POST
@in_project
def measure(request: HttpRequest, project: Project) -> HttpResponse:
    return start(agreement.plan(project, author=author(request)))


@never_cache
@in_project
def disputed(request: HttpRequest, project: Project) -> HttpResponse:
    labels, offset = disputes.disputed(project), number_in(request, "after")
    found = pager(disputes.discussions(project, labels[offset : offset + PAGE_SIZE + 1]), offset)
    return page(request, project, "team/disputes.html", "team", found=found, total=len(labels))


@never_cache
@in_project
def label(request: HttpRequest, project: Project, pk: int) -> HttpResponse:
    get_object_or_404(Label.objects.of(project), pk=pk)
    if request.method != "POST":
        return page(request, project, "team/label.html", "team", one=disputes.discussions(project, [pk])[0])
    if "text" in request.POST:
        disputes.comment(project, pk, request.POST["text"], author=author(request))
    else:
        given = forms.valid(VerdictForm(request.POST))
        judgement = verdicts.Judgement(pk, given["verdict"], given["relation"])
        verdicts.record(
            project,
            [judgement],
            author=author(request),
            seen=given["seen"] if role(request) == Role.OWNER else None,
        )
    back = request.headers.get("Referer", "")
    return redirect(back) if is_ours(request, back) else redirect("label", project.name, pk)
