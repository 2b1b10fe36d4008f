from typing import Any

from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from annotator.api import serializers as shapes
from annotator.api.access import InProject
from annotator.models import Job, Predicate, Project, Relation
from annotator.services.editor import extracting
from annotator.services.exports import exporting, snapshot_changes
from annotator.services.flags import cross_check, flag_state
from annotator.services.imports import alignment, parses, predicates, uploads
from annotator.services.modelling import advice, tuning
from annotator.services.project import deleting, projects, restructuring, stats
from annotator.services.review import paths
from annotator.services.running import jobs
from annotator.services.running.options import refuse_server_paths
from annotator.services.store import schema, sentence_range, snapshots
from mlcore.models import MODELS


def starts_job(request: Any = None) -> Any:
    return extend_schema(request=request, responses={202: shapes.JobSerializer})


def started(job: Job) -> Response:
    return Response(shapes.JobSerializer(job).data, status=202)


class Projects(ListModelMixin, GenericViewSet):
    serializer_class = shapes.ProjectSerializer
    queryset = Project.objects.none()

    def get_queryset(self) -> Any:
        return Project.objects.open_to(self.request.user)

    def create(self, request: Request) -> Response:
        received = self.get_serializer(data=request.data)
        received.is_valid(raise_exception=True)
        project = projects.create(received.validated_data["name"], owner=request.user)
        return Response(self.get_serializer(project).data, status=201)

    @action(detail=False, methods=["post"])
    def undelete(self, request: Request) -> Response:
        """Bring back the project of this name that was deleted last."""
        received = self.get_serializer(data=request.data)
        received.is_valid(raise_exception=True)
        deleting.undelete(project := deleting.deleted_named(received.validated_data["name"], request.user))
        return Response(self.get_serializer(project).data)


class Loop(InProject):
    """The steps of the loop."""

    pagination_class = None

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=False)
    def stats(self, request: Request, project: str) -> Response:
        """Count what the project holds."""
        return Response(stats.summary(self.project))

    @starts_job(shapes.Import)
    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser])
    def imports(self, request: Request, project: str) -> Response:
        """Import text, labelled sentences, triples or a relations table. All or nothing."""
        options = self.valid(shapes.Import)
        upload = uploads.store(self.project, options.pop("files"))
        return started(jobs.submit(uploads.plan(upload, options.pop("kind"), author=self.author, **options)))

    @starts_job(shapes.Align)
    @action(detail=False, methods=["post"])
    def align(self, request: Request, project: str) -> Response:
        """Label the raw corpora by the triples. Settings that are left out stay as they were."""
        return started(
            jobs.submit(alignment.plan_from_web(self.project, author=self.author, **self.valid(shapes.Align)))
        )

    @starts_job(shapes.Train)
    @action(detail=False, methods=["post"])
    def train(self, request: Request, project: str) -> Response:
        """Train on a snapshot of the labels, and score the run."""
        return started(
            jobs.submit(uploads.plan_training(self.project, author=self.author, **self.valid(shapes.Train)))
        )

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=False)
    def models(self, request: Request, project: str) -> Response:
        """List the models with their estimated training time, and recommend one."""
        return Response(advice.summary(self.project))

    @starts_job(shapes.Tune)
    @action(detail=False, methods=["post"])
    def tune(self, request: Request, project: str) -> Response:
        """Score a grid of settings on folds of the train split."""
        return started(
            jobs.submit(
                tuning.plan(self.project, author=self.author, from_web=True, **self.valid(shapes.Tune))
            )
        )

    @starts_job(shapes.Flag)
    @action(detail=False, methods=["post"])
    def flag(self, request: Request, project: str) -> Response:
        """Estimate for every label whether it is wrong. Settings that are left out stay as they were."""
        options = self.valid(shapes.Flag)
        flag_state.change_settings(self.project, options.pop("settings"), from_web=True)
        planned = cross_check.before(flag_state.plan(self.project, author=self.author, **options))
        return started([jobs.submit(job) for job in planned][-1])

    @starts_job(shapes.CrossCheck)
    @action(detail=False, methods=["post"])
    def crosscheck(self, request: Request, project: str) -> Response:
        """Look for errors and omissions in the complete documents, for the flags and the editor."""
        given = self.valid(shapes.CrossCheck)
        refuse_server_paths(
            MODELS[given["model"] or cross_check.usual_model(self.project)].settings, given["settings"]
        )
        return started(jobs.submit(cross_check.plan(self.project, author=self.author, **given)))

    @extend_schema(request=shapes.Sentences, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["get", "post"])
    def sentences(self, request: Request, project: str) -> Response:
        """Read or change the sentence range and the parser. It also counts the labels by distance."""
        if request.method == "POST":
            sentence_range.change(
                self.project, self.valid(shapes.Sentences)["settings"], author=self.author, from_web=True
            )
        return Response(parses.overview(self.project))

    @starts_job()
    @action(detail=False, methods=["post"])
    def parse(self, request: Request, project: str) -> Response:
        """Parse the documents that have no parse yet."""
        return started(jobs.submit(parses.plan(self.project, author=self.author)))

    @extend_schema(request=shapes.LabelId, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def path(self, request: Request, project: str) -> Response:
        """The dependency path between a label's mentions, at once. Its edges count its words."""
        return Response(
            jobs.answer(paths.plan_by_id(self.project, author=self.author, **self.valid(shapes.LabelId)))
        )

    @extend_schema(request=shapes.Extract, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def extract(self, request: Request, project: str) -> Response:
        """Find mentions and relations in a text, at once. A label's head and tail count the mentions."""
        return Response(
            jobs.answer(extracting.plan(self.project, author=self.author, **self.valid(shapes.Extract)))
        )

    @starts_job(shapes.Export)
    @action(detail=False, methods=["post"])
    def exports(self, request: Request, project: str) -> Response:
        """Write a snapshot to a file, to be fetched from the job."""
        return started(
            jobs.submit(exporting.plan(self.project, author=self.author, **self.valid(shapes.Export)))
        )

    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["get", "post"], url_path="snapshots")
    def list_snapshots(self, request: Request, project: str) -> Response:
        """List them, the newest first. A POST takes one of the project as it is."""
        if request.method == "POST":
            snapshots.take(self.project)
        return Response({"snapshots": snapshots.listed(self.project)})

    @starts_job(shapes.SnapshotPair)
    @action(detail=False, methods=["post"])
    def diff(self, request: Request, project: str) -> Response:
        """Compare the labels of two snapshots. The job's file lists every difference."""
        return started(
            jobs.submit(
                snapshot_changes.plan(self.project, author=self.author, **self.valid(shapes.SnapshotPair))
            )
        )


class Relations(ListModelMixin, RetrieveModelMixin, InProject):
    serializer_class = shapes.RelationSerializer
    queryset = Relation.objects.none()

    def get_queryset(self) -> Any:
        return Relation.objects.of(self.project)

    def create(self, request: Request, project: str) -> Response:
        relation = schema.save_relation(self.project, None, **self.valid(self.serializer_class))
        return Response(self.get_serializer(relation).data, status=201)

    def partial_update(self, request: Request, project: str, pk: str) -> Response:
        """Edit or rename it."""
        relation, received = self.get_object(), self.get_serializer(data=request.data, partial=True)
        received.is_valid(raise_exception=True)
        return Response(
            self.get_serializer(schema.save_relation(self.project, relation, **received.validated_data)).data
        )

    @starts_job(shapes.Restructure)
    @action(detail=True, methods=["post"])
    def restructure(self, request: Request, project: str, pk: str) -> Response:
        """Merge it into another relation, invert it, or both. Verdicts follow."""
        options = self.valid(shapes.Restructure)
        return started(
            jobs.submit(restructuring.plan(self.project, self.get_object(), author=self.author, **options))
        )


class Predicates(InProject):
    """The relation names of the knowledge base."""

    serializer_class = shapes.PredicateSerializer
    queryset = Predicate.objects.none()
    pagination_class = None

    def list(self, request: Request, project: str) -> Response:
        return Response(self.get_serializer(predicates.with_triples(self.project), many=True).data)

    @extend_schema(request=shapes.PredicateChoice, responses=shapes.PredicateSerializer(many=True))
    @action(detail=False, methods=["post"])
    def choose(self, request: Request, project: str) -> Response:
        """Say which ones the next alignment uses."""
        predicates.choose(self.project, **self.valid(shapes.PredicateChoice))
        return self.list(request, project)


class Jobs(ListModelMixin, RetrieveModelMixin, InProject):
    serializer_class = shapes.JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> Any:
        return self.project.jobs.listed()

    @starts_job()
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, project: str, pk: str) -> Response:
        jobs.cancel(self.get_object())
        return started(self.get_object())

    @starts_job()
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, project: str, pk: str) -> Response:
        """Start a failed or cancelled job anew."""
        return started(jobs.retry(self.get_object(), author=self.author))

    @extend_schema(
        parameters=[
            OpenApiParameter("name", description="One of those that the result lists under `beside`.")
        ],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    @action(detail=True)
    def file(self, request: Request, project: str, pk: str) -> FileResponse:
        """The export or predictions, an import's bad rows, or the triples that an alignment did not find."""
        if path := jobs.file_of(self.get_object(), request.query_params.get("name", "")):
            return FileResponse(path.open("rb"), as_attachment=True, content_type="application/octet-stream")
        raise Http404("This job has no file.")
