from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
)
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from annotator.models import ApiToken, Project
from annotator.services.people import accounts, team, throttle
from annotator.views.base import is_ours
from mlcore.errors import InputError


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
    who = request.POST.get("username", ""), request.META.get("REMOTE_ADDR", "")
    if request.method == "POST" and not throttle.admits(*who):
        messages.error(request, "There were too many wrong passwords. Try again in 15 minutes.")
        return render(request, "accounts/login.html", {"form": AuthenticationForm()}, status=429)
    response = LoginView.as_view(template_name="accounts/login.html", extra_context=context)(request)
    if request.method == "POST" and response.status_code == 302:
        throttle.succeeded(*who)
    return response


def change_password(request: HttpRequest) -> HttpResponse:
    user = accounts.named(request.user.get_username())
    form = PasswordChangeForm(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed, and your other sessions are signed out.")
        return redirect("projects")
    return render(request, "accounts/password.html", {"form": form, "account": user})


@login_not_required
def reset_password(request: HttpRequest, secret: str) -> HttpResponse:
    if not (user := team.user_to_reset(secret)):
        return render(request, "accounts/ended.html", status=404)
    form = SetPasswordForm(user, request.POST or None)
    if form.is_valid():
        login(request, form.save())
        return redirect("projects")
    return render(request, "accounts/password.html", {"form": form, "account": user})


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    form: UserCreationForm = UserCreationForm(request.POST or None)
    invited, known = team.invitation(secret), request.user.is_authenticated
    if invited and request.method == "POST" and (known or form.is_valid()):
        with suppress(InputError), transaction.atomic():
            user: Any = request.user if known else form.save()
            team.join(invited, user)
            login(request, user)
            return redirect("overview", invited.project.name)
        invited = None
    if not invited:
        return render(request, "accounts/ended.html", status=404)
    return render(request, "accounts/join.html", {"form": form, "invitation": invited})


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
