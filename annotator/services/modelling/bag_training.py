"""Training a bag model, scoring it beside the run before, and renewing the flags."""

from collections import Counter
from pathlib import Path
from typing import Any

from annotator.models import Run, Snapshot
from annotator.services.modelling import attention, runs
from annotator.services.modelling.loaded_runs import LoadedRun
from annotator.services.running.work import Work
from annotator.services.scoring import evaluation
from annotator.services.store import label_views, locks, stored_labels
from annotator.services.store.stored_labels import Entry
from mlcore import models
from mlcore.data import SPLITS, Row
from mlcore.errors import InputError


def rows_of(work: Work, snapshot: Snapshot, view: str, groups: list[list[Entry]]) -> dict[str, list[Row]]:
    """What there is to learn from, by split."""
    rows = label_views.by_split(
        label_views.apply_view(snapshot, view, groups, hidden=label_views.ON_TEST_LABELS)
    )
    if not rows["train"]:
        raise InputError(
            "There are no labels in the train split."
            if groups
            else "There are no labels to train on. Import some, or align a corpus with triples."
        )
    work.log(
        f"The {view} labels of {snapshot}: " + ", ".join(f"{len(rows[split]):,} {split}" for split in SPLITS)
    )
    return rows


def train(work: Work, run: Run, settings: Any, checkpoints: Path) -> None:
    from annotator.services.flags import (
        flagging,
        learning,  # The web process can do without SciPy.
    )

    project, taken = work.project, run.snapshot
    groups = list(stored_labels.candidates(taken, work))
    rows = rows_of(work, taken, run.labels, groups)
    run.training_rows = counts = Counter(row.relation for row in rows["train"])
    models.train(
        run.model,
        rows["train"],
        dev=rows["dev"],
        settings=settings,
        checkpoints=checkpoints,
        progress=work,
    ).save(run.folder)
    # Scores and attention come from the model as it will be used from now on.
    loaded = LoadedRun(run, taken)
    evaluations = evaluation.for_new_run(work, run, loaded, groups)

    supplied = flagging.supplied_labels(groups)
    attention.store(work, run, loaded, supplied)
    if supplied and not project.evidence_sets.filter(data_position__gte=taken.data_position).exists():
        flagging.Gathering(work, taken, supplied).publish()
    scores = evaluation.headlines(evaluations[0]) if evaluations else {}
    with locks.turn(project):
        runs.succeed(run)
        run.save()
        for scored in evaluations:
            scored.save()
        work.finish(run=run.pk, snapshot=taken.pk, training_rows=counts.total(), **scores)
    learning.refresh(project)
