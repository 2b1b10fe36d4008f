"""Mentions as they stand: what was supplied, with people's amendments laid over it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from annotator.models import Amendment, Change, Completion, Document, Entity, Label, Mention, Project
from annotator.models.knowledge import checked_key
from annotator.models.texts import spans_from
from annotator.services.store import locks, stale, tables
from annotator.services.store.prepared import prepared
from mlcore import data
from mlcore.errors import InputError

MAX_TYPES = 500
MAX_TYPE_NAME = 100


class State(NamedTuple):
    mention: int
    start: int
    end: int
    type: str
    entity: int | None
    key: str | None  # its entity's
    deleted: bool = False
    amended: bool = True
    gaps: str = ""  # A discontinuous mention has them as long as it keeps its span.

    @property
    def span(self) -> data.Span:
        return self.start, self.end

    def value(self, text: str, offset: int = 0) -> data.Mention:
        """`text` starts at `offset` in the document."""
        start, end, gaps = self.start - offset, self.end - offset, tuple(spans_from(self.gaps))
        name = data.Mention(start, end, gaps=gaps).words(text)
        return data.Mention(start, end, self.key or "", name, self.type, gaps)


def _state_rows(amendments: QuerySet[Amendment]) -> QuerySet[Any]:
    fields = ("mention", "start", "end", "type", "entity", "entity__key", "deleted")
    return amendments.order_by("pk").values_list(*fields, "mention__start", "mention__end", "mention__gaps")


def _latest(rows: Iterable[Any]) -> dict[int, State]:
    return {row[0]: State(*row[:7])._replace(gaps=row[9] * (row[1:3] == row[7:9])) for row in rows}


def amended(amendments: QuerySet[Amendment]) -> dict[int, State]:
    """By mention, what the latest of these says."""
    return _latest(_state_rows(amendments))


_standing_on = prepared(lambda ids: _state_rows(Amendment.objects.filter(mention__in=ids).standing()))


def amended_among(ids: set[int]) -> dict[int, State]:
    return _latest(_standing_on(ids))


def of_documents(
    project: Project, documents: Collection[int], position: int | None = None, *, original: bool = False
) -> dict[int, list[State]]:
    """Each document's mentions. Those that a person deleted are among them, marked so."""
    found = defaultdict(list)
    for batch in tables.batches(documents):
        amendments = Amendment.objects.filter(document__in=[] if original else batch).standing(position)
        states = amended(amendments)
        supplied = Mention.objects.visible(project, position).filter(drawn=False)
        fields = ("gaps", "start", "end", "type", "entity", "entity__key")
        for document, pk, gaps, *row in tables.sorted_among(supplied, "document", batch, *fields):
            found[document].append(states.pop(pk, State(pk, *row)._replace(amended=False, gaps=gaps)))
        for document, mention in dict.fromkeys(amendments.order_by("pk").values_list("document", "mention")):
            if mention in states:
                found[document].append(states[mention])
    return found


def check_undo(decision: Change) -> None:
    """An amendment holds a mention's whole state, so later ones rest on it."""
    own = Amendment.objects.filter(mention__in=decision.amendments.values("mention"))
    ids = set(own.values_list("mention", flat=True))
    spans = {*own.values_list("start", "end"), *own.values_list("mention__start", "mention__end")}
    later = Amendment.objects.filter(
        document__in=own.values("document"), change__position__gt=decision.position
    )
    if any(
        row[0] in ids or row[1:] in spans for row in later.standing().values_list("mention", "start", "end")
    ):
        raise InputError(
            "One of its mentions has been edited since. Undo that first, or change it in the editor."
        )


def settle(project: Project, change: Change, decision: Change | None = None) -> None:
    """Bring what is derived in line with one decision's amendments and completions; by default, with all."""
    scope = {"change": decision} if decision else {"project": project}
    completions = Completion.objects.filter(
        document__in=Completion.objects.filter(**scope).values("document")
    )
    complete = dict(completions.values_list("document", "document__came_complete"))
    complete |= dict(completions.standing().order_by("pk").values_list("document", "complete"))
    tables.update(Document, ["complete"], [(value, pk) for pk, value in complete.items()])

    touched = Amendment.objects.filter(**scope)
    if not (ids := set(touched.values_list("mention", flat=True))):
        return
    states = amended(Amendment.objects.filter(mention__in=touched.values("mention")).standing())
    labels = Label.objects.filter(document__in=touched.values("document"), removed=None).filter(
        Q(head__in=touched.values("mention")) | Q(tail__in=touched.values("mention"))
    )
    for label in labels.select_related("head", "tail"):
        bag = [
            _bag_entity(label, mention, states.get(mention.pk), change) if mention.pk in ids else entity
            for mention, entity in ((label.head, label.head_entity_id), (label.tail, label.tail_entity_id))
        ]
        if bag != [label.head_entity_id, label.tail_entity_id]:
            Label.objects.filter(pk=label.pk).update(head_entity=bag[0], tail_entity=bag[1])
            if label.origin != Label.Origin.HUMAN:  # The queue and the flags hold it in its old bag.
                Project.objects.filter(pk=project.pk).update(data_position=project.position)


def _bag_entity(label: Label, mention: Mention, state: State | None, change: Change) -> int:
    if entity := state.entity if state else mention.entity_id:
        return entity
    # A mere resize does not move a supplied label, which would cost all the flags.
    text, follows = label.document.text, label.origin == Label.Origin.HUMAN
    return entity_called(state.value(text).name if state and follows else mention.words(text), change).pk


def entity_called(name: str, change: Change) -> Entity:
    """A mention that is linked to nothing stands for the entity whose id is its text."""
    locks.hold_names(change.project)
    entity, _ = Entity.objects.get_or_create(
        project=change.project, key=checked_key(name), defaults={"name": name, "added": change}
    )
    # An import that is under way may have added it, and would take it back if it failed.
    if change.position:
        Entity.objects.filter(pk=entity.pk, added__position=None).update(added=change)
    return entity


def add_types(project: Project, names: Iterable[str]) -> None:
    """Call it inside a transaction."""
    project.refresh_from_db(fields=["mention_types"])
    if new := [
        name
        for name in dict.fromkeys(names)
        if 0 < len(name) <= MAX_TYPE_NAME and name not in project.mention_types
    ]:
        set_types(project, [*project.mention_types, *new][:MAX_TYPES])


@locks.in_turn
def set_types(project: Project, names: list[str], was: stale.Values | None = None) -> None:
    """The types that the editor offers. Mentions keep theirs."""
    project.refresh_from_db(fields=["mention_types"])
    now = {"types": project.mention_types}
    names = (now | stale.merged(now, {"types": names}, was))["types"]
    if len(names) > MAX_TYPES or any(len(name) > MAX_TYPE_NAME for name in names):
        raise InputError(f"A project takes {MAX_TYPES} mention types of {MAX_TYPE_NAME} characters at most.")
    project.mention_types = list(dict.fromkeys(names))
    project.save(update_fields=["mention_types"])
