"""The owner's first account, passwords and API tokens."""

import hashlib
import secrets

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils.crypto import constant_time_compare, salted_hmac

from annotator.models import ApiToken
from annotator.services.store import locks
from annotator.services.store.prepared import prepared
from mlcore.errors import InputError


def setup_token() -> str | None:
    """The secret in the link that creates the owner. It ends with the first account."""
    return (
        None if User.objects.exists() else salted_hmac("setup", "owner", algorithm="sha256").hexdigest()[:40]
    )


def is_setup_token(token: str) -> bool:
    expected = setup_token()
    return expected is not None and constant_time_compare(token, expected)


@locks.turn()
def create_owner(token: str, username: str, password: str) -> User:
    if not is_setup_token(token):
        raise InputError("This link has been used. Sign in instead.")
    return set_password(username, password)


def set_password(username: str, password: str) -> User:
    """It creates the account if there is none of that name. The first account is the owner's."""
    user = User.objects.filter(username=username).first() or User(
        username=username, is_superuser=not User.objects.exists()
    )
    try:
        validate_password(password, user)
        user.set_password(password)
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    user.save()
    return user


def named(username: str) -> User:
    if user := User.objects.filter(username=username).first():
        return user
    raise InputError(f"There is no account “{username}”. Create it with: relsift account NAME")


def create_token(user: User, name: str) -> str:
    secret, digest = new_secret()
    ApiToken.objects.create(user=user, name=name[:100], digest=digest)
    return secret


_holders = prepared(lambda digest: User.objects.filter(api_tokens__digest=digest, is_active=True))


def holder_of(secret: str) -> User | None:
    return next(iter(_holders(digest_of(secret))), None)


def new_secret() -> tuple[str, str]:
    """With the digest, which is all that is stored."""
    secret = secrets.token_urlsafe(32)
    return secret, digest_of(secret)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
