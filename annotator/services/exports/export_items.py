"""What an export holds, in the unit of its format: rows, documents or triples."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from msgspec import structs

from annotator import models
from annotator.models import Snapshot
from annotator.services.exports import implied_na, selection
from annotator.services.exports.selection import Choice
from annotator.services.store import decisions, document_views, sentence_range, tables
from annotator.services.store.schema import Schema
from annotator.services.store.stored_labels import Entry
from mlcore.data import NA, Document, Row
from mlcore.formats import Entity, Triple
from mlcore.formats.losses import UNTYPED
from mlcore.formats.writing import NUMBERS, Contents, Output
from mlcore.progress import Progress

UNITS = {"rows": Row, "documents": Document, "triples": Triple}
_UNLABELLED = "Complete documents, whose unrelated mentions get no row unless NA rows are added"


class Items:
    """Once they have been read through, `account` and `contents` describe them."""

    def __init__(self, snapshot: Snapshot, choice: Choice, output: Output, progress: Progress) -> None:
        self.snapshot, self.choice, self.output, self.progress = snapshot, choice, output, progress
        self._view: dict[str, Any] = {}
        self._counts, self._splits, self._relations, self._lost = (Counter[str]() for _ in range(4))
        self._types = dict.fromkeys(snapshot.project.mention_types)
        self._fields: dict[str, Any] = {}
        self._worded: set[str] = set()

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        """Each with its split. Triples have none."""
        losses = self.output.losses.items()
        for split, item in getattr(self, f"_{self.output.unit}")():
            self._splits[split] += 1
            for what, count in losses:
                if times := count(item):
                    self._lost[what] += times
            yield split, item

    @property
    def account(self) -> dict[str, Any]:
        of_rows = () if self.output.unit == "rows" else ("positive", "na")
        return {name: value for name, value in self._view.items() if name not in of_rows} | {
            "unit": self.output.unit,
            "rows": self._splits.total(),
            **self._counts,
            "splits": {split: count for split, count in self._splits.items() if split},
            "relations": dict(self._relations.most_common()),
            "losses": dict(+self._lost),
        }

    @property
    def contents(self) -> Contents:
        named = Schema.of(self.snapshot.project, self.snapshot.position).named_as_in(self.snapshot)
        chosen = [one for one in named if one.name != NA and self._wanted(one.name)]
        return Contents(chosen, list(self._types), list(self._fields), sorted(NUMBERS.keys() - self._worded))

    def _wanted(self, relation: str) -> bool:
        return not self.choice.relations or relation in self.choice.relations

    def _count(self, entry: Entry) -> None:
        self._relations[entry.row.relation] += 1
        if entry.decided_by:
            self._counts[f"decided_by_{entry.decided_by}"] += 1

    def _rows(self) -> Iterator[tuple[str, Row]]:
        snapshot, view = self.snapshot, self.choice.labels
        decided = view == "cleaned" or (
            view == "reviewed" and decisions.standing(snapshot.project, snapshot.position).exists()
        )
        for entry in selection.entries(self.snapshot, self.choice, self._view, self.progress):
            extra = {**(entry.row.extra or {}), "split": entry.split}
            if decided and "decided_by" not in extra:  # Otherwise they are those of an earlier export.
                extra |= {
                    f"own_{name}": extra.pop(name) for name in ("origin", "confidence") if name in extra
                }
            if entry.document:
                extra["document"] = entry.document
            if entry.place.distance:
                extra[sentence_range.FIELD] = entry.place.distance
            if entry.decided_by:
                confidence = round(entry.confidence or 0, 4)
                extra |= {"origin": entry.origin, "decided_by": entry.decided_by, "confidence": confidence}
            self._count(entry)
            self._fields |= extra
            self._worded |= {name for name in NUMBERS if type(extra.get(name, 0)) not in (int, NUMBERS[name])}
            yield entry.split, structs.replace(entry.row, extra=extra)
        stored = models.Document.objects.of(self.snapshot.project, self.snapshot.position)
        self._lost["Documents with further fields, which rows leave out"] = stored.exclude(extra="").count()
        if not self.choice.unlabelled_as_na:
            self._lost[_UNLABELLED] = stored.filter(implied_na.complete_ones(self.snapshot)).count()

    def _documents(self) -> Iterator[tuple[str, Document]]:
        choice = self.choice
        deque(
            selection.entries(self.snapshot, Choice(choice.labels, choice.split), self._view, self.progress),
            0,
        )
        for one in document_views.documents(self.snapshot, choice.labels, self.progress):
            document = one.document
            wanted = document.complete or (document.mentions and not choice.verified_only)
            if choice.split not in (None, one.split):
                continue
            if not wanted:
                self._counts["documents_left_out"] += 1
                continue
            for entry in one.entries:
                if self._wanted(entry.row.relation):
                    self._count(entry)
            document.labels = tuple(label for label in document.labels if self._wanted(label.relation))
            document.extra = {**(document.extra or {}), "split": one.split}
            self._types |= {mention.type or UNTYPED: None for mention in document.mentions}
            self._counts.update(
                incomplete=int(not document.complete),
                mentions=len(document.mentions),
                labels=sum(label.relation != NA for label in document.labels),
            )
            yield one.split, document

    def _triples(self) -> Iterator[tuple[str, Triple]]:
        """The facts that the labels state and, unless those are filtered, the knowledge base's."""
        snapshot, choice = self.snapshot, self.choice
        stored = models.Entity.objects.filter(project=snapshot.project)
        entities = {
            key: Entity(key, name, tuple(aliases.splitlines()), kind)
            for key, name, aliases, kind in stored.values_list("key", "name", "aliases", "type").iterator()
        }
        facts: dict[tuple[str, str, str], None] = {}
        if replace(choice, relations=()) == Choice(choice.labels):
            facts = dict.fromkeys(fact for fact in _known_facts(snapshot) if self._wanted(fact[1]))
        for entry in selection.entries(snapshot, choice, self._view, self.progress):
            if (row := entry.row).relation != NA:
                facts[row.head.entity, row.relation, row.tail.entity] = None
                for one in (row.head, row.tail):
                    entities.setdefault(one.entity, Entity(one.entity, one.name))
        self._relations.update(relation for _, relation, _ in facts)
        return (("", Triple(entities[head], relation, entities[tail])) for head, relation, tail in facts)


def _known_facts(snapshot: Snapshot) -> Iterable[tuple[str, str, str]]:
    """By the relations that its predicates stand for today."""
    names = {
        pk: one.name for pk, one in Schema.of(snapshot.project).relations.items()
    } | snapshot.relation_names
    stored = models.Triple.objects.of(snapshot.project, snapshot.position)
    fields = ("head__key", "tail__key", "predicate__relation", "predicate__inverted")
    for page in tables.pages(stored, *fields):
        for _, head, tail, relation, inverted in page:
            yield (tail, names[relation], head) if inverted else (head, names[relation], tail)
