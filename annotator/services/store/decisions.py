"""What the verdicts come to: one decision for each (candidate, relation)."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from copy import copy
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotator.models import Audit, Change, Label, Mention, Project, Verdict
from annotator.models.labels import DISPUTED, reverse
from annotator.services.store import opinions, tables
from annotator.services.store.opinions import Claim, Decision
from annotator.services.store.prepared import prepared
from annotator.services.store.schema import Schema

Kind = Verdict.Kind


class Answer(NamedTuple):
    kind: str
    target: int | None


def standing(project: Project, position: int | None = None) -> QuerySet[Verdict]:
    return Verdict.objects.filter(project=project).standing(position)


def answers(audit: Audit) -> dict[int, Answer]:
    """The latest verdict that each of its labels got in an audit."""
    given = standing(audit.project).filter(change__audit=audit).order_by("pk")
    return {
        label: Answer(kind, target) for label, kind, target in given.values_list("label", "kind", "target")
    }


def decide(verdicts: QuerySet[Verdict], schema: Schema) -> dict[Claim, Decision]:
    return _decide(opinions.rows_of(verdicts), schema)


def _decide(rows: Iterable[Any], schema: Schema) -> dict[Claim, Decision]:
    """An adjudication outranks a verdict on a single label, and that a bulk one."""
    found = opinions.with_corrections(opinions.of(rows, schema))
    settled = {claim: opinions.joined(given) for claim, given in found.items()}
    decisions = {claim: one.decision for claim, one in settled.items()}

    # A relation and NA exclude each other, so confirming one rejects the other.
    for claim, own in sorted(settled.items(), key=lambda item: item[1].rank):
        na = claim[0], schema.na.pk
        if own.decision.outcome != Kind.RIGHT or claim == na:
            continue
        rival = decisions.get(na)
        if (
            rival
            and rival.outcome in (Kind.RIGHT, DISPUTED)
            and settled[na].decision.outcome == Kind.RIGHT
            and claim[1] not in schema.inverted
        ):
            earlier, later = sorted((claim, na), key=lambda one: settled[one].rank)
            others = opinions.weightiest(found[earlier]).keys() - opinions.weightiest(found[later]).keys()
            if others and own.weight == settled[na].weight < opinions.ADJUDICATED:
                decisions |= {one: Decision(DISPUTED, settled[one].decision.verdict) for one in (claim, na)}
            else:
                decisions[earlier] = Decision(Kind.WRONG, settled[later].decision.verdict)
        elif rival is None or rival.outcome in (Kind.RIGHT, Kind.UNSURE):
            decisions[na] = Decision(Kind.WRONG, own.decision.verdict)
    return decisions


def decision_on(claim: Claim, decisions: dict[Claim, Decision], schema: Schema) -> Decision | None:
    """Confirming NA also rejects the relations that nobody has judged on that candidate."""
    own, na = decisions.get(claim), decisions.get((claim[0], schema.na.pk))
    unjudged = own is None or own.outcome == Kind.UNSURE
    if unjudged and na and na.outcome == Kind.RIGHT and claim[1] not in schema.inverted:
        return Decision(Kind.WRONG, na.verdict)
    return own


_verdicts_on = prepared(lambda project, ids: opinions.rows_of(standing(project).filter(candidate__in=ids)))
_labels_on = prepared(lambda project, ids: Label.objects.of(project).filter(candidate__in=ids))


def settle(
    project: Project, change: Change, candidates: Collection[int] | None = None, schema: Schema | None = None
) -> None:
    """Bring the labels of these candidates (by default, all judged ones) in line with the verdicts."""
    if candidates is None:
        candidates = set(standing(project).values_list("candidate", flat=True))
    schema = schema or Schema.of(project)
    for batch in tables.batches({candidate & ~1 for candidate in candidates}):
        both_ways = [*batch, *map(reverse, batch)]
        _apply(
            _decide(_verdicts_on(project, both_ways), schema), _labels_on(project, both_ways), change, schema
        )


def _apply(decisions: dict[Claim, Decision], labels: Iterable[Label], change: Change, schema: Schema) -> None:
    claims: dict[Claim, list[Label]] = defaultdict(list)
    for label in labels:
        claims[label.candidate, label.relation_id].append(label)

    for claim, decision in decisions.items():
        if decision.label and decision.outcome != Kind.UNSURE and not claims[claim]:
            # Its label left the project while the reviewer was looking at it.
            judged = Label.objects.filter(pk=decision.label, document__removed=None).first()
            if judged is None:  # Its corpus was deleted.
                continue
            Mention.objects.filter(pk__in=[judged.head_id, judged.tail_id]).update(removed=None)
            claims[claim].append(_restate(judged, claim, judged.origin, change))
            if change.position:
                Project.objects.filter(pk=change.project_id).update(data_position=change.position)
    for claim, decision in decisions.items():
        if decision.correction:
            covered = {label.document_id for label in claims[decision.correction]}
            claims[decision.correction] += [
                _restate(label, decision.correction, Label.Origin.HUMAN, change)
                for label in claims[claim]
                if label.document_id not in covered
            ]

    updates: list[tuple[str, int | None, int | None, int]] = []
    for claim, twins in claims.items():
        found = decision_on(claim, decisions, schema)
        outcome, verdict = found[:2] if found else ("", None)
        supplied = {label.document_id for label in twins if label.origin != Label.Origin.HUMAN}
        for label in twins:
            if label.origin == Label.Origin.HUMAN and (
                claim not in decisions or label.document_id in supplied
            ):
                updates.append((outcome, verdict, change.pk, label.pk))
            elif (label.outcome, label.verdict_id) != (outcome, verdict):
                updates.append((outcome, verdict, label.removed_id, label.pk))
    tables.update(Label, ["outcome", "verdict_id", "removed_id"], updates)


def _restate(label: Label, claim: Claim, origin: str, change: Change) -> Label:
    new = copy(label)
    new.pk, new.added, new.removed_id, new.origin = None, change, None, origin
    new.candidate, new.relation_id = claim
    if new.candidate != label.candidate:
        new.head_id, new.tail_id = label.tail_id, label.head_id
        new.head_entity_id, new.tail_entity_id = label.tail_entity_id, label.head_entity_id
    new.save(force_insert=True)
    return new
