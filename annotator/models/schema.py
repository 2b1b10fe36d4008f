from django.db import models

from annotator.models.fields import Json
from annotator.models.log import Logged, link, text
from mlcore import data
from mlcore.data import NA
from mlcore.flags.wordings import wording_from_name


class Relation(Logged):
    """Merging or inverting retires a relation and names its successor, so old verdicts keep their meaning."""

    name = models.TextField()
    wording = text()
    guideline = text()
    key = models.CharField(max_length=1, blank=True)
    head_types = Json(default=list, blank=True)
    tail_types = Json(default=list, blank=True)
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

    @property
    def value(self) -> data.Relation:
        wording = self.wording or wording_from_name(self.name)
        return data.Relation(
            self.name, wording, tuple(self.head_types), tuple(self.tail_types), self.symmetric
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
