"""What the editor and the API may ask of a document. A mention is addressed by the span that it has now."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from annotator.services.store.mentions import MAX_TYPE_NAME
from mlcore.data import Span

_STORABLE = r"^[^\x00-\x1f\ud800-\udfff]*$"
Name = Annotated[str, Meta(pattern=_STORABLE)]
TypeName = Annotated[str, Meta(max_length=MAX_TYPE_NAME, pattern=_STORABLE)]


class _Edit(Struct, tag_field="do", forbid_unknown_fields=True, kw_only=True):
    pass


class Mark(_Edit, tag="mark"):
    """Add a mention, or change its type. With `was`, it is refused unless the mention has that type."""

    span: Span
    type: TypeName = ""
    was: Name | None = None
    suggested: bool = False

    def outcome(self, text: str) -> str:
        return self.type or "a mention"


class Resize(_Edit, tag="resize"):
    span: Span
    to: Span

    def outcome(self, text: str) -> str:
        return f"resized to “{text[slice(*self.to)][:60]}”"


class Link(_Edit, tag="link"):
    """Link a mention to the entity with this id, or to none."""

    span: Span
    entity: Name = ""

    def outcome(self, text: str) -> str:
        return f"linked to {self.entity or 'nothing'}"


class Delete(_Edit, tag="delete"):
    """Delete a mention with its labels, or dismiss a suggested one. `was` is as for marking."""

    span: Span
    was: Name | None = None

    def outcome(self, text: str) -> str:
        return "deleted"


class Judge(_Edit, tag="judge"):
    """Give a verdict on a label, which is added if need be. `to` is the relation that `other` means.

    With `create`, a relation that the project lacks is added.
    """

    head: Span
    tail: Span
    relation: Name
    verdict: Literal["right", "wrong", "other", "reversed"] = "right"
    to: Name = ""
    create: bool = False
    suggested: bool = False


class Complete(_Edit, tag="complete"):
    """Say that everything in the document is annotated, so that the rest may be taught as negatives."""

    complete: bool = True


Edit = Mark | Resize | Link | Delete | Judge | Complete
