"""From the relation names in files to the project's relations."""

from collections.abc import Callable, Collection
from typing import Any

from django.db.models import Count

from annotator.models import Predicate, Project, Relation, Triple
from annotator.services.store import locks
from annotator.services.store.drafts import Draft
from annotator.services.store.schema import MAX_NAME, MAX_RELATIONS
from mlcore.errors import InputError


class Predicates(dict[str, Predicate]):
    """Looking up a new name adds its predicate, and its relation if need be, to the draft."""

    def __init__(self, draft: Draft) -> None:
        super().__init__((predicate.name, predicate) for predicate in Predicate.objects.of(draft.project))
        self.draft = draft
        self.relations = {relation.name: relation for relation in Relation.objects.of(draft.project)}
        self.new_relations: list[str] = []

    def __missing__(self, name: str) -> Predicate:
        if len(name) > MAX_NAME:
            raise InputError(
                f"The relation “{name[:60]}…” is over {MAX_NAME} characters long. Check the columns."
            )
        if len(self) >= MAX_RELATIONS:
            raise InputError(f"A project takes {MAX_RELATIONS:,} relations at most. Check the columns.")
        if name not in self.relations:
            self.relations[name] = self.draft.create(Relation, name=name)
            self.new_relations.append(name)
        self[name] = self.draft.create(Predicate, name=name, relation=self.relations[name])
        return self[name]

    def swaps(self, name: str, note: Callable[[str], None] = lambda _: None) -> bool:
        """Under a name that is still in use, labels are taken as this project exports them."""
        if inverted := self[name].inverted and name not in self.relations:
            note(f"“{name}” was inverted in this project, so head and tail were swapped.")
        return inverted


def with_triples(project: Project) -> list[Any]:
    """The knowledge base's predicates, each with its number of `triples`, the largest first."""
    counts = dict(Triple.objects.of(project).values_list("predicate").annotate(Count("pk")))
    found: list[Any] = list(Predicate.objects.of(project).filter(pk__in=counts).select_related("relation"))
    for predicate in found:
        predicate.triples = counts[predicate.pk]
    return sorted(found, key=lambda predicate: -predicate.triples)


@locks.in_turn
def choose(project: Project, *, use: Collection[str] = (), skip: Collection[str] = ()) -> None:
    """Say which predicates the next alignment takes."""
    predicates = Predicate.objects.of(project)
    if unknown := {*use, *skip} - set(predicates.values_list("name", flat=True)):
        raise InputError(f"There is no predicate “{min(unknown)}”.")
    predicates.filter(name__in=skip).update(used=False)
    predicates.filter(name__in=use).update(used=True)
