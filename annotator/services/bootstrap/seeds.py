"""The pairs that bootstrapping starts from: typed, or picked from a relation's labels by a ranker."""

import re
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q

from annotator.models import Entity, Job, Project, Relation
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import label_views, snapshots
from annotator.services.store.schema import Schema
from mlcore import formats
from mlcore.alignment import AlignSettings
from mlcore.alignment.names import Names
from mlcore.data import Mention
from mlcore.errors import InputError
from mlcore.ranking import RANKERS, needs_vectors

MOST_SEEDS = 500
_LONGEST = 1000
Pair = tuple[formats.Entity, formats.Entity]
# The first of these that a line has divides it, so a name may hold a later one.
_SEPARATORS = ("\t", "→|->", r"\|", "[;；]", "[,，、]")


def parse(lines: Iterable[str]) -> list[tuple[str, str]]:
    pairs = []
    for line in filter(None, map(str.strip, lines)):
        separator = next((one for one in _SEPARATORS if re.search(one, line)), "\t")
        # Not within quotes.
        parts = re.split(f'(?:{separator})(?=(?:[^"]*"[^"]*")*[^"]*$)', line[:_LONGEST])
        names = [" ".join(name.split()).strip('"“”') for name in parts]
        if len(names) != 2 or not all(names) or len(line) > _LONGEST:
            raise InputError(
                f"“{line[:80]}” is not one pair. Write head, tail; or head → tail if a name has a comma."
            )
        pairs.append((names[0], names[1]))
    if len(pairs) > MOST_SEEDS:
        raise InputError(f"That is {len(pairs):,} pairs. Import more than {MOST_SEEDS} as a knowledge base.")
    return pairs


def resolve(project: Project, typed: list[tuple[str, str]], known: Iterable[formats.Entity]) -> list[Pair]:
    """By id, or by a name or an alias in any letter case: in the knowledge base, and then in the corpus.

    An unknown name becomes an entity.
    """
    names = Names(known, AlignSettings(case_sensitive=False))

    def entity(name: str) -> formats.Entity:
        [spot] = names.link([Mention(0, len(name), name)], name)
        found = spot.entities
        if not spot.name:
            linked = Entity.objects.of(project).filter(Q(key=name) | Q(name__iexact=name))
            found = [
                formats.Entity(one.key, one.name) for one in linked.filter(key=name) or linked[:10]
            ] or found
        if len(found) > 1:
            ids = ", ".join(one.id for one in found[:10])
            raise InputError(f"Several entities are called “{name}”. Give the id of one: {ids}.")
        return found[0]

    pairs = [(entity(head), entity(tail)) for head, tail in typed]
    if same := next((head for head, tail in pairs if head.id == tail.id), None):
        raise InputError(f"A pair needs two entities, but one has “{same.name}” twice.")
    return pairs


def check_relation(relation: Relation) -> None:
    if relation.is_na:
        raise InputError("NA has no pairs to find. Choose a relation.")


def check(ranker: str, k: int) -> None:
    if ranker not in RANKERS:
        raise InputError(f"There is no method “{ranker}”. Choose from {', '.join(RANKERS)}.")
    if not 1 <= k <= MOST_SEEDS:
        raise InputError(f"Choose from 1 to {MOST_SEEDS} seeds.")


def picked(work: Work, relation: str, ranker: str, k: int, vectors: str = "") -> list[tuple[Pair, float]]:
    from mlcore.ranking.rankers import Graphs  # The web process can do without SciPy.

    rows = [
        entry.row for entry in label_views.entries(snapshots.now(work.project), "reviewed", progress=work)
    ]
    graphs = Graphs(rows, with_vectors=needs_vectors(ranker), vectors=vectors, progress=work)
    work.step("Ranking the pairs")

    def entity(mention: Mention) -> formats.Entity:
        return formats.Entity(mention.entity, mention.name, (), mention.type)

    return [
        ((entity(seed.head), entity(seed.tail)), seed.score) for seed in graphs.seeds(relation, ranker, k)
    ]


def plan(project: Project, *, author: str, relation: str, method: str, k: int, vectors: str = "") -> Job:
    check(method, k)
    check_relation(found := Schema.of(project).named(relation))
    name = found.name
    return jobs.plan(
        project,
        "seeds",
        f"Pick seeds of {name}",
        author=author,
        relation=name,
        ranker=method,
        k=k,
        vectors=vectors,
    )


def pick(work: Work, **asked: Any) -> None:
    listed = [
        {
            "head": head.name,
            "tail": tail.name,
            "score": round(score, 6),
            "head_id": head.id,
            "tail_id": tail.id,
        }
        for (head, tail), score in picked(work, **asked)
    ]
    with transaction.atomic():
        work.finish(seeds=listed)
