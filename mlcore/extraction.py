"""What a span or pair model reads in a document."""

from msgspec import Struct
from msgspec.structs import replace

from mlcore.data import Document, Label, Mention, Span

MISTAKES = {
    "span": "Span",
    "entity_type": "Entity type",
    "relation_type": "Relation type",
    "direction": "Direction",
    "missed": "Missed",
    "spurious": "Spurious",
}


class FoundMention(Struct, frozen=True, gc=False):
    start: int
    end: int
    type: str
    score: float

    @property
    def span(self) -> Span:
        return self.start, self.end


class FoundLabel(Struct, frozen=True, gc=False):
    head: Span
    tail: Span
    relation: str
    score: float


class Extraction(Struct, gc=False):
    """`labels` join found mentions, or ones that the document already had.

    `mention_support` and `label_support` give the model's probability for each of the document's own
    annotations, or None for one that it cannot judge. `doubt` is the number of mistakes that it expects.
    """

    mentions: list[FoundMention] = []
    labels: list[FoundLabel] = []
    mention_support: list[float | None] = []
    label_support: list[float | None] = []
    doubt: float = 0

    def onto(self, document: Document) -> Document:
        """The document with these findings added to its own mentions, and in place of its labels."""
        mentions = {mention.span: mention for mention in document.mentions}
        for found in self.mentions:
            mentions.setdefault((found.start, found.end), Mention(found.start, found.end, type=found.type))
        places = {span: place for place, span in enumerate(mentions)}
        labels = tuple(Label(places[label.head], places[label.tail], label.relation) for label in self.labels)
        return replace(document, mentions=tuple(mentions.values()), labels=labels)


def as_posed(document: Document) -> Document:
    """What a model may see of a document that it is scored on: the mentions only of an incomplete one."""
    return replace(
        document, mentions=() if document.complete else document.mentions, labels=(), complete=False
    )
