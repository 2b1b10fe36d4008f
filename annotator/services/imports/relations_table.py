"""Importing a table of relations."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from annotator.models import Job, Predicate, Project, Relation
from annotator.services.imports.screening import Screen
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import schema
from annotator.services.store.drafts import open_draft
from mlcore import formats
from mlcore.errors import InputError

FIELDS = ("wording", "guideline", "key", "head_types", "tail_types", "symmetric")


def plan(project: Project, paths: Sequence[Path], *, author: str, skip_bad_rows: bool = False) -> Job:
    return jobs.plan_reading(project, "relations", paths, author=author, skip_bad_rows=skip_bad_rows)


def import_relations(work: Work, *, paths: list[str], skip_bad_rows: bool) -> None:
    """An empty cell leaves what the project has."""
    screen = Screen(work, skip_bad_rows=skip_bad_rows)
    rows = list(screen.good(chain.from_iterable(formats.read_relations(Path(path)) for path in paths)))
    screen.verify(paths)
    if len(rows) > schema.MAX_RELATIONS:
        raise InputError(f"A project takes {schema.MAX_RELATIONS:,} relations at most.")
    with open_draft(work) as draft, draft.publishing():
        relations = {relation.name: relation for relation in Relation.objects.of(work.project)}
        spellings = set(Predicate.objects.of(work.project).values_list("name", flat=True))
        before, described = len(relations), set[str]()
        for row in rows:
            if row.name in spellings and row.name not in relations:
                screen.note(f"“{row.name}” was left out: this project has renamed or merged it.")
                continue
            relation = relations.setdefault(
                row.name, Relation(project=work.project, added=draft.change, name=row.name)
            )
            for field in FIELDS:
                value = getattr(row, field)
                value = list(value) if isinstance(value, tuple) else value
                if value not in (None, getattr(relation, field)):
                    setattr(relation, field, value)
                    described |= {row.name} if relation.pk else set()
        keyed = [relation for relation in relations.values() if relation.key]
        for relation in relations.values():
            try:
                schema.check(relation, (other for other in keyed if other is not relation))
            except InputError as error:
                raise InputError(f"{jobs.name_files(paths)}: “{relation.name[:80]}”: {error}") from error
            relation.save()
        added = Counter(relations=len(relations) - before, descriptions=len(described))
        work.finish(added=+added, **screen.report())
