"""A span or pair model's scores and mistakes, always against the reviewed documents."""

from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count

from annotator.models import Document, Evaluation, Mistake, Run, Snapshot
from annotator.services.modelling.loaded_runs import LoadedSpanRun
from annotator.services.running.work import Work
from annotator.services.scoring import document_metrics
from annotator.services.store import document_views, snapshots
from annotator.services.store.document_views import Annotated
from mlcore.errors import InputError
from mlcore.extraction import MISTAKES

CONTEXT = 300


class Scored(NamedTuple):
    evaluation: Evaluation
    mistakes: list[Mistake]

    def save(self) -> None:
        self.evaluation.save()
        Mistake.objects.bulk_create(self.mistakes)


def evaluate(work: Work, run: Run, snapshot: Snapshot, split: str) -> None:
    gold = _gold(work, run, snapshot)
    if not _scorable(gold, split):
        raise InputError(f"The {split} split has no complete document and no decided label to score against.")
    scored = _score(work, LoadedSpanRun(run, snapshot), snapshot, gold, split)
    with transaction.atomic():
        scored.save()
        work.finish(
            run=run.pk, snapshot=snapshot.pk, evaluation=scored.evaluation.pk, **summary(scored.evaluation)
        )


def for_new_run(work: Work, run: Run, model: LoadedSpanRun) -> list[Scored]:
    """Its scores and the previous run's, unsaved."""
    snapshot = run.snapshot
    gold = _gold(work, run, snapshot)
    unseen = ["test"] if run.settings.get("train_on_dev") else ["test", "dev"]
    if not (split := next((split for split in unseen if _scorable(gold, split)), "")):
        return []
    previous = work.project.runs.activated(run.kind).filter(snapshot__position__lte=snapshot.position)[:1]
    return [
        _score(work, model, snapshot, gold, split),
        *(_score(work, LoadedSpanRun(other, snapshot), snapshot, gold, split) for other in previous),
    ]


def _scorable(gold: list[Annotated], split: str) -> list[Annotated]:
    """The complete documents. Only without any, the labels between given mentions."""
    own = [one for one in gold if one.split == split]
    return [one for one in own if one.document.complete] or [one for one in own if one.document.labels]


def _gold(work: Work, run: Run, snapshot: Snapshot) -> list[Annotated]:
    """A pair model's recall counts the relations beyond the sentence range too."""
    read = snapshots.at_any_distance(snapshot) if run.kind == "pair" else snapshot
    return document_views.to_learn_from(read, "reviewed", work)


def _score(work: Work, model: LoadedSpanRun, snapshot: Snapshot, gold: list[Annotated], split: str) -> Scored:
    run, test = model.run, _scorable(gold, split)
    documents = [one.document for one in test]
    measure = document_metrics.of_spans if run.kind == "span" else document_metrics.of_pairs
    metrics, made = measure(model, documents, work)
    learnt = ["train", "dev"] if run.settings.get("train_on_dev") else ["train"]
    seen = {one.document.text for one in gold if one.split in learnt}
    metrics |= {
        "documents": len(documents),
        "texts_shared_with_train": sum(document.text in seen for document in documents),
    }
    evaluation = Evaluation(run=run, snapshot=snapshot, split=split, metrics=metrics)
    mistakes = [
        Mistake(
            evaluation=evaluation,
            document_id=test[mistake.document].pk,
            kind=mistake.kind,
            of_relation=any(side and side.types for side in (mistake.gold, mistake.predicted)),
            gold=mistake.gold and mistake.gold._asdict(),
            predicted=mistake.predicted and mistake.predicted._asdict(),
        )
        for mistake in made
    ]
    return Scored(evaluation, mistakes)


def alike(scored: Evaluation) -> list[Evaluation]:
    """Each pair run's latest on the same labels, by model and training range."""
    runs = scored.run.project.runs.of_kind("pair")
    same = Evaluation.objects.filter(run__in=runs, snapshot=scored.snapshot, split=scored.split)
    latest = {one.run_id: one for one in same.select_related("run").order_by("pk")}
    return sorted(latest.values(), key=lambda one: (one.run.model, one.metrics["sentence_range"], one.run_id))


def summary(scored: Evaluation) -> dict[str, Any]:
    return {"split": scored.split, **scored.metrics}


def mistake_counts(scored: Evaluation) -> list[tuple[str, str, int, int]]:
    """Each kind with its title, and how many mentions and relations it has."""
    counts = {
        row[:2]: row[2] for row in scored.mistakes.values_list("kind", "of_relation").annotate(Count("pk"))
    }
    return [
        (kind, title, counts.get((kind, False), 0), counts.get((kind, True), 0))
        for kind, title in MISTAKES.items()
    ]


def mistakes(
    scored: Evaluation, *, kind: str = "", of: str = "", offset: int = 0, limit: int
) -> list[dict[str, Any]]:
    """`of` is "mentions" or "relations". Each comes with the text around it, which starts at `offset`."""
    rows = scored.mistakes.filter(
        **({"kind": kind} if kind else {}), **({"of_relation": of == "relations"} if of else {})
    )
    page = list(rows.order_by("pk")[offset : offset + limit])
    texts = dict(Document.objects.filter(pk__in={row.document_id for row in page}).values_list("pk", "text"))
    records = []
    for row in page:
        edges = [
            edge for side in (row.gold, row.predicted) if side for span in side["spans"] for edge in span
        ]
        start = max(0, min(edges) - CONTEXT)
        text = texts[row.document_id][start : max(edges) + CONTEXT]
        records.append(
            {
                "kind": row.kind,
                "document": row.document_id,
                "offset": start,
                "text": text,
                "gold": row.gold,
                "predicted": row.predicted,
            }
        )
    return records
