"""Which project a call may reach, and how a refusal is answered."""

from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.response import Response
from rest_framework.views import exception_handler
from rest_framework.viewsets import GenericViewSet

from annotator.models import Project
from mlcore.errors import InputError


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=400)
    return exception_handler(error, context)


class InProject(GenericViewSet):
    """Everything under /api/projects/{project}/."""

    lookup_value_regex = r"\d{1,18}"

    @cached_property
    def project(self) -> Project:
        return get_object_or_404(Project.objects.open_to(self.request.user), name=self.kwargs["project"])

    @property
    def author(self) -> str:
        return self.request.user.get_username()

    def valid(self, serializer: Any) -> dict[str, Any]:
        """The request's body, or for a GET its query."""
        self.project  # noqa: B018  (an outsider gets 404, not the rules)
        received = serializer(
            data=self.request.query_params if self.request.method == "GET" else self.request.data
        )
        received.is_valid(raise_exception=True)
        return dict(received.validated_data)
