"""What a filter would keep out of a run's training data. Nothing in the project changes."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import msgspec
from django.db import transaction

from annotator.models import Job, Project
from annotator.services.modelling import bag_training, training
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import snapshots, stored_labels
from mlcore.errors import InputError

FILE = "dropped.jsonl"
SHOWN = 5


def plan(
    project: Project, *, author: str, model: str, labels: str = "reviewed", settings: Mapping[str, Any]
) -> Job:
    chosen = training.stored_settings(model, settings)
    if chosen.get("filter", "none") == "none":
        raise InputError("Choose a bag model's setting “filter” to see what it drops.")
    snapshot, title = snapshots.take(project, labels).pk, f"What the filter {chosen['filter']} drops"
    return jobs.plan(
        project,
        "dropped",
        title,
        author=author,
        model=model,
        labels=labels,
        settings=chosen,
        snapshot=snapshot,
    )


def preview(work: Work, *, model: str, labels: str, settings: dict[str, Any], snapshot: int) -> None:
    from mlcore.bags import intake  # The web process can do without SciPy.

    taken = work.project.snapshots.get(pk=snapshot)
    by_split = bag_training.rows_of(work, taken, labels, list(stored_labels.candidates(taken, work)))
    rows, _ = intake.with_dev(by_split["train"], by_split["dev"], work)
    _, dropped = intake.filtered(rows, training.settings_of(model, settings), work)
    lines = defaultdict(list)
    with (work.job.output / FILE).open("wb") as stream:
        for row in dropped:
            line = {
                "id": row.id,
                "relation": row.relation,
                "text": row.text,
                "head": row.head.span,
                "tail": row.tail.span,
            }
            lines[row.relation].append(line)
            stream.write(msgspec.json.encode(line) + b"\n")
    relations = [
        {"relation": name, "labels": count, "dropped": len(lines[name]), "examples": lines[name][:SHOWN]}
        for name, count in Counter(row.relation for row in rows).most_common()
    ]
    with transaction.atomic():
        work.finish(labels=len(rows), dropped=len(dropped), relations=relations, file=FILE)
