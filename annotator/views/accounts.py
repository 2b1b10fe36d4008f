from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from annotator.models import ApiToken, Project
from annotator.services import accounts
from annotator.views.base import is_ours


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.is_setup_token(token):
        return redirect("login")
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if form.is_valid():
        login(
            request,
            accounts.create_owner(token, form.cleaned_data["username"], form.cleaned_data["password1"]),
        )
        destination = request.GET.get("next", "")
        return redirect(destination if is_ours(request, destination) else "projects")
    return render(request, "accounts/setup.html", {"form": form})


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    context = {"needs_owner": accounts.setup_token() is not None}
    return LoginView.as_view(template_name="accounts/login.html", extra_context=context)(request)


def tokens(request: HttpRequest) -> HttpResponse:
    own, secret = ApiToken.objects.filter(user=request.user.pk), None
    if (revoked := request.POST.get("revoke", "")).isdecimal():
        own.filter(pk=int(revoked)).delete()
    elif request.method == "POST":
        secret = accounts.create_token(
            accounts.named(request.user.get_username()), request.POST.get("name") or "Unnamed"
        )
    context = {"tokens": own, "secret": secret, "projects": Project.objects.open_to(request.user)}
    return render(request, "accounts/tokens.html", context)


def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/api_docs.html")
