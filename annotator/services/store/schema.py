"""A project's relations, now or at a position of its log."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from math import inf
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet
from msgspec.structs import replace

from annotator.models import Project, Relation, Snapshot
from annotator.models.labels import reverse
from annotator.services.store import locks, stale
from annotator.services.store.prepared import prepared
from mlcore import data
from mlcore.data import NA
from mlcore.errors import InputError
from mlcore.formats.na import SPELLINGS

MAX_RELATIONS = 10_000
MAX_NAME = 300
# The letters are the review screen's own, and 1 takes the suggestion.
KEYS = "234567890"


_COLUMNS = [field.attname for field in Relation._meta.concrete_fields]


@prepared
def _stored(project: Project) -> QuerySet[Any]:
    return Relation.objects.filter(project=project).values_list(
        "added__position", "removed__position", *_COLUMNS
    )


@lru_cache(maxsize=32)
def _schema(rows: tuple[Any, ...], position: float) -> "Schema":
    current, retired = dict[int, Relation](), dict[int, Relation]()
    for added, removed, *values in rows:
        if added is not None and added <= position:
            relation = Relation.from_db(DEFAULT_DB_ALIAS, _COLUMNS, values)
            relation.head_types, relation.tail_types = map(
                json.loads, (relation.head_types, relation.tail_types)
            )
            (retired if removed is not None and removed <= position else current)[relation.pk] = relation
    return Schema(current, retired)


class Schema:
    """Callers share it, so they must not change its relations."""

    def __init__(self, relations: dict[int, Relation], retired: dict[int, Relation]) -> None:
        self.relations, self.retired = relations, retired
        self.by_name = {relation.name: relation for relation in self.relations.values()}
        self.na = self.by_name[NA]
        # Whoever confirmed NA on a pair was not thinking of a relation that later turned its way.
        self.inverted = {self.follow(0, pk)[1] for pk, r in self.retired.items() if r.successor_inverted}

    @staticmethod
    def of(project: Project, position: int | None = None) -> "Schema":
        return _schema(tuple(_stored(project)), inf if position is None else position)

    @property
    def positive(self) -> list[Relation]:
        return [relation for relation in self.relations.values() if not relation.is_na]

    @property
    def values(self) -> dict[int, data.Relation]:
        return {pk: self.relations[pk].value for pk in sorted(self.relations)}

    def named_as_in(self, snapshot: Snapshot) -> list[data.Relation]:
        names = snapshot.relation_names
        return [replace(value, name=names[pk]) for pk, value in self.values.items() if pk in names]

    def named(self, name: str) -> Relation:
        if name in self.by_name:
            return self.by_name[name]
        alike = [relation for known, relation in self.by_name.items() if known.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        hint = "".join(f" Did you mean “{close}”?" for close in get_close_matches(name, self.by_name, n=1))
        raise InputError(f"There is no relation “{name}”.{hint}")

    def follow(self, candidate: int, relation: int) -> tuple[int, int]:
        """What a claim has become through merges and inversions."""
        while retired := self.retired.get(relation):
            relation = cast(int, retired.successor_id)
            candidate = reverse(candidate) if retired.successor_inverted else candidate
        return candidate, relation


def claim_wording(relation: Relation) -> str:
    if relation.is_na:
        return "None of the relations leads from {head} to {tail}"
    return relation.value.wording


@locks.in_turn
def save_relation(
    project: Project, relation: Relation | None, *, was: stale.Values | None = None, **fields: Any
) -> Relation:
    """Edit or rename a relation, or add one. Labels and verdicts refer to its id, so they stay."""
    locks.hold_names(project)
    if relation is None:
        relation = Relation(project=project, added=project.changes.earliest("pk"))
    elif relation.is_na and fields.get("name", NA) != NA:
        raise InputError("NA cannot be renamed.")
    else:
        relation = Relation.objects.get(pk=relation.pk)
        fields = stale.merged(vars(relation), fields, was)
    for name, value in fields.items():
        setattr(relation, name, value)
    check(relation, Relation.objects.filter(project=project, removed=None).exclude(pk=relation.pk))
    relation.save(update_fields=fields if relation.pk else None)
    return relation


def check(relation: Relation, others: Iterable[Relation]) -> None:
    if not 0 < len(relation.name.strip()) <= MAX_NAME:
        raise InputError(f"A relation needs a name of 1 to {MAX_NAME} characters.")
    if not relation.is_na and relation.name.lower() in SPELLINGS:
        raise InputError(f"“{relation}” means NA in files. Choose another name.")
    check_wording(relation.wording)
    if relation.key and relation.key not in tuple(KEYS):
        raise InputError(f"A relation's key is one of {', '.join(KEYS)}; the review screen uses the others.")
    for other in others:
        if other.name == relation.name:
            raise InputError(f"There is already a relation “{other}”. Merge the two instead.")
        if relation.key and other.key == relation.key:
            raise InputError(f"“{other}” already has the key {other.key}.")


def check_wording(wording: str) -> None:
    if wording and not ("{head}" in wording and "{tail}" in wording):
        raise InputError("A wording needs {head} and {tail}, as in “{head} was born in {tail}.”")
