from django.db import models
from xxhash import xxh3_64_intdigest

from annotator.models.knowledge import Entity
from annotator.models.log import Logged, link, text


def digest_of(content: str) -> int:
    """63 bits, to fit a signed column."""
    return xxh3_64_intdigest(content.encode()) >> 1


class Corpus(Logged):
    name = models.TextField()

    def __str__(self) -> str:
        return self.name


class Document(Logged):
    corpus = link(Corpus)
    name = text(help_text="The id that its file gave it, or the file's name.")
    digest = models.BigIntegerField()
    length = models.IntegerField()
    raw = models.BooleanField(help_text="It came without labels, so alignment reads it.")
    tokens = text(help_text="The imported tokens, as a JSON list of spans.")
    # Last, because SQLite reads a row up to the column it needs.
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project", "digest"])]

    def __str__(self) -> str:
        return document_id(self.pk, self.name)


def document_id(pk: int, name: str) -> str:
    return name or f"document-{pk}"


class Mention(Logged):
    document = link(Document, index=True)
    start = models.IntegerField()
    end = models.IntegerField()
    entity = link(Entity, null=True)
    name = text(help_text="The name that its file gave it, where that differs from the text.")
    type = text()
    aligned = models.BooleanField(help_text="Found by alignment, which may also take it away.")

    def __str__(self) -> str:
        return f"{self.start}:{self.end}"
