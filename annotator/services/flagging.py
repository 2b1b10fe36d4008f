"""Scoring every label: how likely it is wrong, and how much attention its bag gives it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from annotator.models import FlagSet, Project, Run, Snapshot
from annotator.services import label_views, scores, snapshots
from annotator.services.label_views import Entry
from annotator.services.runs import LoadedRun
from annotator.services.work import Work
from mlcore.data import NA
from mlcore.errors import InputError

# The version before the newest may still be on its way to a page.
VERSIONS_KEPT = 2
SUGGEST_ABOVE = 0.3


def covers_all_labels(project: Project) -> bool:
    return project.flag_sets.filter(position__gte=project.data_position).exists()


def flag(work: Work) -> None:
    snapshot = snapshots.take(work.project)
    groups = list(label_views.candidates(snapshot, work))
    if not groups:
        raise InputError("There are no labels to flag. Import some, or align a corpus with triples.")
    run = work.project.runs.first()
    found = compute(work, snapshot, groups, _attention(work, snapshot, run, groups))
    with transaction.atomic():
        # A run that finished meanwhile has brought flags with its own attention.
        if work.project.runs.first() == run:
            publish(work, snapshot, run)
        work.finish(labels=len(found.label), likely_wrong=int((found.p_wrong > scores.LIKELY_WRONG).sum()))


def _attention(
    work: Work, snapshot: Snapshot, run: Run | None, groups: Sequence[list[Entry]]
) -> NDArray[np.floating]:
    labels = [entry for group in groups for entry in group]
    earlier = work.project.flag_sets.first()
    if run and not (earlier and earlier.run == run and earlier.position >= work.project.data_position):
        return LoadedRun(run, snapshot).attention([entry.row for entry in labels], work)
    return scores.load(earlier).column("attention", np.array([entry.label for entry in labels]))


def compute(
    work: Work, snapshot: Snapshot, groups: Sequence[list[Entry]], attention: NDArray[np.floating]
) -> scores.Scores:
    """Test labels are scored but teach nothing, so a run on the cleaned view owes them nothing."""
    from mlcore.flags.out_of_fold import out_of_fold  # Too heavy for the web process.

    labels = [entry for group in groups for entry in group]
    reviewed = list(label_views.apply_view(snapshot, "reviewed", groups))
    teach = [entry.row for entry in reviewed if entry.split != "test"] or [entry.row for entry in reviewed]
    evidence = out_of_fold(teach, [entry.row for entry in labels], progress=work)
    ids = {name: pk for pk, name in snapshot.relation_names.items() if name != NA}
    better = np.array([*(ids.get(name, 0) for name in evidence.relations), 0], np.int64)[evidence.better]
    found = scores.Scores(
        label=np.array([entry.label for entry in labels], np.int64),
        p_wrong=1 - evidence.probability,
        attention=attention.astype(np.float32),
        suggestion=np.where(
            evidence.better_probability > np.maximum(evidence.probability, SUGGEST_ABOVE), better, 0
        ),
        p_suggestion=evidence.better_probability,
    )
    found.save(FlagSet(job=work.job).path)
    return found


def publish(work: Work, snapshot: Snapshot, run: Run | None) -> None:
    work.project.flag_sets.create(job=work.job, position=snapshot.position, run=run)
    for old in work.project.flag_sets.filter(snapshots=None)[VERSIONS_KEPT:]:
        transaction.on_commit(partial(old.path.unlink, missing_ok=True))
        old.delete()
