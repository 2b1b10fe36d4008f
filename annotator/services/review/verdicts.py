"""Recording and undoing verdicts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotator.models import Amendment, Change, Label, Project, Relation, Triple, Verdict
from annotator.models.labels import DISPUTED, label_id, reverse
from annotator.services.people import leases
from annotator.services.review.queue import Claim
from annotator.services.store import changes, decisions, locks, mentions, opinions, tables
from annotator.services.store.prepared import prepared
from annotator.services.store.schema import Schema
from mlcore.errors import InputError

Kind = Verdict.Kind
COLUMNS = ("label_id", "candidate", "relation_id", "kind", "target_id", "suggested", "bulk")


class Judgement(NamedTuple):
    label: int
    kind: str
    relation: str = ""
    suggested: bool = False


def record(
    project: Project,
    judgements: Sequence[Judgement],
    *,
    author: str,
    token: UUID | None = None,
    bulk: bool = False,
    audit: int | None = None,
    seen: int | None = None,
) -> Change:
    """One entry of the log, undone as one. A token that was sent before adds nothing.

    `seen` is for an owner who knew the others' verdicts up to that position of the log.
    """
    schema, labels = Schema.of(project), _labels(project, judgements)
    known_until = project.data_position
    # All reviewers take turns, so whatever can be done before or after stays outside.
    with locks.turn(project):
        if earlier := changes.with_token(project, token):
            return earlier
        rows = [(*_row(schema, labels, judgement), bulk) for judgement in judgements]
        if audit:
            _check_audit(project, judgements, audit)
        change = changes.append(
            project, Change.Kind.VERDICTS, author=author, token=token or uuid4(), audit_id=audit
        )
        schema = schema if project.data_position == known_until else Schema.of(project)
        store(project, change, rows, schema, None if bulk or audit else seen)
    if not audit:
        leases.fulfil(
            project, author, {labels[one.label].claim for one in judgements if one.kind != Kind.UNSURE}
        )
    return change


def store(
    project: Project, change: Change, rows: Sequence[Sequence[Any]], schema: Schema, seen: int | None
) -> None:
    """Each row holds `COLUMNS`."""
    tables.insert(Verdict, COLUMNS, rows, project_id=project.pk, change_id=change.pk)
    if seen is not None:
        _adjudicate(project, change, {row[1] for row in rows}, seen, schema)
    decisions.settle(project, change, [row[1] for row in rows], schema)


@prepared
def _by_others(project: Project, author: str, candidates: set[int]) -> QuerySet[Any]:
    others = decisions.standing(project).exclude(change__author=author).exclude(kind=Kind.UNSURE)
    fields = ("candidate", "relation", "kind", "target", "change__position")
    return others.filter(candidate__in=candidates).values_list(*fields)


def _adjudicate(project: Project, change: Change, candidates: set[int], seen: int, schema: Schema) -> None:
    """Mark the verdicts that answer others. One that came after the owner looked is not overruled unseen."""
    both_ways = candidates | set(map(reverse, candidates))
    if not (others := _by_others(project, change.author, both_ways)):
        return
    answered: set[decisions.Claim | None] = set()
    unseen = set()
    for candidate, relation, kind, target, position in others:
        answered |= {
            schema.follow(candidate, relation),
            opinions.correction_of(candidate, kind, target, schema),
        }
        unseen |= {candidate & ~1} if position > seen else set()
    disputed = Label.objects.filter(project=project, removed=None, outcome=DISPUTED)
    answered.update(tables.values_among(disputed, "candidate", both_ways, "candidate", "relation"))
    given = change.verdicts.exclude(kind=Kind.UNSURE).values_list("pk", "candidate", "relation")
    overruling = (
        pk
        for pk, candidate, relation in given
        if schema.follow(candidate, relation) in answered and candidate & ~1 not in unseen
    )
    tables.update(Verdict, ["adjudicates"], [(True, pk) for pk in overruling])


def check(project: Project, judgements: Sequence[Judgement]) -> Iterator[str]:
    """Why `record` would refuse each; empty where it would not."""
    schema, labels = Schema.of(project), _labels(project, judgements)
    for judgement in judgements:
        try:
            _row(schema, labels, judgement)
            yield ""
        except InputError as error:
            yield str(error)


def _check_audit(project: Project, judgements: Sequence[Judgement], pk: int) -> None:
    audit = project.audits.filter(pk=pk).first()
    if audit is None:
        raise InputError(f"There is no audit {pk} in {project}.")
    drawn = set(audit.items.values_list("label", flat=True))
    if len(decisions.answers(audit)) == len(drawn):
        raise InputError(f"{audit} is complete, so its verdicts stand.")
    if outside := {judgement.label for judgement in judgements} - drawn:
        label = Label.objects.filter(project=project, pk=min(outside)).first()
        raise InputError(f"{audit} did not draw the label “{label}”.")


class _Judged(NamedTuple):
    candidate: int
    claim: Claim
    types: list[str]


@prepared
def _stored(ids: set[int]) -> QuerySet[Any]:
    def type_now(end: str) -> Coalesce:
        amendments = Amendment.objects.filter(mention=OuterRef(end)).standing().order_by("-pk")
        return Coalesce(Subquery(amendments.values("type")[:1]), f"{end}__type")

    fields = ("pk", "project", "added__position", "candidate", "head_entity", "tail_entity", "relation")
    return Label.objects.filter(pk__in=ids).values_list(*fields, type_now("head"), type_now("tail"))


def _labels(project: Project, judgements: Sequence[Judgement]) -> dict[int, _Judged]:
    """Removed labels count too: the reviewer may have had one on screen."""
    return {
        pk: _Judged(candidate, Claim(*rest[:3]), rest[3:])
        for pk, owner, position, candidate, *rest in _stored({one.label for one in judgements})
        if owner == project.pk and position
    }


def _row(schema: Schema, labels: dict[int, _Judged], judgement: Judgement) -> tuple[Any, ...]:
    if judgement.label not in labels:
        raise InputError(f"No label has the id “{label_id(judgement.label, '')}” here.")
    candidate, (*_, relation), types = labels[judgement.label]
    own = schema.relations[schema.follow(candidate, relation)[1]]
    kind, target = _interpret(schema, own, judgement.kind, judgement.relation, types)
    # A plain reversal is about the relation as the reviewer saw it, even if that has changed since.
    target_id = target.pk if target else relation if kind == Kind.REVERSED else None
    return judgement.label, candidate, relation, str(kind), target_id, judgement.suggested


def _interpret(
    schema: Schema, own: Relation, kind: str, name: str, types: list[str]
) -> tuple[str, Relation | None]:
    """The verdict's kind, and the relation that it confirms instead of the label's own."""
    named = schema.named(name) if name else None
    if kind == Kind.OTHER and not named:
        raise InputError("The verdict “other” needs a relation.")
    if kind == Kind.REVERSED:
        if (named or own).is_na:
            raise InputError("NA has no direction. Name the relation that holds from tail to head.")
        return kind, named
    if kind == Kind.OTHER:
        return (Kind.RIGHT, None) if named == own else (kind, named)
    if named and named != own:
        if kind != Kind.WRONG:
            raise InputError(
                f"The verdict is “{kind}” for {own}, but names {named}. Use “other” to change the relation."
            )
        return Kind.OTHER, named
    if kind == Kind.WRONG and own.is_na:
        allowed = [relation for relation in schema.positive if relation.value.allows(*types)]
        return kind, allowed[0] if len(allowed) == 1 else None
    return kind, None


@locks.in_turn
def undo(project: Project, token: UUID, *, author: str, own_only: bool = False) -> Change:
    """Return the decision that is now undone. Undoing twice is undoing once."""
    change = project.changes.filter(token=token, kind=Change.Kind.VERDICTS).first()
    if change is None:
        raise InputError("There is no such decision to undo.")
    if own_only and change.author != author:
        raise InputError(f"That was decided by {change.author}. Only an owner can undo the work of others.")
    if not Change.objects.filter(undoes=change).exists():
        mentions.check_undo(change)
        entry = _withdraw(project, change, author)
        decisions.settle(project, entry, list(change.verdicts.values_list("candidate", flat=True)))
        mentions.settle(project, entry, change)
    return change


@locks.in_turn
def revert(project: Project, reviewer: str, *, author: str) -> dict[str, int]:
    """Undo all of one person's decisions, but for the edits that others have built on."""
    own = project.changes.filter(kind=Change.Kind.VERDICTS, author=reviewer, undo=None)
    with_edits = {*own.filter(amendments__isnull=False).values_list("pk", flat=True)}
    pending, undone, entry = list(own.order_by("-position")), 0, None
    if not pending:
        raise InputError(f"No decision of “{reviewer}” stands in {project}.")
    for change in pending:
        with suppress(InputError):
            if change.pk in with_edits:
                mentions.check_undo(change)
            entry, undone = _withdraw(project, change, author), undone + 1
    if entry:
        judged = Verdict.objects.filter(project=project, change__author=reviewer)
        decisions.settle(project, entry, set(judged.values_list("candidate", flat=True)))
        mentions.settle(project, entry)
    leases.release(project, reviewer)
    return {"undone": undone, "kept": len(pending) - undone}


def _withdraw(project: Project, change: Change, author: str) -> Change:
    entry = changes.append(project, Change.Kind.UNDO, author=author, undoes=change)
    Triple.objects.filter(project=project, origin=Triple.Origin.ACCEPTED, added=change).update(removed=entry)
    return entry
