from django.db import models

from annotator.models.log import Logged, link, text
from mlcore.data import NA


class Relation(Logged):
    """Merging or inverting retires a relation and names its successor, so old verdicts keep their meaning."""

    name = models.TextField()
    wording = text()
    guideline = text()
    key = models.CharField(max_length=1, blank=True)
    head_types = models.JSONField(default=list, blank=True)
    tail_types = models.JSONField(default=list, blank=True)
    symmetric = models.BooleanField(default=False)
    successor = link("self", null=True)
    successor_inverted = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_na(self) -> bool:
        return self.name == NA

    def allows(self, head_type: str, tail_type: str) -> bool:
        """A mention of unknown type fits anywhere."""
        return all(
            not kind or not allowed or kind.casefold() in map(str.casefold, allowed)
            for kind, allowed in ((head_type, self.head_types), (tail_type, self.tail_types))
        )


class Predicate(Logged):
    """A relation's name as files spell it. It outlives a rename, merge or inversion."""

    name = models.TextField()
    relation = link(Relation)
    inverted = models.BooleanField(default=False, help_text="The file's head is the relation's tail.")
    used = models.BooleanField(default=True, help_text="Whether alignment takes its triples.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
