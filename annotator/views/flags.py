import msgspec
from django.http import HttpRequest, HttpResponse

from annotator.models import Project
from annotator.services.flags import cross_check, flag_state
from annotator.views import forms
from annotator.views.base import author, in_project, page, start, was
from annotator.views.projects import standing
from mlcore.flags.settings import FlagSettings


@in_project
def flags(request: HttpRequest, project: Project) -> HttpResponse:
    current = msgspec.to_builtins(flag_state.current_settings(project))
    form = forms.SettingsForm(FlagSettings, request.POST or None, initial=current)
    if form.is_valid():
        flag_state.change_settings(project, form.cleaned_data, from_web=True, was=was(request))
        return start(*cross_check.before(flag_state.plan(project, author=author(request))))
    return page(request, project, "review/flags.html", "review", form=form, **standing(project))
