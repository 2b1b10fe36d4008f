from collections.abc import Iterable

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Substr

from annotator.models.knowledge import Entity
from annotator.models.log import Change, Decided, Logged, LoggedQuerySet, Project, link, text
from annotator.models.schema import Relation
from annotator.models.texts import Document, Mention, digest_of
from mlcore.data import SPLITS, Span

ID_PREFIX = "label-"


def candidate_key(text_digest: int, head: Span, tail: Span, variants: tuple[int, int] = (0, 0)) -> int:
    """The same for the same spans on identical text. Its lowest bit is the direction."""
    ends = (*head, variants[0]), (*tail, variants[1])
    return digest_of(f"{text_digest} {min(ends)} {max(ends)}") & ~1 | (ends[0] > ends[1])


def reverse(candidate: int) -> int:
    return candidate ^ 1


def label_id(pk: int, row_id: str) -> str:
    """The id that users see in queues and exports."""
    return row_id or f"{ID_PREFIX}{pk}"


def within(sentence_range: int | None) -> Q:
    return Q() if sentence_range is None else Q(distance__lte=sentence_range)


def in_bags(pairs: Iterable[tuple[int, int]]) -> Q:
    return Q(Q(pk=0), *(Q(head_entity=head, tail_entity=tail) for head, tail in pairs), _connector=Q.OR)


def sentence() -> Substr:
    """A label's text, cut by the database so that a long document stays there."""
    return Substr("document__text", F("start") + 1, F("end") - F("start"), output_field=models.CharField())


class Verdict(Decided):
    """Append-only. It holds for every label of its candidate and relation, present or future."""

    class Kind(models.TextChoices):
        RIGHT = "right"
        WRONG = "wrong"
        OTHER = "other", "Another relation"
        REVERSED = "reversed"
        BAD_MENTION = "bad_mention", "Bad mention"
        UNSURE = "unsure"

    change = models.ForeignKey(Change, models.CASCADE, related_name="verdicts")
    label = link("Label")
    candidate = models.BigIntegerField()
    relation = link(Relation)
    kind = models.CharField(max_length=12, choices=Kind)
    target = link(Relation, null=True)
    bulk = models.BooleanField(default=False, help_text="Given to several labels at once.")
    suggested = models.BooleanField(default=False, help_text="The reviewer accepted the model's suggestion.")
    adjudicates = models.BooleanField(db_default=False, help_text="An owner gave it, knowing the others'.")

    class Meta:
        indexes = [models.Index(fields=["project", "candidate"])]

    def __str__(self) -> str:
        return self.get_kind_display()


class Label(Logged):
    """Bags are not stored: a bag is the labels that share `head_entity` and `tail_entity`."""

    class Origin(models.TextChoices):
        DISTANT = "distant", "from the knowledge base"
        IMPORTED = "imported", "imported"
        MODEL = "model", "from a model"
        HUMAN = "human", "from a reviewer"

    document = link(Document, index=True)
    start = models.IntegerField(help_text="Of the sentence or passage that holds both mentions.")
    end = models.IntegerField()
    distance = models.IntegerField(db_default=0, help_text="How many sentences apart the mentions are.")
    head = link(Mention)
    tail = link(Mention)
    head_entity = link(Entity)
    tail_entity = link(Entity, index=True)
    candidate = models.BigIntegerField()
    relation = link(Relation)
    origin = models.CharField(max_length=10, choices=Origin)
    split = models.CharField(max_length=5, choices=[(split, split) for split in SPLITS])
    split_given = models.BooleanField(help_text="The user chose the split; otherwise it is the pair's.")
    row_id = text()
    extra = text(help_text="The other fields of its row, as JSON.")
    # What the verdicts come to now. Derived from them, so that pages can filter by it.
    verdict = link(Verdict, null=True)
    outcome = text(help_text="A kind of verdict, or DISPUTED.")

    class Meta:
        indexes = [
            models.Index(fields=["project", "candidate"]),
            models.Index(fields=["project", "row_id"]),
            models.Index(fields=["head_entity", "tail_entity"]),
            # It holds all that the counts of the review need.
            models.Index(
                fields=[
                    "project",
                    "relation",
                    "outcome",
                    "origin",
                    "verdict",
                    "added",
                    "removed",
                    "distance",
                ],
                condition=Q(verdict__isnull=False),
                name="judged",
            ),
        ]

    def __str__(self) -> str:
        return label_id(self.pk, self.row_id)

    @property
    def reviewed(self) -> bool:
        return self.outcome not in UNREVIEWED


# Not "unless human": where all have one origin, PostgreSQL would expect that to leave no row.
SUPPLIED = Q(origin__in=[origin for origin in Label.Origin.values if origin != Label.Origin.HUMAN])


def judged(project: Project, **match: object) -> LoggedQuerySet[Label]:
    """Through the index `judged`. SQLite passes it over for a query that needs any further column."""
    found = Label.objects.filter(project=project, verdict__isnull=False, **match)
    return Label.objects.visible(project).filter(pk__in=found.values("pk"))


DISPUTED = "disputed"
OPEN = ("", Verdict.Kind.UNSURE)
UNREVIEWED = (*OPEN, DISPUTED)
REJECTED = (Verdict.Kind.WRONG, Verdict.Kind.OTHER, Verdict.Kind.REVERSED)
STANDING = (*UNREVIEWED, Verdict.Kind.RIGHT)
