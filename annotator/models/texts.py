from collections.abc import Sequence
from typing import Self

import msgspec
from django.db import models
from xxhash import xxh3_64_intdigest

from annotator.models.knowledge import Entity
from annotator.models.log import Change, Logged, LoggedQuerySet, link, text
from annotator.models.projects import Project
from mlcore import data
from mlcore.data import Span

_decode_spans = msgspec.json.Decoder(list[Span]).decode


def digest_of(content: str) -> int:
    """63 bits, to fit a signed column."""
    return xxh3_64_intdigest(content.encode()) >> 1


class Corpus(Logged):
    name = models.TextField()

    def __str__(self) -> str:
        return self.name


class Deletion(models.Model):
    """Of a corpus. Taking it back revives the rows, so this remembers that snapshots in between lack them."""

    corpus = link(Corpus)
    change = models.OneToOneField(Change, models.CASCADE, related_name="+")
    ended = models.ForeignKey(Change, models.CASCADE, null=True, related_name="+")
    is_final = models.BooleanField(default=False, help_text="It can no longer be taken back.")
    is_erased = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"deletion of {self.corpus}"


class DocumentQuerySet(LoggedQuerySet["Document"]):
    def visible(self, project: Project, position: int | None = None) -> Self:
        found = super().visible(project, position)
        if position is None:
            return found
        away = Deletion.objects.filter(
            change__project=project, change__position__lte=position, ended__position__gt=position
        )
        return found.exclude(corpus__in=away.values("corpus"))


class Document(Logged):
    corpus = link(Corpus)
    name = text(help_text="The id that its file gave it, or the file's name.")
    digest = models.BigIntegerField()
    length = models.IntegerField()
    raw = models.BooleanField(help_text="It came without labels, so alignment reads it.")
    split = text(help_text="The one that the user gave it; otherwise its text decides.")
    came_complete = models.BooleanField(db_default=False, help_text="Its file annotated all of it.")
    complete = models.BooleanField(db_default=False, help_text="What that and the completions come to now.")
    extra = text(help_text="The other fields of its record, as JSON.")
    tokens = text(help_text="The imported tokens, as a JSON list of spans.")
    sentences = text(help_text="As JSON. If empty, a raw one is split as needed, and any other is one.")
    # Last, because SQLite reads a row up to the column it needs.
    text = models.TextField()

    objects = DocumentQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        indexes = [
            models.Index(fields=["project", "digest"]),
            models.Index(fields=["project", "complete"], condition=models.Q(complete=True), name="complete"),
        ]

    def __str__(self) -> str:
        return document_id(self.pk, self.name)


class Recurrence(Logged):
    """A further corpus that brought a document, and so keeps it if its own is deleted."""

    corpus = link(Corpus)
    document = link(Document, index=True)

    def __str__(self) -> str:
        return f"{self.document} in {self.corpus}"


def document_id(pk: int, name: str) -> str:
    return name or f"document-{pk}"


class Parse(Logged):
    """It fits every text that has the same characters, spaces aside, and its offsets count those alone."""

    key = models.BigIntegerField()
    parser = text(help_text="Empty if it was imported.")
    tree = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project", "key"])]

    def __str__(self) -> str:
        return f"parse by {self.parser or 'import'}"


def spans_from(stored: str) -> list[Span]:
    return _decode_spans(stored) if stored else []


def variant_of(gaps: Sequence[Span]) -> int:
    """Tells a discontinuous mention from any other that has the same two ends."""
    return digest_of(repr(tuple(gaps))) >> 33 if gaps else 0


class Mention(Logged):
    """As it was supplied or first drawn. What people did to it since is in its amendments."""

    document = link(Document, index=True)
    start = models.IntegerField()
    end = models.IntegerField()
    entity = link(Entity, null=True)
    name = text(help_text="The name that its file gave it, where that differs from the text.")
    type = text()
    gaps = text(help_text="What a discontinuous one leaves out, as JSON, from its start.")
    aligned = models.BooleanField(help_text="Found by alignment, which may also take it away.")
    drawn = models.BooleanField(db_default=False, help_text="It exists only while an amendment says so.")
    variant = models.IntegerField(db_default=0, help_text="Tells it from mentions that left the same span.")

    class Meta:
        indexes = [models.Index(fields=["project", "drawn"], condition=models.Q(drawn=True), name="drawn")]

    def __str__(self) -> str:
        return f"{self.start}:{self.end}"

    @property
    def parts(self) -> list[Span]:
        return data.Mention(self.start, self.end, gaps=tuple(spans_from(self.gaps))).parts

    def words(self, text: str) -> str:
        return " ".join(text[start:end] for start, end in self.parts)
