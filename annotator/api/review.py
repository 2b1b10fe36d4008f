"""The queue, verdicts, and what is built on the flags."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api import review_serializers as shapes
from annotator.api.access import InProject
from annotator.models import Audit, Change, Role
from annotator.services.review import audits, bulk, facts, history, listing, review_file, verdicts


class Lists(InProject):
    pagination_class = None

    @extend_schema(parameters=[shapes.QueueQuery], responses=shapes.QueuedLabel(many=True))
    @action(detail=False)
    def queue(self, request: Request, project: str) -> Response:
        """Labels in the order in which to review them."""
        return Response(list(listing.queue(self.project, **self.valid(shapes.QueueQuery))))

    @extend_schema(parameters=[shapes.PatternQuery], responses=shapes.Pattern(many=True))
    @action(detail=False)
    def patterns(self, request: Request, project: str) -> Response:
        """Labels grouped by their relation and the wording between their mentions."""
        return Response(listing.pattern_records(self.project, **self.valid(shapes.PatternQuery)))


@extend_schema_view(list=extend_schema(parameters=[shapes.HistoryQuery]))
class Decisions(ListModelMixin, InProject):
    """Verdicts that were given together, and are undone together."""

    serializer_class = shapes.DecisionSerializer
    queryset = Change.objects.none()
    lookup_field = "token"
    lookup_value_regex = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

    def get_queryset(self) -> Any:
        return history.decisions(self.project, **self.valid(shapes.HistoryQuery))

    @extend_schema(request=shapes.Decide, responses={201: shapes.Recorded})
    def create(self, request: Request, project: str) -> Response:
        options = self.valid(shapes.Decide)
        given, options["seen"] = options.pop("verdicts"), self.as_owner_saw(options["seen"])
        ids = review_file.LabelIds(self.project, [row["id"] for row in given])
        judgements = [
            verdicts.Judgement(ids[row["id"]], row["verdict"], row["relation"], row["suggested"])
            for row in given
        ]
        change = verdicts.record(self.project, judgements, author=self.author, **options)
        return Response({"token": change.token, "outcomes": history.outcomes(change)}, status=201)

    @extend_schema(request=None, responses=shapes.Recorded)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, project: str, token: str) -> Response:
        undone = verdicts.undo(
            self.project, UUID(token), author=self.author, own_only=self.role != Role.OWNER
        )
        return Response({"token": token, "outcomes": history.outcomes(undone)})


class Bulk(InProject):
    """One verdict for every unreviewed label of a pattern or a search."""

    pagination_class = None

    @extend_schema(parameters=[shapes.Selection], responses=shapes.BulkPreview)
    @action(detail=False)
    def preview(self, request: Request, project: str) -> Response:
        return Response(listing.bulk_preview(self.project, **self.valid(shapes.Selection)))

    @extend_schema(request=shapes.BulkDecision, responses={201: shapes.DecisionSerializer})
    def create(self, request: Request, project: str) -> Response:
        given = self.valid(shapes.BulkDecision)
        options = {
            "digest": given.pop("digest"),
            "verdict": given.pop("verdict"),
            "relation": given.pop("to"),
            "token": given.pop("token", None),
        }
        change = bulk.decide(
            self.project, listing.filters_of(self.project, **given), author=self.author, **options
        )
        return Response(
            shapes.DecisionSerializer(history.decisions(self.project).get(pk=change.pk)).data, status=201
        )


class Audits(InProject):
    """Random samples to judge blind. Pass one's id as `audit` to the queue and to decisions."""

    serializer_class = shapes.AuditReport
    queryset = Audit.objects.none()
    pagination_class = None

    def get_queryset(self) -> Any:
        return self.project.audits.all()

    def list(self, request: Request, project: str) -> Response:
        return Response([audits.report(drawn).as_dict() for drawn in self.get_queryset()])

    def retrieve(self, request: Request, project: str, pk: str) -> Response:
        return Response(audits.report(self.get_object()).as_dict())

    @extend_schema(request=shapes.Draw, responses={201: shapes.AuditReport})
    def create(self, request: Request, project: str) -> Response:
        return Response(
            audits.report(audits.start(self.project, **self.valid(shapes.Draw))).as_dict(), status=201
        )


class Facts(InProject):
    """What the sentences state and the knowledge base lacks."""

    pagination_class = None

    @extend_schema(parameters=[shapes.Page], responses=shapes.NewFact(many=True))
    def list(self, request: Request, project: str) -> Response:
        return Response(listing.fact_records(self.project, **self.valid(shapes.Page)))

    @extend_schema(request=shapes.FactDecision, responses={201: shapes.FactDecision})
    def create(self, request: Request, project: str) -> Response:
        """Accept one into the knowledge base, or refuse it."""
        given = self.valid(shapes.FactDecision)
        facts.decide(
            self.project,
            head=given["head_id"],
            relation=given["relation"],
            tail=given["tail_id"],
            accept=given["accept"],
            author=self.author,
        )
        return Response(given, status=201)
