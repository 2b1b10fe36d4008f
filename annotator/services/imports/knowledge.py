"""Importing a knowledge base: triples, and the names of their entities."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from annotator.models import Entity, Job, Project, Triple
from annotator.models.knowledge import checked_key
from annotator.services.imports.predicates import Predicates
from annotator.services.imports.screening import Screen
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import tables
from annotator.services.store.drafts import Draft, open_draft
from mlcore import formats


def plan(
    project: Project, paths: Sequence[Path], *, author: str, skip_bad_rows: bool = False, **reading: Any
) -> Job:
    """`reading` holds the fields of `ReadOptions`."""
    return jobs.plan_reading(project, "kb", paths, author=author, skip_bad_rows=skip_bad_rows, **reading)


def import_kb(work: Work, *, paths: list[str], skip_bad_rows: bool, **reading: Any) -> None:
    screen, options = Screen(work, skip_bad_rows=skip_bad_rows), formats.ReadOptions.of(**reading)
    with open_draft(work) as draft:
        names, predicates = Names(draft), Predicates(draft)
        known = set(Triple.objects.of(work.project).values_list("head", "predicate", "tail"))
        before = len(known)
        added_here = Triple.objects.of(work.project).exclude(origin=Triple.Origin.IMPORTED)
        decided = {row[1:]: row[0] for row in added_here.values_list("pk", "head", "predicate", "tail")}
        taken_over: list[int] = []
        files = (formats.read_kb(Path(path), options=options, progress=work) for path in paths)
        items = screen.good(chain.from_iterable(files))
        for batch in chain.from_iterable(map(draft.pieces, tables.batches(items))):
            triples = [item for item in batch if isinstance(item, formats.Triple)]
            with draft.batch(only_adds=True):
                ids = names.add(chain.from_iterable(map(_entities, batch)))
                rows = dict.fromkeys(
                    (ids[t.head.id], predicates[t.predicate].pk, ids[t.tail.id]) for t in triples
                )
                draft.insert(
                    Triple, ("head_id", "predicate_id", "tail_id"), [row for row in rows if row not in known]
                )
                known.update(rows)
                taken_over += (decided[row] for row in rows if row in decided)
        screen.verify(paths)
        with draft.publishing():
            names.publish()
            # Taking back a decision must not remove what a file has brought too.
            tables.update(Triple, ["origin"], [(Triple.Origin.IMPORTED.value, pk) for pk in taken_over])
            added = {
                "triples": len(known) - before,
                "entities": names.new,
                "relations": len(predicates.new_relations),
            }
            work.finish(added={name: count for name, count in added.items() if count}, **screen.report())


def _entities(item: formats.Triple | formats.Entity) -> tuple[formats.Entity, ...]:
    return (item.head, item.tail) if isinstance(item, formats.Triple) else (item,)


Columns = tuple[str, str, str, bool]
COLUMNS = ("name", "aliases", "type", "in_kb")


class Names:
    """Entities gather names: the first is the name and later ones are aliases."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.new = 0
        # Rows that exist already must not change before the draft is published.
        self._edits: dict[int, Columns] = {}

    def add(self, entities: Iterable[formats.Entity]) -> dict[str, int]:
        entities = list(entities)
        stored = Entity.objects.filter(project=self.draft.project)
        found = list(
            tables.values_among(stored, "key", {entity.id for entity in entities}, "key", "pk", *COLUMNS)
        )
        ids = {row[0]: row[1] for row in found}
        before = {row[0]: self._edits.get(row[1], row[2:]) for row in found}
        after = dict(before)
        for entity in entities:
            after[entity.id] = _merged(after.get(entity.id, ("", "", "", True)), entity)
        self._edits |= {ids[key]: after[key] for key in before if after[key] != before[key]}
        new = [checked_key(key) for key in after if key not in ids]
        ids.update(
            zip(
                new,
                self.draft.insert(Entity, ("key", *COLUMNS), [(key, *after[key]) for key in new]),
                strict=True,
            )
        )
        self.new += len(new)
        return ids

    def publish(self) -> None:
        tables.update(Entity, COLUMNS, [(*columns, pk) for pk, columns in self._edits.items()])


def _merged(columns: Columns, entity: formats.Entity) -> Columns:
    name, aliases, kind, in_kb = columns
    # A name taken from a mention ("she") is not one that alignment should look for.
    known = [name, *aliases.splitlines()] if in_kb or not entity.name else []
    names = [name for name in dict.fromkeys([*known, entity.name, *entity.aliases]) if name] or [""]
    return names[0], "\n".join(names[1:]), kind or entity.type, True
