"""Carrying out edits: as amendments, verdicts and completions, in one entry of the log."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from annotator.models import (
    Amendment,
    Change,
    Completion,
    Document,
    Entity,
    Label,
    Mention,
    Project,
    Relation,
    Verdict,
)
from annotator.models.labels import DISPUTED, STANDING
from annotator.services.editor import edits
from annotator.services.review import verdicts
from annotator.services.store import changes, locks, mentions, pairing, schema, sentence_range, stale
from annotator.services.store.mentions import State
from mlcore.data import Span
from mlcore.errors import InputError

Kind = Verdict.Kind
CHANGED = "Someone may have changed it in the meantime."


@locks.in_turn
def apply(
    project: Project,
    document: Document,
    wanted: Sequence[edits.Edit],
    *,
    author: str,
    token: UUID | None = None,
    seen: int | None = None,
    is_owner: bool = False,
) -> Change:
    """All or none, and undone as one. What others did after the position `seen` is not overwritten."""
    if earlier := changes.with_token(project, token):
        return earlier
    change = changes.append(project, Change.Kind.VERDICTS, author=author, token=token or uuid4())
    if seen is not None:
        _check_unchanged(document, wanted, author, seen)
    seen = seen if is_owner else None
    editor = Editor(project, document, change, seen)
    for edit in wanted:
        getattr(editor, str(edit.__struct_config__.tag))(edit)
    verdicts.store(project, change, editor.verdicts, editor.schema, seen)
    mentions.settle(project, change, change)
    return change


def _check_unchanged(document: Document, wanted: Sequence[edits.Edit], author: str, seen: int) -> None:
    every = Amendment.objects.filter(document=document).standing()
    unseen = every.filter(change__position__gt=seen).exclude(change__author=author)
    for theirs in unseen.select_related("change", "mention", "entity").order_by("-pk"):
        spans = {
            (theirs.mention.start, theirs.mention.end),
            *every.filter(mention=theirs.mention).values_list("start", "end"),
        }
        for edit in wanted:
            if not isinstance(edit, edits.Judge | edits.Complete) and edit.span in spans:
                what = f"The mention “{document.text[slice(*edit.span)][:60]}”"
                versions = stale.Versions(what, _as_amended(theirs, document), edit.outcome(document.text))
                raise stale.Conflict([versions], theirs.change.author)


def _as_amended(state: Amendment, document: Document) -> str:
    linked = f", linked to {state.entity}" if state.entity else ""
    words = document.text[state.start : state.end][:60]
    return "deleted" if state.deleted else f"“{words}” as {state.type or 'a mention'}{linked}"


class Editor:
    def __init__(self, project: Project, document: Document, change: Change, seen: int | None) -> None:
        self.project, self.document, self.change, self.seen = project, document, change, seen
        self.schema = schema.Schema.of(project)
        self.states = {
            state.mention: state for state in mentions.of_documents(project, [document.pk])[document.pk]
        }
        self.labels = list(Label.objects.visible(project).filter(document=document))
        self.verdicts: list[tuple[Any, ...]] = []

    def mark(self, edit: edits.Mark) -> None:
        present = self._as_it_was(edit)
        name = edit.type.strip()
        kind = next(
            (known for known in self.project.mention_types if known.casefold() == name.casefold()), name
        )
        mentions.add_types(self.project, [kind])
        for state in present or [self._unused(edit.span)]:
            self._amend(state._replace(type=kind, deleted=False), edit.suggested)
        for label in self._standing_on(present):
            self._check_types(self.schema.relations[label.relation_id], label.head_id, label.tail_id)

    def resize(self, edit: edits.Resize) -> None:
        if edit.to != edit.span and self._at(edit.to):
            raise InputError(f"{self._quote(edit.to)} is a mention already.")
        self._check_span(edit.to)
        for state in self._existing(edit.span):
            self._amend(state._replace(start=edit.to[0], end=edit.to[1]))

    def link(self, edit: edits.Link) -> None:
        entity = Entity.objects.of(self.project).filter(key=edit.entity).first()
        if edit.entity and not entity:
            raise InputError(f"There is no entity with the id “{edit.entity}”.")
        for state in self._existing(edit.span):
            self._amend(state._replace(entity=entity.pk if entity else None, key=edit.entity or None))

    def delete(self, edit: edits.Delete) -> None:
        present = self._as_it_was(edit)
        elsewhere = Label.objects.of(self.project).exclude(document=self.document)
        for label in self._standing_on(present):
            self._check_unopposed(label)
            # The verdict takes it out of the queue. A document with the same text would share it.
            if not elsewhere.filter(candidate=label.candidate).exists():
                self._record(label, Kind.BAD_MENTION)
        for state in present or [self._unused(edit.span)]:
            self._amend(state._replace(deleted=True))

    def _check_unopposed(self, label: Label) -> None:
        """A deleted mention takes its labels along, so it would decide a dispute."""
        theirs = Verdict.objects.filter(pk=label.verdict_id or 0).exclude(change__author=self.change.author)
        unseen = theirs.filter(change__position__gt=self.seen or 0).values_list("change__author", flat=True)
        if label.outcome == Kind.RIGHT and (author := unseen.first()):
            raise InputError(
                f"{author} has confirmed a relation of this mention. Reject that relation, or ask an owner."
            )
        if label.outcome == DISPUTED and self.seen is None:
            raise InputError("A relation of this mention is disputed. An owner must decide that first.")

    def judge(self, edit: edits.Judge) -> None:
        relation = self._relation(edit.relation, edit.create)
        if edit.head == edit.tail and edit.verdict != Kind.WRONG:
            raise InputError("A relation joins two different mentions.")
        # A suggestion can be dismissed while its mentions are mere suggestions too.
        heads, tails = (
            (self._at(span) or [self._unused(span)]) if edit.verdict == Kind.WRONG else self._existing(span)
            for span in (edit.head, edit.tail)
        )
        target = {
            "other": self._relation(edit.to, edit.create) if edit.to else None,
            "reversed": relation,
        }.get(edit.verdict)
        if edit.verdict == Kind.OTHER and target in (None, relation):
            raise InputError("The verdict “other” needs another relation, as `to`.")
        if edit.verdict != Kind.WRONG:
            ends = (tails, heads) if edit.verdict == Kind.REVERSED else (heads, tails)
            self._check_types(target or relation, ends[0][0].mention, ends[1][0].mention)
        pairs = {(head.mention, tail.mention) for head in heads for tail in tails}
        backwards = {pair[::-1] for pair in pairs} if relation.symmetric else set()
        claims = {
            label.candidate: label
            for label in self.labels
            if label.relation_id == relation.pk and (label.head_id, label.tail_id) in pairs | backwards
        }
        for label in claims.values() or [self._new_label(heads[0], tails[0], relation)]:
            kind: str = edit.verdict
            if kind == Kind.OTHER and (label.head_id, label.tail_id) not in pairs:
                kind = Kind.REVERSED
            self._record(label, kind, target, edit.suggested)
        if edit.verdict == Kind.WRONG:
            self._settle_omission(pairs)

    def complete(self, edit: edits.Complete) -> None:
        Completion.objects.create(
            project=self.project, change=self.change, document=self.document, complete=edit.complete
        )

    def _at(self, span: Span) -> list[State]:
        """Imports and alignments may each have their own mention on a span. People see them as one."""
        found = [state for state in self.states.values() if state.span == span and not state.deleted]
        return sorted(found, key=lambda state: not state.type)

    def _as_it_was(self, edit: edits.Mark | edits.Delete) -> list[State]:
        if edit.was is None:
            return self._at(edit.span)
        present = self._existing(edit.span)
        if edit.was != present[0].type:
            theirs = present[0].type or "without a type"
            raise stale.Conflict(
                [stale.Versions(self._quote(edit.span), theirs, edit.outcome(self.document.text))]
            )
        return present

    def _existing(self, span: Span) -> list[State]:
        if not (found := self._at(span)):
            raise InputError(f"There is no mention from {span[0]} to {span[1]}. {CHANGED}")
        return found

    def _unused(self, span: Span) -> State:
        """A mention that is not there yet. Its old row is used again, so that it meets its old verdicts."""
        self._check_span(span)
        if deleted := next((state for state in self.states.values() if state.span == span), None):
            return deleted
        rows = Mention.objects.filter(document=self.document, start=span[0], end=span[1])
        row = rows.filter(drawn=True).exclude(pk__in=self.states).first() or rows.create(
            project=self.project,
            added=self.change,
            document=self.document,
            start=span[0],
            end=span[1],
            aligned=False,
            drawn=True,
            variant=rows.filter(pk__in=self.states).count(),
        )
        return State(row.pk, *span, type="", entity=None, key=None, deleted=True)

    def _amend(self, state: State, suggested: bool = False) -> None:
        self.states[state.mention] = state
        Amendment.objects.create(
            project=self.project,
            change=self.change,
            document=self.document,
            mention_id=state.mention,
            start=state.start,
            end=state.end,
            type=state.type,
            entity_id=state.entity,
            deleted=state.deleted,
            suggested=suggested,
        )

    def _standing_on(self, states: list[State]) -> list[Label]:
        ids = {state.mention for state in states}
        return [
            label
            for label in self.labels
            if label.outcome in STANDING and not ids.isdisjoint((label.head_id, label.tail_id))
            if label.head_id in self.states and label.tail_id in self.states
        ]

    def _settle_omission(self, pairs: set[tuple[int, int]]) -> None:
        """To dismiss what a cross-check suggests is also to answer its question in the review queue."""
        standing = [
            one for one in self.labels if (one.head_id, one.tail_id) in pairs and one.outcome in STANDING
        ]
        for label in standing:
            if label.origin == Label.Origin.MODEL and not label.outcome:
                self._record(label, Kind.RIGHT if len(standing) == 1 else Kind.WRONG)

    def _new_label(self, head: State, tail: State, relation: Relation) -> Label:
        names = [state.span for state in self.states.values() if not state.deleted]
        row = pairing.label_between(
            self.document, head, tail, relation.pk, Label.Origin.HUMAN, self.change, names
        )
        sentence_range.check(self.project, row.distance)
        label = Label.objects.create(project=self.project, added=self.change, **row._asdict())
        self.labels.append(label)
        return label

    def _record(
        self, label: Label, kind: str, target: Relation | None = None, suggested: bool = False
    ) -> None:
        label.outcome = kind
        self.verdicts.append(
            (label.pk, label.candidate, label.relation_id, str(kind), target and target.pk, suggested, False)
        )

    def _relation(self, name: str, create: bool) -> Relation:
        name = name.strip()
        if create and name.casefold() not in map(str.casefold, self.schema.by_name):
            schema.save_relation(self.project, None, name=name)
            self.schema = schema.Schema.of(self.project)
        return self.schema.named(name)

    def _check_span(self, span: Span) -> None:
        start, end = span
        if not 0 <= start < end <= self.document.length:
            raise InputError(
                f"A mention cannot run from {start} to {end}: the text has {self.document.length} characters."
            )
        if self.document.text[start:end].isspace():
            raise InputError("A mention needs some text that is not space.")

    def _check_types(self, relation: Relation, head_id: int, tail_id: int) -> None:
        head, tail = self.states[head_id], self.states[tail_id]
        if relation.value.allows(head.type, tail.type):
            return
        role, state, allowed = (
            ("tail", tail, relation.tail_types)
            if relation.value.allows(head.type, "")
            else ("head", head, relation.head_types)
        )
        raise InputError(
            f"{relation} needs {' or '.join(allowed)} as its {role}, "
            f"and {self._quote(state.span)} would be {state.type}."
        )

    def _quote(self, span: Span) -> str:
        return f"“{self.document.text[span[0] : span[1]][:60]}”"
