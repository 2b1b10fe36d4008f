"""How much a project holds, and how far its review has come."""

from collections import Counter
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef

from annotator.models import Amendment, Completion, Document, Entity, Label, Mention, Project, Triple, Verdict
from annotator.models.labels import REJECTED, SUPPLIED, UNREVIEWED, judged, within
from annotator.services.flags import flag_state
from annotator.services.store import catalogue, decisions, mentions
from annotator.services.store.schema import Schema


def totals(project: Project) -> catalogue.Totals:
    return catalogue.of(project).totals


class Review(NamedTuple):
    """Counts by (relation, outcome) of the judged labels, and of those that reviewers created."""

    judged: Counter[tuple[int, str]]
    created: Counter[tuple[int, str]]

    def count(self, outcomes: tuple[str, ...], relation: int | None = None) -> int:
        return sum(
            n for (pk, outcome), n in self.judged.items() if outcome in outcomes and relation in (None, pk)
        )

    @property
    def added(self) -> int:
        return self.created.total()

    @property
    def reviewed(self) -> int:
        return self.judged.total() - self.count(UNREVIEWED)

    @property
    def confirmed(self) -> int:
        return self.count(("right",))

    @property
    def rejected(self) -> int:
        return self.count(REJECTED)


def review(project: Project) -> Review:
    found = Review(Counter(), Counter())
    labels = Label.objects.of(project).filter(within(project.sentence_range), verdict__isnull=False)
    for relation, outcome, origin, count in labels.values_list("relation", "outcome", "origin").annotate(
        Count("pk")
    ):
        (found.created if origin == Label.Origin.HUMAN else found.judged)[relation, outcome] += count
    return found


def summary(project: Project) -> dict[str, Any]:
    held, progress, schema = totals(project), review(project), Schema.of(project)
    created = judged(project, origin=Label.Origin.HUMAN).filter(within(project.sentence_range))
    by_relation = Counter(held.by_relation) + Counter(created.values_list("relation", flat=True))
    supplied = Label.objects.visible(project).filter(SUPPLIED)
    same_bag = supplied.filter(head_entity=OuterRef("head_entity"), tail_entity=OuterRef("tail_entity"))
    new_bags = created.exclude(Exists(same_bag)).values("head_entity", "tail_entity").distinct().count()
    return {
        "project": project.name,
        "documents": held.documents,
        "complete_documents": complete_documents(project),
        "mentions": held.mentions + _mentions_by_people(project),
        "entities": held.entities
        + Entity.objects.of(project).filter(pk__gt=catalogue.of(project).entity.max(initial=0)).count(),
        "triples": Triple.objects.of(project).count(),
        "bags": held.bags + new_bags,
        "labels": by_relation.total(),
        "across_sentences": held.across_sentences,
        "sentence_range": project.sentence_range,
        "verdicts": decisions.standing(project).count(),
        "reviewed": progress.reviewed,
        "confirmed": progress.confirmed,
        "rejected": progress.rejected,
        "flags": flag_state.summary(project),
        "runs": project.runs.count(),
        "splits": dict(Counter(held.by_split) + Counter(created.values_list("split", flat=True))),
        "relations": {relation.name: by_relation[pk] for pk, relation in schema.relations.items()},
    }


def _mentions_by_people(project: Project) -> int:
    """Those that they drew, less the supplied ones that they deleted."""
    amendments = Amendment.objects.filter(project=project, document__removed=None).standing()
    supplied = Mention.objects.visible(project).filter(pk__in=amendments.values("mention"), drawn=False)
    return sum(not state.deleted for state in mentions.amended(amendments).values()) - supplied.count()


def complete_documents(project: Project) -> int:
    return Document.objects.of(project).filter(complete=True).count()


def completions_since(project: Project, position: int) -> int:
    done = Completion.objects.filter(project=project, complete=True, change__position__gt=position)
    return done.standing().values("document").distinct().count()


def verdicts_since(project: Project, position: int, *, in_audits: bool = True) -> int:
    given = Verdict.objects.filter(change__project=project, change__position__gt=position).standing()
    return (given if in_audits else given.filter(change__audit=None)).count()
