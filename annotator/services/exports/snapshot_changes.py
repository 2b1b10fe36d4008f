"""How the labels of two snapshots differ. One that was taken with flags counts as its cleaned view."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from django.db import transaction

from annotator.models import Document, Job, Project, Snapshot, Triple
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import decisions, label_views, snapshots
from annotator.services.store.stored_labels import Entry
from mlcore.formats import table_output

COLUMNS = ("change", "before", "after", "head", "tail", "sentence", "split", "id")
SHOWN = 10
Claims = dict[tuple[int, str], tuple[str, ...]]  # the relations of each candidate in each split


def plan(project: Project, *, author: str, before: int, after: int | None = None) -> Job:
    first = snapshots.find(project, before, "reviewed")
    second = snapshots.find(project, after, "reviewed") if after else snapshots.take(project)
    title = f"Compare snapshots {first.pk} and {second.pk}"
    return jobs.plan(project, "diff", title, author=author, before=first.pk, after=second.pk)


def compare(work: Work, *, before: int, after: int) -> None:
    pair = first, second = [work.project.snapshots.get(pk=pk) for pk in (before, after)]
    renamed = {old: new for pk, old in first.schema.items() if (new := second.schema.get(pk, old)) != old}
    old, new = _claims(first, renamed, work), _claims(second, {}, work)
    pending = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    kinds = Counter(unchanged=len(new.keys() - pending))

    def differences() -> Iterator[tuple[str, ...]]:
        for entry in chain(_entries(second, work), _entries(first, work)):
            if not pending:
                return
            if (key := (entry.candidate, entry.split)) in pending:
                pending.remove(key)
                kind, row = (
                    "added" if key not in old else "relabelled" if key in new else "removed",
                    entry.row,
                )
                kinds[kind] += 1
                relations = (", ".join(claims.get(key, ())) for claims in (old, new))
                yield (
                    kind,
                    *relations,
                    row.head.words(row.text),
                    row.tail.words(row.text),
                    row.text,
                    entry.split,
                    row.id,
                )

    found, path = differences(), work.job.output / f"{work.project}-{before}-to-{after}.csv"
    shown = list(islice(found, SHOWN))
    with path.open("wb") as stream:
        table_output.write_rows(chain([COLUMNS], shown, found), stream)
    was, now = (Counter(chain.from_iterable(claims.values())) for claims in (old, new))
    totals = [_totals(snapshot) for snapshot in pair]
    with transaction.atomic():
        work.finish(
            before=before,
            after=after,
            added_labels=kinds["added"],
            removed_labels=kinds["removed"],
            relabelled=kinds["relabelled"],
            unchanged=kinds["unchanged"],
            renamed=renamed,
            totals={name: {"before": totals[0][name], "after": totals[1][name]} for name in totals[0]},
            relations=[
                {"relation": name, "before": was[name], "after": now[name]}
                for name in sorted(was | now)
                if was[name] != now[name]
            ],
            examples=[
                dict(zip(COLUMNS[1:6], (cell[:200] for cell in row[1:6]), strict=True)) for row in shown
            ],
            file=path.name,
        )


def _entries(snapshot: Snapshot, work: Work) -> Iterator[Entry]:
    yield from label_views.entries(snapshot, snapshots.view_of(snapshot), progress=work)


def _claims(snapshot: Snapshot, renamed: dict[str, str], work: Work) -> Claims:
    claims: Claims = {}
    for entry in _entries(snapshot, work):
        key, name = (entry.candidate, entry.split), renamed.get(entry.row.relation, entry.row.relation)
        claims[key] = tuple(sorted({*claims.get(key, ()), name}))
    return claims


def _totals(snapshot: Snapshot) -> dict[str, Any]:
    project, position = snapshot.project, snapshot.position
    return {
        "texts": Document.objects.of(project, position).count(),
        "triples": Triple.objects.of(project, position).count(),
        "verdicts": decisions.standing(project, position).count(),
    }
