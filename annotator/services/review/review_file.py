"""Verdicts that name labels by the ids users see, from a file or an API call."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from annotator.models import Label, Project
from annotator.models.labels import ID_PREFIX, SUPPLIED
from annotator.services.imports.screening import SHOWN
from annotator.services.review import verdicts
from annotator.services.running.jobs import JobFailed
from annotator.services.store.prepared import prepared
from mlcore import formats
from mlcore.errors import InputError


@prepared
def _with_ids(project: Project, ids: set[str]) -> Any:
    # A correction carries the id of the row it corrects; the id still means that row's label.
    supplied = Label.objects.of(project).filter(SUPPLIED)
    return supplied.filter(row_id__in=ids).values_list("row_id", "pk")


class LabelIds:
    def __init__(self, project: Project, ids: Collection[str]) -> None:
        self._matches = defaultdict(list)
        for row_id, pk in _with_ids(project, set(ids) - {""}):
            self._matches[row_id].append(pk)

    def means(self, label_id: str, pk: int) -> bool:
        return self._matches[label_id] == [pk]

    def __getitem__(self, label_id: str) -> int:
        matches, number = self._matches[label_id], label_id.removeprefix(ID_PREFIX)
        if len(matches) > 1:
            own = ", ".join(f"{ID_PREFIX}{pk}" for pk in matches[:5])
            raise InputError(f"The id “{label_id}” matches {len(matches)} labels. Use one of {own}.")
        if matches:
            return matches[0]
        if label_id.startswith(ID_PREFIX) and number.isdecimal() and len(number) < 19:
            return int(number)
        raise InputError(f"No label has the id “{label_id}”.")


def review(
    project: Project,
    path: Path,
    *,
    author: str,
    skip_bad_rows: bool = False,
    audit: int | None = None,
    adjudicate: bool = False,
) -> dict[str, Any]:
    items = list(formats.read_verdicts(path))
    rows = [item for item in items if isinstance(item, formats.VerdictRow)]
    bad = [item for item in items if isinstance(item, formats.BadRow)]
    ids = LabelIds(project, [row.id for row in rows])
    judged = {}
    for row in rows:
        try:
            judged[row.line] = verdicts.Judgement(ids[row.id], row.verdict, row.relation or "")
        except InputError as error:
            bad.append(formats.BadRow(row.file, row.line, str(error)))
    refusals = dict(zip(judged, verdicts.check(project, list(judged.values())), strict=True))
    bad += [formats.BadRow(path.name, line, cause) for line, cause in refusals.items() if cause]
    good = [judgement for line, judgement in judged.items() if not refusals[line]]
    report: dict[str, Any] = {
        "bad_row_count": len(bad),
        "bad_rows": [str(row) for row in sorted(bad, key=lambda row: row.line)[:SHOWN]],
        "notes": [item.message for item in items if isinstance(item, formats.Note)],
    }
    if bad and not skip_bad_rows:
        raise JobFailed(
            f"No verdict was recorded: {len(bad):,} {'row is' if len(bad) == 1 else 'rows are'} bad.",
            rows=len(good),
            **report,
        )
    if good:
        seen = project.position if adjudicate else None
        report["token"] = str(verdicts.record(project, good, author=author, audit=audit, seen=seen).token)
    return {"verdicts": len(good), **report}
