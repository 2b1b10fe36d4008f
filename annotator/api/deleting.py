"""Deleting a corpus or a project."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.access import InProject
from annotator.api.views import started, starts_job
from annotator.models import Corpus
from annotator.services.project import corpora, deleting
from annotator.services.running import jobs
from mlcore.errors import InputError


class Confirmation(s.Serializer):
    name = s.CharField(help_text="The project's, once more.")


class Corpora(InProject):
    queryset = Corpus.objects.none()
    pagination_class = None

    @extend_schema(operation_id="corpora_list", responses=OpenApiTypes.OBJECT)
    def list(self, request: Request, project: str) -> Response:
        """With the deleted ones that can be brought back."""
        return Response(corpora.listed(self.project))

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def retrieve(self, request: Request, project: str, pk: str) -> Response:
        """What deleting it would take away."""
        return Response(corpora.contents(self.project, int(pk)))

    @starts_job()
    @action(detail=True, methods=["post"], url_path="delete")
    def remove(self, request: Request, project: str, pk: str) -> Response:
        return started(jobs.submit(corpora.plan_deletion(self.project, int(pk), author=self.author)))

    @starts_job()
    @action(detail=True, methods=["post"])
    def undelete(self, request: Request, project: str, pk: str) -> Response:
        return started(jobs.submit(corpora.plan_undeletion(self.project, int(pk), author=self.author)))


class WholeProject(InProject):
    @extend_schema(request=Confirmation, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["get", "post"], url_path="delete")
    def remove(self, request: Request, project: str) -> Response:
        """Say what deleting the project would take away. A POST deletes it."""
        gone = deleting.contents(self.project)
        if request.method == "POST":
            if self.valid(Confirmation)["name"] != project:
                raise InputError("Send the project's name to delete it.")
            deleting.delete(self.project)
        return Response(gone)
