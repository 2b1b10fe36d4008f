"""Several runs on the same test rows, and whether their differences could be chance."""

from collections.abc import Sequence

from django.db import transaction

from annotator.models import Job, Project
from annotator.services.modelling import runs
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.scoring import evaluation
from annotator.services.store import snapshots
from mlcore.errors import InputError
from mlcore.metrics import Scored, comparison

MOST_RUNS = 30
FEW_FACTS = 100
SHOWN = ("auc", "auc_2000", "precision_at", "threshold", "precision", "recall", "f1", "max_f1")


def plan(project: Project, chosen: Sequence[int], *, author: str, split: str = "test") -> Job:
    """The others are measured against the first. With none, the newest bag runs, led by the active one."""
    if not chosen:
        active = project.runs.activated("bag").values_list("pk", flat=True)[:1]
        chosen = [*active, *project.runs.of_kind("bag").values_list("pk", flat=True)[: MOST_RUNS - 1]]
    chosen = list(dict.fromkeys(chosen))
    if not 2 <= len(chosen) <= MOST_RUNS:
        raise InputError(f"A comparison takes from 2 to {MOST_RUNS} runs of bag models.")
    if span := next((pk for pk in chosen if runs.find(project, pk).kind != "bag"), None):
        raise InputError(f"Run {span} is scored on documents. Compare bag models here.")
    return jobs.plan(
        project, "compare", f"Compare {len(chosen)} runs on {split}", author=author, runs=chosen, split=split
    )


def compare(work: Work, *, runs: list[int], split: str) -> None:
    snapshot = snapshots.take(work.project)
    test = evaluation.test_of(snapshot, split, work)
    made = [test.score(work.project.runs.get(pk=pk), work) for pk in runs]
    work.step("Resampling the bags")
    scored = [Scored.load(one.file) for one in made]
    gaps = [{name: gap._asdict() for name, gap in one.items()} for one in comparison.differences(scored)]
    apart = [len(comparison.disagreements(scored[0], one)) for one in scored]
    with transaction.atomic():
        listed = []
        for one, gap, count in zip(made, [None, *gaps], apart, strict=True):
            one.save()
            listed.append(
                {"run": one.run_id, "model": one.run.model, "evaluation": one.pk}
                | {name: one.metrics[name] for name in SHOWN}
                | {"difference": gap, "disagreements": count}
            )
        size = {name: made[0].metrics[name] for name in ("facts", "bags")}
        notes = ["With so few facts, even the intervals are rough."] * (size["facts"] < FEW_FACTS)
        work.finish(snapshot=snapshot.pk, split=split, **size, **test.account, runs=listed, notes=notes)
