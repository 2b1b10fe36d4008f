"""Training a bag model, scoring it beside the run before, and renewing the flags."""

from collections import Counter
from typing import Any

from django.db import transaction

from annotator.models import Run
from annotator.services import (
    attention,
    evaluation,
    label_views,
    stored_labels,
)
from annotator.services.runs import LoadedRun
from annotator.services.work import Work
from mlcore import models
from mlcore.data import SPLITS
from mlcore.errors import InputError


def train(work: Work, run: Run, settings: Any) -> None:
    from annotator.services import flagging, learning  # The web process can do without SciPy.

    project, taken, model, labels = work.project, run.snapshot, run.model, run.labels
    groups = list(stored_labels.candidates(taken, work))
    rows = label_views.by_split(
        label_views.apply_view(taken, labels, groups, hidden=label_views.ON_TEST_LABELS)
    )
    if not rows["train"]:
        raise InputError(
            "There are no labels in the train split."
            if groups
            else "There are no labels to train on. Import some, or align a corpus with triples."
        )
    work.log(
        f"The {labels} labels of {taken}: " + ", ".join(f"{len(rows[split]):,} {split}" for split in SPLITS)
    )
    # Scores are always against the reviewed labels, whatever the run learnt from.
    gold = label_views.by_split(label_views.apply_view(taken, "reviewed", groups))

    work.step("Loading the model")
    trained = models.train(model, rows["train"], dev=rows["dev"], settings=settings, progress=work)
    run.training_rows = counts = Counter(row.relation for row in rows["train"])
    trained.save(run.folder)
    loaded = LoadedRun(run, taken, trained)

    evaluations = evaluation.for_new_run(work, run, loaded, gold)

    supplied = flagging.supplied_labels(groups)
    attention.store(work, run, loaded, supplied)
    if supplied and not project.evidence_sets.filter(data_position__gte=taken.data_position).exists():
        flagging.Gathering(work, taken, supplied).publish()
    scores = evaluation.summary(evaluations[0]) if evaluations else {}
    with transaction.atomic():
        run.save()
        for scored in evaluations:
            scored.save()
        work.finish(run=run.pk, snapshot=taken.pk, training_rows=counts.total(), **scores)
    learning.refresh(project)
