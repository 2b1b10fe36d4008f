"""Held-out scores of a run, always against the reviewed labels."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from django.db import transaction
from xxhash import xxh3_128

from annotator.models import Audit, Evaluation, Job, Run, Snapshot
from annotator.services.modelling.loaded_runs import LoadedRun
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.scoring import span_evaluation, verified
from annotator.services.store import label_views, snapshots
from annotator.services.store.stored_labels import Entry
from mlcore import data
from mlcore.data import NA, Row
from mlcore.errors import InputError
from mlcore.metrics import Scored, breakdown

SPLITS = (*data.SPLITS, verified.SPLIT)


def plan(run: Run, *, author: str, split: str = "test") -> Job:
    if run.kind != "bag" and split == verified.SPLIT:
        raise InputError("A verified test set holds bags. Score this run on the test or the dev split.")
    return jobs.plan(
        run.project, "evaluate", f"Evaluate {run} on {split}", author=author, run=run.pk, split=split
    )


def evaluate(work: Work, *, run: int, split: str) -> None:
    trained, snapshot = work.project.runs.get(pk=run), snapshots.take(work.project)
    if trained.kind != "bag":
        span_evaluation.evaluate(work, trained, snapshot, split)
        return
    scored = test_of(snapshot, split, work).score(trained, work)
    with transaction.atomic():
        scored.save()
        figures = {name: value for name, value in scored.metrics.items() if name != "curve"}
        work.finish(run=run, snapshot=snapshot.pk, evaluation=scored.pk, split=split, **figures)


def for_new_run(work: Work, run: Run, model: LoadedRun, groups: list[list[Entry]]) -> list[Evaluation]:
    """Its scores and the active run's, unsaved, on the best labels at hand."""
    snapshot = run.snapshot
    gold = list(label_views.apply_view(snapshot, "reviewed", groups))
    test = next(
        filter(None, (_test(snapshot, split, gold) for split in (verified.SPLIT, "test", "dev"))), None
    )
    if test is None:
        return []
    previous = work.project.runs.activated("bag").filter(snapshot__position__lte=snapshot.position)[:1]
    return [test.score(run, work, model), *(test.score(other, work) for other in previous)]


@dataclass
class Test:
    snapshot: Snapshot
    split: str
    rows: list[Row]
    # Where its labels come from, and what it has in common with the train split.
    account: dict[str, Any]
    verified_set: Audit | None

    @cached_property
    def digest(self) -> str:
        """A merge or an inversion moves the data's position, and changes how a run is read."""
        digest = xxh3_128(msgspec.json.encode([self.snapshot.data_position, self.snapshot.schema]))
        for row in self.rows:
            digest.update(msgspec.json.encode([row.text, row.head, row.tail, row.relation]))
        return digest.hexdigest()

    def score(self, run: Run, work: Work, model: LoadedRun | None = None) -> Evaluation:
        """Unsaved. A run that has read these very rows before does not read them again."""
        made = Evaluation(
            run=run,
            snapshot=self.snapshot,
            split=self.split,
            verified_set=self.verified_set,
            digest=self.digest,
        )
        earlier = run.evaluations.filter(digest=self.digest).first() if run.pk else None
        figures = (
            earlier.metrics
            if earlier
            else self._figures(model or LoadedRun(run, self.snapshot), made.file, work)
        )
        made.metrics = figures | self.account
        return made

    def _figures(self, model: LoadedRun, path: Path, work: Work) -> dict[str, Any]:
        examined = model.examine(self.rows, work)
        work.step("Scoring")
        scored = Scored.of(examined.bags, self.rows)
        scored.save(path)
        figures = msgspec.structs.asdict(scored.figures()) | {
            "threshold_from_dev": model.model.threshold is not None,
            "sentences": breakdown.of_sentences(examined, self.rows),
            "by_sentences": breakdown.by_sentences(examined, self.rows),
            "relations": breakdown.by_relation(scored),
            "confusion": breakdown.confusion(scored),
        }
        return msgspec.to_builtins(figures, str_keys=True)


def test_of(snapshot: Snapshot, split: str, work: Work) -> Test:
    if test := _test(snapshot, split, list(label_views.entries(snapshot, "reviewed", progress=work))):
        return test
    raise InputError(
        "There is no finished verified test set with a fact in it."
        if split == verified.SPLIT
        else f"The {split} split has no labels other than NA to score against."
    )


def _test(snapshot: Snapshot, split: str, gold: list[Entry]) -> Test | None:
    """None if there is no fact to find."""
    drawn = verified.newest(snapshot.project) if split == verified.SPLIT else None
    own = [entry for entry in gold if entry.split == split]
    rows = verified.rows(drawn, snapshot) if drawn else [entry.row for entry in own]
    if all(row.relation == NA for row in rows):
        return None
    sources = Counter("checked" if entry.decided_by == "person" else entry.origin for entry in own)
    trained_on = {frozenset(entry.row.pair) for entry in gold if entry.split == "train"}
    account = {
        "labels": {"checked": len(rows)} if drawn else dict(sources),
        "pairs_shared_with_train": len({frozenset(row.pair) for row in rows} & trained_on),
    }
    return Test(snapshot, split, rows, account, drawn)


def headlines(scored: Evaluation) -> dict[str, Any]:
    details = ("curve", "by_sentences", "relations", "confusion")
    return {"split": scored.split} | {
        name: value for name, value in scored.metrics.items() if name not in details
    }


def beside_previous(run: Run) -> list[Evaluation]:
    """The run's scores when it was trained, then those of the run that was active, on the same labels."""
    own = run.evaluations.order_by("pk").first()
    if own is None:
        return []
    same_labels = Evaluation.objects.filter(
        snapshot=own.snapshot, split=own.split, verified_set=own.verified_set, run__lt=run
    ).filter(run__in=run.project.runs.of_kind(run.kind))
    return [own, *same_labels.filter(pk__gt=own.pk).order_by("pk")[:1]]
