"""Which project a call may reach, and how a refusal is answered."""

from functools import cached_property
from typing import Any

from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler
from rest_framework.viewsets import GenericViewSet

from annotator import routes
from annotator.i18n.messages import translated
from annotator.models import Project, Role
from annotator.services.people import team
from annotator.services.store import stale
from mlcore.errors import InputError


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, stale.Conflict):
        return Response(
            {"detail": translated(error), "versions": [one._asdict() for one in error.versions]}, status=409
        )
    if isinstance(error, InputError):
        return Response({"detail": translated(error)}, status=400)
    return exception_handler(error, context)


class InProject(GenericViewSet):
    """Everything under /api/projects/{project}/."""

    lookup_value_regex = r"\d{1,18}"

    @cached_property
    def _opened(self) -> tuple[Project, Role]:
        return team.open_project(self.kwargs["project"], self.request.user)

    @property
    def project(self) -> Project:
        return self._opened[0]

    @property
    def role(self) -> Role:
        return self._opened[1]

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        # The schema is drawn up without a project.
        if "project" in self.kwargs and (refusal := routes.refusal(request, self.role)):
            raise PermissionDenied({"detail": translated(refusal), "code": "role"})

    def as_owner_saw(self, seen: int | None) -> int | None:
        """Only an owner's verdicts overrule those that they have seen."""
        return seen if self.role == Role.OWNER else None

    @property
    def author(self) -> str:
        return self.request.user.get_username()

    def valid(self, serializer: Any) -> dict[str, Any]:
        """The request's body, or for a GET its query."""
        received = serializer(
            data=self.request.query_params if self.request.method == "GET" else self.request.data
        )
        received.is_valid(raise_exception=True)
        return dict(received.validated_data)
