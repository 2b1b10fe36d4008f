"""New flags from the stored evidence and the verdicts so far. It takes seconds, and trains no model."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import numpy as np
from django.db.models import Count

from annotator.models import EvidenceSet, FlagSet, Project, Verdict
from annotator.models.flags import flags_file
from annotator.models.labels import REJECTED
from annotator.services.flags import flag_state, scores
from annotator.services.modelling import attention
from annotator.services.review import queue
from annotator.services.store import decisions, locks
from annotator.services.store.schema import Schema
from mlcore.arrays import Arrays
from mlcore.flags import learner
from mlcore.flags.clues import Clues
from mlcore.flags.evidence import Evidence

# A bulk decision teaches as much as this many single verdicts at most, since nobody read all of it.
BULK_WEIGHT = 5
BULK_EXAMPLES = 100
# Someone who accepts a suggestion partly repeats the flags' own opinion.
SUGGESTED_WEIGHT = 0.5
# Older versions may still be on their way to a page or a job.
VERSIONS_KEPT = 3
UNCLAIMED_FILE_SECONDS = 3_600


@dataclass(frozen=True, eq=False)
class Labels(Arrays):
    """What the clues' indices stand for."""

    label: np.ndarray
    candidate: np.ndarray
    relations: np.ndarray


def labels_file(project: Project, clues: str) -> Path:
    return flags_file(project, f"{clues}-labels")


@lru_cache(maxsize=1)
def _load(evidence: EvidenceSet) -> tuple[Labels, Clues, Evidence]:
    project = evidence.project
    return (
        Labels.load(labels_file(project, evidence.clues)),
        Clues.load(flags_file(project, evidence.clues)),
        Evidence.load(flags_file(project, evidence.file)),
    )


def refresh(project: Project) -> FlagSet | None:
    """Bring the flags up to date, and return them."""
    project = Project.objects.get(pk=project.pk)
    if flag_state.is_behind(project):
        flags = _learn(project, project.evidence_sets.latest("pk"))
        for name in queue.FLAGGED_ORDERS:  # Or a reviewer would wait for it.
            queue.order_of(project, flags, name)
        with locks.turn(project):
            if project.evidence_sets.filter(pk=flags.evidence_id or 0).exists():
                flags.save()
        _prune(project)
    return project.flag_sets.first()


def _learn(project: Project, known: EvidenceSet) -> FlagSet:
    labels, clues, evidence = _load(known)
    run = project.runs.active("bag")
    weights = attention.of(run, labels.label)
    verdicts, positions = _verdicts(project, labels, clues)
    # A run has seen the verdicts before it, so its attention would give those answers away.
    untainted = weights.copy()
    untainted[verdicts.label[positions <= (run.snapshot.position if run else 0)]] = np.nan
    flags = learner.learn(clues, evidence, verdicts, untainted)
    name = f"flags-{uuid4().hex}"
    scores.Scores(
        label=labels.label,
        teach=flags.teach,
        p_wrong=flags.p_wrong,
        attention=weights,
        suggestion=np.append(labels.relations, 0)[evidence.better].astype(np.int32),
        reversed=evidence.reversed,
        reason=flags.reasons[:, 0],
        second_reason=flags.reasons[:, 1],
        pattern=clues.pattern,
        pattern_right=flags.pattern_right,
        pattern_wrong=flags.pattern_wrong,
    ).save(flags_file(project, name))
    return FlagSet(
        project=project,
        evidence=known,
        position=project.position,
        run=run,
        verdicts=len(positions),
        file=name,
    )


def _verdicts(project: Project, labels: Labels, clues: Clues) -> tuple[learner.Verdicts, np.ndarray]:
    """What teaches, and when each was given. Audits must stay a fair test, so theirs do not."""
    given = decisions.standing(project, project.position).filter(change__audit=None)
    schema = Schema.of(project, project.position)
    decided = decisions.decide(given, schema)
    sizes = dict(given.filter(bulk=True).values_list("change").annotate(Count("pk")))
    fields = ("pk", "change", "change__position", "suggested", "label__split")
    details = {pk: rest for pk, *rest in given.values_list(*fields)}
    one_side = clues.teaches.all()
    rows: dict[decisions.Claim, tuple[int, bool, float, int]] = {}
    for at in np.flatnonzero(np.isin(labels.candidate, [candidate for candidate, _ in decided])).tolist():
        claim = int(labels.candidate[at]), int(labels.relations[clues.relation[at]])
        decision = decisions.decision_on(claim, decided, schema)
        if decision is None or decision.outcome not in (Verdict.Kind.RIGHT, *REJECTED):
            continue
        change, position, suggested, split = details[decision.verdict]
        size = sizes.get(change, 1)
        # Identical labels share a verdict, which teaches once, and only on its own side of the test split.
        same_side = clues.teaches[at] == (split != "test") or one_side
        if same_side and decision.verdict % (size // BULK_EXAMPLES + 1) == 0:
            weight = min(1, BULK_WEIGHT / min(size, BULK_EXAMPLES)) * (SUGGESTED_WEIGHT if suggested else 1)
            rows[claim] = at, decision.outcome == Verdict.Kind.RIGHT, weight, position
    table = np.array(list(rows.values()), float).reshape(-1, 4).T
    return learner.Verdicts(table[0].astype(np.int64), table[1].astype(bool), table[2]), table[3]


def _prune(project: Project) -> None:
    """Flags that a snapshot names stay for good."""
    old_flags = list(project.flag_sets.filter(snapshots=None).values_list("pk", "file")[VERSIONS_KEPT:])
    old_evidence = list(project.evidence_sets.values_list("pk", "file", "clues")[VERSIONS_KEPT:])
    unnamed = project.flag_sets.filter(pk__in=[row[0] for row in old_flags], snapshots=None)
    outdated = project.evidence_sets.filter(pk__in=[row[0] for row in old_evidence])
    if old_evidence or len(old_flags) >= VERSIONS_KEPT:  # A few at a time, since reviewers wait for it.
        with locks.turn(project):
            unnamed.delete()
            outdated.delete()
    retired = {name for row in (*old_flags, *old_evidence) for name in row[1:]}
    in_use = {*project.flag_sets.values_list("file", flat=True)}
    in_use.update(*project.evidence_sets.values_list("file", "clues"))
    for path in flags_file(project, "any").parent.iterdir():
        name = path.stem.removesuffix("-labels")
        with suppress(OSError):  # Another process prunes too, and Windows keeps a mapped file.
            if name not in in_use and (
                name in retired or time.time() - path.stat().st_mtime > UNCLAIMED_FILE_SECONDS
            ):
                path.unlink()
