"""The verified test set, as rows to score a run against."""

from collections import defaultdict

from msgspec.structs import replace

from annotator.models import Audit, Project, Snapshot, Verdict
from annotator.models.labels import REJECTED, reverse
from annotator.services.review import audits
from annotator.services.review.cards import Deck
from annotator.services.review.queue import Filters
from annotator.services.store import decisions
from annotator.services.store.schema import Schema
from mlcore.data import NA, Row

SPLIT = "verified"


def newest(project: Project) -> Audit | None:
    found = audits.newest_complete(project, Audit.Kind.TEST)
    return found.audit if found else None


def rows(drawn: Audit, snapshot: Snapshot) -> list[Row]:
    """Only its own verdicts count, so later imports and reviews leave it as it is."""
    project, names = snapshot.project, snapshot.relation_names
    schema = Schema.of(project, snapshot.position)
    decided = decisions.decide(decisions.standing(project).filter(change__audit=drawn), schema)
    stated = defaultdict(list)
    for (candidate, relation), decision in decided.items():
        if decision.outcome == Verdict.Kind.RIGHT and relation != schema.na.pk:
            stated[candidate].append(names[relation])

    found = {}
    answers = decisions.answers(drawn)
    for sentence in Deck(project, Filters()).sentences(list(answers)):
        row, candidate, answer = sentence.row, sentence.candidate, answers[sentence.pk].kind
        # Rejecting NA without naming a relation, like being unsure, leaves the truth unknown.
        if (
            stated[candidate]
            or answer == Verdict.Kind.RIGHT
            or (answer in REJECTED and not sentence.relation.is_na)
        ):
            found[candidate] = [replace(row, relation=name) for name in stated[candidate] or [NA]]
        if backwards := stated[reverse(candidate)]:
            found[reverse(candidate)] = [
                replace(row, head=row.tail, tail=row.head, relation=name) for name in backwards
            ]
    return [row for of_candidate in found.values() for row in of_candidate]
