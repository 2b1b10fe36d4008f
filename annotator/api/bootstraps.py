from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.access import InProject
from annotator.api.serializers import id_field, settings_field
from annotator.api.views import started, starts_job
from annotator.models import Bootstrap
from annotator.services.bootstrap import bootstrapping, seeds
from annotator.services.running import jobs
from annotator.services.running.options import refuse_server_paths
from mlcore.bootstrap.settings import BootstrapSettings
from mlcore.ranking import RANKERS


class BootstrapSerializer(s.ModelSerializer):
    relation = s.CharField(source="relation.name")
    accepted = s.IntegerField()

    class Meta:
        model = Bootstrap
        fields = ["id", "relation", "author", "settings", "rounds", "accepted", "created_at"]


class Seeds(s.Serializer):
    relation = s.CharField()
    method = s.ChoiceField(RANKERS, default="hits-kmeans")
    k = s.IntegerField(default=10)


class Rounds(s.Serializer):
    rounds = s.IntegerField(default=1)


class Start(Seeds, Rounds):
    method = s.ChoiceField(RANKERS, default="", help_text="A ranker that picks k seeds from the labels.")
    pairs = s.ListField(child=s.CharField(), default=list, help_text="Each as “head → tail”.")
    wording = s.CharField(default="")
    settings = settings_field(BootstrapSettings)


class ProposalDecisions(s.Serializer):
    accept, ban, reopen = (s.ListField(child=id_field(), default=list, max_length=10_000) for _ in range(3))


class Bootstraps(ListModelMixin, InProject):
    serializer_class = BootstrapSerializer
    queryset = Bootstrap.objects.none()

    def get_queryset(self) -> Any:
        return bootstrapping.listed(self.project)

    @starts_job(Start)
    def create(self, request: Request, project: str) -> Response:
        """Look for more pairs of a relation in the corpus."""
        asked = self.valid(Start)
        refuse_server_paths(BootstrapSettings, asked["settings"])
        return started(jobs.submit(bootstrapping.plan(self.project, author=self.author, **asked)))

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def proposals(self, request: Request, project: str, pk: str) -> Response:
        """The seeds, and every round's patterns and pairs."""
        return Response(list(map(bootstrapping.record, self.get_object().proposals.all())))

    @extend_schema(request=ProposalDecisions, responses={204: None})
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, project: str, pk: str) -> Response:
        """Accept or ban proposals by their ids."""
        bootstrapping.decide(self.get_object(), author=self.author, **self.valid(ProposalDecisions))
        return Response(status=204)

    @starts_job(Rounds)
    @action(detail=True, methods=["post"])
    def rounds(self, request: Request, project: str, pk: str) -> Response:
        """Add the accepted pairs to the project, and then run this many rounds, which may be 0."""
        return started(
            jobs.submit(
                bootstrapping.plan_rounds(self.get_object(), author=self.author, **self.valid(Rounds))
            )
        )

    @starts_job(Seeds)
    @action(detail=False, methods=["post"])
    def seeds(self, request: Request, project: str) -> Response:
        """Only list the seeds that a ranker picks."""
        return started(jobs.submit(seeds.plan(self.project, author=self.author, **self.valid(Seeds))))
