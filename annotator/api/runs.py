from tempfile import TemporaryFile
from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import serializers as shapes
from annotator.api.access import InProject
from annotator.api.views import started, starts_job
from annotator.models import Evaluation, Run
from annotator.services.modelling import activation, prediction, runs
from annotator.services.running import jobs
from annotator.services.scoring import charts, comparison, evaluation, scored_bags, span_evaluation
from mlcore.errors import InputError


class Runs(ListModelMixin, RetrieveModelMixin, InProject):
    serializer_class = shapes.RunSerializer
    queryset = Run.objects.none()

    def get_queryset(self) -> Any:
        return self.project.runs.prefetch_related("evaluations")

    @starts_job(shapes.Evaluate)
    @action(detail=True, methods=["post"])
    def evaluate(self, request: Request, project: str, pk: str) -> Response:
        """Score it against the reviewed labels as they are now; by default, on the test split."""
        return started(
            jobs.submit(evaluation.plan(self.get_object(), author=self.author, **self.valid(shapes.Evaluate)))
        )

    @starts_job(shapes.OnSplit)
    @action(detail=True, methods=["post"])
    def predict(self, request: Request, project: str, pk: str) -> Response:
        """Predict for each bag or document, in a file to be fetched from the job."""
        return started(
            jobs.submit(prediction.plan(self.get_object(), author=self.author, **self.valid(shapes.OnSplit)))
        )

    @extend_schema(parameters=[shapes.MistakeQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def mistakes(self, request: Request, project: str, pk: str) -> Response:
        """Where the latest evaluation of a SpERT run or a pair model differs from the annotations."""
        if (run := self.get_object()).kind == "bag":
            raise InputError("A bag model's mistakes are the bags of its evaluation.")
        scored = runs.latest_evaluation(run)
        return Response(span_evaluation.mistakes(scored, **self.valid(shapes.MistakeQuery)))

    @starts_job(shapes.Compare)
    @action(detail=False, methods=["post"])
    def compare(self, request: Request, project: str) -> Response:
        """Score bag models on the same labels, with intervals for their differences. By default, all."""
        asked = self.valid(shapes.Compare)
        return started(
            jobs.submit(
                comparison.plan(self.project, asked["runs"], author=self.author, split=asked["split"])
            )
        )

    @extend_schema(parameters=[shapes.DisagreementQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def disagreements(self, request: Request, project: str, pk: str) -> Response:
        """The bags to which it and another run give different relations, from their latest comparison."""
        asked = self.valid(shapes.DisagreementQuery)
        both = scored_bags.on_same_rows(self.get_object(), runs.find(self.project, asked.pop("other")))
        return Response(scored_bags.disagreements(*both, **asked))

    @starts_job()
    @action(detail=True, methods=["post"])
    def activate(self, request: Request, project: str, pk: str) -> Response:
        """Make it the active model of its kind."""
        return started(jobs.submit(activation.plan(self.get_object(), author=self.author)))

    @starts_job()
    @action(detail=True, methods=["post"])
    def rollback(self, request: Request, project: str, pk: str) -> Response:
        """Go back from this active run to the one that was active before."""
        return started(jobs.submit(activation.plan_rollback(self.get_object(), author=self.author)))

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True)
    def download(self, request: Request, project: str, pk: str) -> FileResponse:
        """The model, for `mlcore.models.load`."""
        run, stream = self.get_object(), TemporaryFile()  # noqa: SIM115  (the response closes it)
        runs.write_zip(run, stream)
        stream.seek(0)
        return FileResponse(stream, as_attachment=True, filename=f"run-{run.pk}.zip")


class Evaluations(RetrieveModelMixin, InProject):
    """Of bag models."""

    serializer_class = shapes.EvaluationSerializer
    queryset = Evaluation.objects.none()

    def get_queryset(self) -> Any:
        return Evaluation.objects.filter(run__in=self.project.runs.of_kind("bag"))

    @extend_schema(parameters=[shapes.CellQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def bags(self, request: Request, project: str, pk: str) -> Response:
        """The bags in a cell of its confusion table, or the mistakes in a row, a column or all of it."""
        return Response(scored_bags.in_cell(self.get_object(), **self.valid(shapes.CellQuery)))

    @extend_schema(parameters=[shapes.CurveQuery], responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=False)
    def curves(self, request: Request, project: str) -> HttpResponse:
        """The precision-recall curves of some evaluations, as one file."""
        asked = self.valid(shapes.CurveQuery)
        write, content_type = charts.FILES[asked["type"]]
        found = [get_object_or_404(self.get_queryset(), pk=pk) for pk in asked["ids"]]
        disposition = f'attachment; filename="curves.{asked["type"]}"'
        return HttpResponse(write(found), content_type, headers={"Content-Disposition": disposition})
