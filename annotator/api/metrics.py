from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.views import APIView

from annotator.services.running import health


class Metrics(APIView):
    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """Requests, jobs and workers, for Prometheus."""
        if not getattr(request.user, "is_superuser", False):
            raise PermissionDenied("This is for the installation's owner.")
        return HttpResponse(health.metrics(), CONTENT_TYPE_LATEST)
