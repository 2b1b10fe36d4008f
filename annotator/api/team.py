"""Members, agreement, disputes and comments."""

from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.access import InProject
from annotator.api.review_serializers import Page
from annotator.api.serializers import LabelId, settings_field
from annotator.api.views import started, starts_job
from annotator.models import Role
from annotator.services.people import agreement, disputes, team
from annotator.services.review import review_file, verdicts
from annotator.services.running import jobs


class Sharing(s.Serializer):
    settings = settings_field(team.SharingSettings)


class Member(s.Serializer):
    username = s.CharField()
    role = s.ChoiceField(Role.choices, allow_blank=True, help_text="Empty removes them.")


class Invite(s.Serializer):
    role = s.ChoiceField(Role.choices)


class Revert(s.Serializer):
    reviewer = s.CharField()


class NewComment(LabelId):
    text = s.CharField()


class Team(InProject):
    pagination_class = None

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def list(self, request: Request, project: str) -> Response:
        """The members, how bags are shared, and how much each reviewer has done."""
        members, done = team.members(self.project), agreement.throughput(self.project)
        return Response({"members": members, **team.sharing(self.project), "throughput": done})

    @extend_schema(request=Sharing, responses=OpenApiTypes.OBJECT)
    def create(self, request: Request, project: str) -> Response:
        """Change how bags are shared."""
        team.change_sharing(self.project, self.valid(Sharing)["settings"])
        return self.list(request, project)

    @extend_schema(request=Member, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def member(self, request: Request, project: str) -> Response:
        """Change a member's role."""
        given = self.valid(Member)
        team.set_role(self.project, team.member(self.project, given["username"]), given["role"])
        return self.list(request, project)

    @extend_schema(request=Invite, responses={201: OpenApiTypes.OBJECT})
    @action(detail=False, methods=["post"])
    def invite(self, request: Request, project: str) -> Response:
        """Make a link at which one person joins."""
        secret = team.invite(self.project, self.valid(Invite)["role"], inviter=request.user)
        return Response({"link": request.build_absolute_uri(reverse("join", args=[secret]))}, status=201)

    @starts_job()
    @action(detail=False, methods=["post"])
    def agreement(self, request: Request, project: str) -> Response:
        """Krippendorff's α by relation, and Cohen's κ for each two reviewers."""
        return started(jobs.submit(agreement.plan(self.project, author=self.author)))

    @extend_schema(request=Revert, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def revert(self, request: Request, project: str) -> Response:
        """Undo all of one person's decisions."""
        return Response(verdicts.revert(self.project, self.valid(Revert)["reviewer"], author=self.author))


class Discussions(InProject):
    """Labels with each reviewer's verdict and the comments. To adjudicate, send `position` as `seen`."""

    pagination_class = None

    def _answer(self, labels: list[int], status: int = 200) -> Response:
        return Response(
            {"position": self.project.position, "labels": disputes.records(self.project, labels)}, status
        )

    def _label(self, name: str) -> int:
        return review_file.LabelIds(self.project, [name])[name]

    @extend_schema(parameters=[Page], responses=OpenApiTypes.OBJECT)
    @action(detail=False)
    def disputed(self, request: Request, project: str) -> Response:
        asked = self.valid(Page)
        return self._answer(disputes.disputed(self.project)[asked["offset"] :][: min(asked["limit"], 500)])

    @extend_schema(parameters=[LabelId], responses=OpenApiTypes.OBJECT)
    @action(detail=False)
    def label(self, request: Request, project: str) -> Response:
        return self._answer([self._label(self.valid(LabelId)["id"])])

    @extend_schema(request=NewComment, responses={201: OpenApiTypes.OBJECT})
    @action(detail=False, methods=["post"])
    def comment(self, request: Request, project: str) -> Response:
        given = self.valid(NewComment)
        disputes.comment(self.project, label := self._label(given["id"]), given["text"], author=self.author)
        return self._answer([label], 201)
