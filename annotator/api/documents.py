"""Documents with their annotations, as the editor reads and changes them."""

from typing import Any

import msgspec
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.access import InProject
from annotator.api.review_serializers import seen_field
from annotator.models import Document, Role
from annotator.services.editor import editing, edits, extracting, readings, sheet
from annotator.services.project import browsing
from annotator.services.running import jobs

MAX_EDITS = 2_000


@extend_schema_field({"anyOf": list(msgspec.json.schema_components([edits.Edit])[1].values())})
class EditField(s.Field):
    def to_internal_value(self, data: Any) -> edits.Edit:
        try:
            return msgspec.convert(data, edits.Edit)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise s.ValidationError(str(error)) from None


class Edits(s.Serializer):
    edits = s.ListField(child=EditField(), allow_empty=False, max_length=MAX_EDITS)
    token = s.UUIDField(required=False, help_text="Makes a retry harmless, and names the decision to undo.")
    seen = seen_field()


class Search(s.Serializer):
    search = s.CharField(default="", allow_blank=True, max_length=200)


class DocumentsQuery(Search):
    after = s.CharField(default="", help_text="As the page before gave it.")


class Stretch(s.Serializer):
    start = s.IntegerField(
        default=0, min_value=0, max_value=2**31, help_text=f"{sheet.STRETCH:,} characters come at a time."
    )
    text = s.BooleanField(default=True)


class NextQuery(s.Serializer):
    queue = s.ChoiceField(list(readings.QUEUES.items()), default="open")
    after = s.IntegerField(default=None, min_value=1, max_value=2**62)


class Documents(InProject):
    queryset = Document.objects.none()
    pagination_class = None

    def get_object(self) -> Document:
        return get_object_or_404(Document.objects.of(self.project), pk=self.kwargs["pk"])

    @extend_schema(operation_id="documents_list", parameters=[DocumentsQuery], responses=OpenApiTypes.OBJECT)
    def list(self, request: Request, project: str) -> Response:
        """A page of documents, and where the next starts."""
        asked = self.valid(DocumentsQuery)
        found = browsing.documents(self.project, asked["search"], asked["after"])
        results = [
            {"id": one.pk, "name": str(one), "complete": one.complete, "excerpt": one.excerpt}
            for one in found.items
        ]
        return Response({"results": results, "after": found.after or None})

    @extend_schema(parameters=[Stretch], responses=OpenApiTypes.OBJECT)
    def retrieve(self, request: Request, project: str, pk: str) -> Response:
        """Its text, mentions, labels and suggestions. Spans count code points, end exclusive."""
        asked = self.valid(Stretch)
        found = sheet.of(self.project, self.get_object(), asked["start"])
        return Response({name: value for name, value in found.items() if asked.get(name) is not False})

    @extend_schema(parameters=[NextQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=False)
    def next(self, request: Request, project: str) -> Response:
        """The id of the document to annotate next, or null."""
        return Response({"id": readings.next_document(self.project, **self.valid(NextQuery))})

    @extend_schema(request=Edits, responses={201: OpenApiTypes.OBJECT})
    @action(detail=True, methods=["post"])
    def edits(self, request: Request, project: str, pk: str) -> Response:
        """Change its annotations: all of the edits or none. They are one decision, and are undone as one."""
        given = self.valid(Edits)
        change = editing.apply(
            self.project,
            self.get_object(),
            given.pop("edits"),
            author=self.author,
            is_owner=self.role == Role.OWNER,
            **given,
        )
        return Response({"token": change.token}, status=201)

    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["post"])
    def suggest(self, request: Request, project: str, pk: str) -> Response:
        """Have the active SpERT run read it now, with its mentions as they are."""
        return Response(
            jobs.answer(extracting.plan(self.project, author=self.author, document=self.get_object()))
        )


class Entities(InProject):
    pagination_class = None

    @extend_schema(parameters=[Search], responses=OpenApiTypes.OBJECT)
    def list(self, request: Request, project: str) -> Response:
        """The few entities that fit a name, an alias or an id best."""
        return Response(sheet.entities(self.project, self.valid(Search)["search"]))
