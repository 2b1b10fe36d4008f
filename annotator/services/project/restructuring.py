"""Merging and inverting relations, before or after review."""

import re
from itertools import chain

from django.db.models import F

from annotator.models import Job, Label, Predicate, Project, Relation, Verdict
from annotator.models.labels import reverse
from annotator.services.bootstrap import bootstrapping
from annotator.services.review import verdicts
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import decisions, schema, tables
from annotator.services.store.drafts import Draft, open_draft
from annotator.services.store.schema import Schema
from annotator.services.store.writer import NewLabel, Writer
from mlcore.data import NA
from mlcore.errors import InputError


def plan(
    project: Project, relation: Relation, *, author: str, into: str = "", invert: bool = False, name: str = ""
) -> Job:
    """Merge it `into` another, swap its head and tail, or both. An inverted relation may get a new `name`."""
    other = Schema.of(project).named(into) if into else None
    if relation.is_na or (other and other.is_na):
        raise InputError("NA cannot be merged or inverted. To drop a relation, stop using its predicates.")
    if other == relation or not (into or invert):
        raise InputError("Name another relation to merge it into, or invert it.")
    imported = Label.objects.of(project).filter(relation=relation, origin=Label.Origin.IMPORTED)
    if not other and name in ("", relation.name) and imported.exists():
        raise InputError(f"Give it a new name: files use “{relation}” for the direction that it has now.")
    title = f"Merge {relation} into {into}" if into else f"Invert {relation}"
    arguments = {"relation": relation.pk, "into": other and other.pk, "invert": invert, "name": name}
    return jobs.plan(project, "restructure", title, author=author, **arguments)


def restructure(work: Work, *, relation: int, into: int | None, invert: bool, name: str) -> None:
    project = work.project
    with open_draft(work) as draft:
        before = Schema.of(project)
        if relation not in before.relations or (into and into not in before.relations):
            raise InputError("One of these relations has been merged or inverted in the meantime.")
        old = before.relations[relation]
        new = before.relations[into] if into else _inverse(draft, old, name, before)
        moved = _move_labels(draft, old, new, invert)
        with draft.publishing():
            moved += _move_labels(draft, old, new, invert)  # Those that reviewers created meanwhile.
            Relation.objects.filter(pk=old.pk).update(
                removed=draft.change, successor=new, successor_inverted=invert
            )
            predicates = Predicate.objects.filter(project=project, relation=old)
            predicates.update(relation=new, inverted=~F("inverted") if invert else F("inverted"))
            bootstrapping.follow(old, new, inverted=invert)
            if into:
                _keep_confirmed(draft, before)
            work.finish(moved=moved, relation=new.name)


def _inverse(draft: Draft, old: Relation, name: str, current: Schema) -> Relation:
    # The swapped wording makes the same claim about each sentence, so verdicts stay true.
    wording = re.sub(
        r"\{(head|tail)\}", lambda found: "{tail}" if found[1] == "head" else "{head}", old.value.wording
    )
    new = Relation(
        project=draft.project,
        added=draft.change,
        name=name or old.name,
        wording=wording,
        guideline=old.guideline,
        key=old.key,
        head_types=old.tail_types,
        tail_types=old.head_types,
        symmetric=old.symmetric,
    )
    schema.check(new, (other for other in current.relations.values() if other != old))
    new.save()
    return new


def _move_labels(draft: Draft, old: Relation, new: Relation, invert: bool) -> int:
    writer, moved = Writer(draft), 0
    labels = Label.objects.filter(project=draft.project, relation=old, removed=None)
    total = labels.count()
    for page in chain.from_iterable(map(draft.pieces, tables.pages(labels, *NewLabel._fields))):
        draft.work.step("Moving labels", moved, total)
        copies = [NewLabel(*row[1:])._replace(relation_id=new.pk) for row in page]
        copies = [_inverted(label) for label in copies] if invert else copies
        with draft.batch():
            writer.labels(copies)
            draft.remove(Label, [row[0] for row in page])
            if invert:
                _remove_na(draft, {label.candidate for label in copies})
        moved += len(page)
    return moved


def _remove_na(draft: Draft, candidates: set[int]) -> None:
    """The reverse of a fact was NA, and now it is the fact."""
    unjudged = Label.objects.filter(
        project=draft.project, removed=None, verdict=None, relation__name=NA, origin=Label.Origin.DISTANT
    )
    draft.remove(Label, [pk for (pk,) in tables.values_among(unjudged, "candidate", candidates, "pk")])


def _inverted(label: NewLabel) -> NewLabel:
    return label._replace(
        head_id=label.tail_id,
        tail_id=label.head_id,
        head_entity_id=label.tail_entity_id,
        tail_entity_id=label.head_entity_id,
        candidate=reverse(label.candidate),
    )


def _keep_confirmed(draft: Draft, before: Schema) -> None:
    """A sentence that states either relation states the merged one, whichever was judged last."""
    project, after = draft.project, Schema.of(draft.project)
    standing = decisions.standing(project)
    confirmed = {
        after.follow(*claim)
        for claim, found in decisions.decide(standing, before).items()
        if found.outcome == Verdict.Kind.RIGHT
    }
    overruled = confirmed & {
        claim
        for claim, found in decisions.decide(standing, after).items()
        if found.outcome != Verdict.Kind.RIGHT
    }
    labels = tables.values_among(
        Label.objects.of(project),
        "candidate",
        {claim[0] for claim in overruled},
        "pk",
        "candidate",
        "relation",
    )
    if again := [
        verdicts.Judgement(pk, Verdict.Kind.RIGHT) for pk, *claim in labels if tuple(claim) in overruled
    ]:
        verdicts.record(project, again, author=draft.work.job.author, seen=project.position)
