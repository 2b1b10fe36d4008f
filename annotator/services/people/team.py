"""A project's members, their roles, and invitations."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from msgspec import Meta, Struct

from annotator.models import Invitation, Membership, Project, Role
from annotator.services.people import accounts
from annotator.services.running import options
from annotator.services.store import locks, stale
from annotator.services.store.prepared import prepared
from mlcore.errors import InputError

INVITATION_LASTS = timedelta(days=7)


class SharingSettings(Struct, frozen=True, forbid_unknown_fields=True):
    shared_bags: Annotated[
        float, Meta(ge=0, le=1, description="The share of bags that goes to several reviewers, blind.")
    ] = 0.1
    opinions: Annotated[int, Meta(ge=2, le=10, description="How many reviewers such a bag goes to.")] = 2


def sharing(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in SharingSettings.__struct_fields__}


@locks.in_turn
def change_sharing(project: Project, values: Mapping[str, Any], was: stale.Values | None = None) -> None:
    project.refresh_from_db()
    chosen = options.parse(SharingSettings, sharing(project) | stale.merged(sharing(project), values, was))
    project.shared_bags, project.opinions = chosen.shared_bags, chosen.opinions
    project.save(update_fields=SharingSettings.__struct_fields__)


_named = prepared(lambda name: Project.objects.kept().filter(name=name))
_role = prepared(
    lambda project, user: Membership.objects.filter(project=project, user=user).values_list("role")
)


def open_project(name: str, user: Any) -> tuple[Project, Role]:
    """With the user's role in it. The installation's owner owns every project."""
    for project in _named(name):
        for (role,) in [(Role.OWNER,)] if user.is_superuser else _role(project, user.pk):
            return project, Role(role)
    raise Http404("There is no such project, or you are no member of it.")


def members(project: Project) -> dict[str, str]:
    return dict(project.memberships.order_by("user__username").values_list("user__username", "role"))


def member(project: Project, username: str) -> User:
    if user := User.objects.filter(username=username, memberships__project=project).first():
        return user
    raise InputError(f"“{username}” is no member of {project}. Send them an invitation.")


@locks.in_turn
def set_role(project: Project, user: User, role: str) -> None:
    """No role removes them. Their verdicts stay."""
    owners = list(project.memberships.filter(role=Role.OWNER).values_list("user", flat=True))
    if role != Role.OWNER and not user.is_superuser:
        if owners == [user.pk]:
            raise InputError(f"{user} is the only owner of {project}. Make someone else an owner first.")
        project.invitations.filter(inviter=user).delete()
    if role:
        project.memberships.update_or_create(user=user, defaults={"role": role})
    else:
        project.memberships.filter(user=user).delete()


def invite(project: Project, role: str, *, inviter: Any) -> str:
    """Return the secret of its link, which works once."""
    secret, digest = accounts.new_secret()
    project.invitations.create(
        inviter=inviter, role=role, digest=digest, expires_at=timezone.now() + INVITATION_LASTS
    )
    return secret


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).order_by("pk")


def invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=accounts.digest_of(secret)).first()


@transaction.atomic
def join(invited: Invitation, user: Any) -> None:
    """It never lowers a role."""
    if not open_invitations().filter(pk=invited.pk).delete()[0]:
        raise InputError("This invitation has just been used.")
    own, _ = Membership.objects.get_or_create(
        project=invited.project, user=user, defaults={"role": invited.role}
    )
    if not Role(own.role).covers(Role(invited.role)):
        set_role(invited.project, user, invited.role)


def may_reset(owner: Any, user: User) -> bool:
    """Whoever has the link can sign in as the user, so it must open nothing that is closed to them."""
    if owner.is_superuser:
        return True
    owned = Membership.objects.filter(user=owner, role=Role.OWNER).values("project")
    return (
        not user.is_superuser and not Membership.objects.filter(user=user).exclude(project__in=owned).exists()
    )


def reset_secret(project: Project, username: str, *, owner: Any) -> str:
    """For a link at which the member sets a new password."""
    user = member(project, username)
    if not may_reset(owner, user):
        raise InputError(f"{user} is also in projects that you do not own. Ask the installation's owner.")
    return signing.dumps([owner.pk, user.pk, default_token_generator.make_token(user)], salt="reset")


def user_to_reset(secret: str) -> User | None:
    """The link ends after a day, with the next sign-in, or when its maker could no longer make it."""
    try:
        owner_id, user_id, token = signing.loads(secret, salt="reset")
    except signing.BadSignature:
        return None
    owner, user = (User.objects.filter(pk=pk).first() for pk in (owner_id, user_id))
    shares_a_project = (
        owner and user and (owner.is_superuser or Membership.objects.filter(user=user).exists())
    )
    return (
        user
        if user
        and shares_a_project
        and may_reset(owner, user)
        and default_token_generator.check_token(user, token)
        else None
    )
