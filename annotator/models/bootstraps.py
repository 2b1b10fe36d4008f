from django.db import models

from annotator.models.fields import Json
from annotator.models.log import link, text
from annotator.models.projects import Project
from annotator.models.schema import Relation


class Bootstrap(models.Model):
    """The search for more pairs of one relation."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="bootstraps")
    relation = link(Relation)
    author = models.CharField(max_length=150)
    settings = Json()
    rounds = Json(default=list, help_text="For each, its warning and the pairs that the guard doubted.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"bootstrap {self.pk}"


class Proposal(models.Model):
    """A pattern or a pair that a round has found. The seeds are the pairs of round 0."""

    class Decision(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        BANNED = "banned"

    bootstrap = models.ForeignKey(Bootstrap, models.CASCADE, related_name="proposals")
    round = models.IntegerField()
    pattern = text()
    pair = Json(null=True, help_text="The id, name and type of its head and of its tail.")
    score = models.FloatField()
    size = models.IntegerField(help_text="A pattern's pairs, or a pair's sentences.")
    examples = Json(help_text="Each a text, with the spans of head and tail.")
    decision = models.CharField(max_length=10, choices=Decision, default=Decision.OPEN)
    decided_by = text()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.pattern or " → ".join(name for _, name, _ in self.pair or ())

    @property
    def ids(self) -> tuple[str, str]:
        assert self.pair
        return self.pair[0][0], self.pair[1][0]
