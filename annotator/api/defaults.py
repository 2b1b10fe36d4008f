"""What the settings name. DRF loads these while it imports its own views, so they stand apart."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.pagination import LimitOffsetPagination

from annotator.services.people import accounts


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, None]:
        if user := accounts.holder_of(key):
            return user, None
        raise AuthenticationFailed("This token is unknown or was revoked.")


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = "annotator.api.defaults.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Pages(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000
