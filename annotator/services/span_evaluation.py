"""A span model's scores and mistakes, always against the reviewed documents."""

from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count

from annotator.models import Document, Evaluation, Mistake, Run, Snapshot
from annotator.services import document_views
from annotator.services.document_views import Annotated
from annotator.services.loaded_runs import LoadedSpanRun
from annotator.services.work import Work
from mlcore.errors import InputError
from mlcore.extraction import MISTAKES, Extraction, as_posed
from mlcore.spert import scoring

CONTEXT = 300


class Scored(NamedTuple):
    evaluation: Evaluation
    mistakes: list[Mistake]

    def save(self) -> None:
        self.evaluation.save()
        Mistake.objects.bulk_create(self.mistakes)


def evaluate(work: Work, run: Run, snapshot: Snapshot, split: str) -> None:
    gold = document_views.to_learn_from(snapshot, "reviewed", work)
    if not _scorable(gold, split):
        raise InputError(f"The {split} split has no complete document and no decided label to score against.")
    scored = _score(work, run, LoadedSpanRun(run, snapshot), snapshot, gold, split)
    with transaction.atomic():
        scored.save()
        work.finish(
            run=run.pk, snapshot=snapshot.pk, evaluation=scored.evaluation.pk, **summary(scored.evaluation)
        )


def for_new_run(work: Work, run: Run, model: LoadedSpanRun) -> list[Scored]:
    """Its scores and the previous run's, unsaved."""
    snapshot = run.snapshot
    gold = document_views.to_learn_from(snapshot, "reviewed", work)
    unseen = ["test"] if run.settings["train_on_dev"] else ["test", "dev"]
    if not (split := next((split for split in unseen if _scorable(gold, split)), "")):
        return []
    previous = work.project.runs.activated("span").filter(snapshot__position__lte=snapshot.position)[:1]
    return [
        _score(work, run, model, snapshot, gold, split),
        *(_score(work, other, LoadedSpanRun(other, snapshot), snapshot, gold, split) for other in previous),
    ]


def _scorable(gold: list[Annotated], split: str) -> list[Annotated]:
    """The complete documents. Only without any, the labels between given mentions."""
    own = [one for one in gold if one.split == split]
    return [one for one in own if one.document.complete] or [one for one in own if one.document.labels]


def _score(
    work: Work, run: Run, model: LoadedSpanRun, snapshot: Snapshot, gold: list[Annotated], split: str
) -> Scored:
    test = _scorable(gold, split)
    documents = [one.document for one in test]
    posed = list(map(as_posed, documents))
    symmetric = {name for name, relation in model.relations.items() if relation.symmetric}
    found = scoring.evaluate(
        documents, list(map(Extraction.onto, model.extract(posed, work), posed)), symmetric
    )
    seen = {
        one.document.text
        for one in gold
        if one.split == "train" or (one.split == "dev" and run.settings["train_on_dev"])
    }
    given = not documents[0].complete
    metrics = {
        "entity_f1": None if given else found.entity_f1,
        "relation_f1": found.relation_f1,
        "convention": "strict, micro" + ", between given mentions" * given,
        "documents": found.documents,
        "texts_shared_with_train": sum(document.text in seen for document in documents),
        **{name: _table(getattr(found, name)) for name in ("entities", "strict", "boundaries")},
        "overlapping": _figures(found.overlapping),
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
        for mistake in found.mistakes
    ]
    return Scored(evaluation, mistakes)


def _figures(score: scoring.Score) -> dict[str, float]:
    return {
        name: getattr(score, name) for name in ("precision", "recall", "f1", "right", "predicted", "gold")
    }


def _table(scores: scoring.Scores) -> dict[str, Any]:
    return {
        "micro": _figures(scores.micro),
        "macro_f1": scores.macro_f1,
        "by_type": {name: _figures(score) for name, score in scores.by_type.items()},
        "by_length": {name: _figures(score) for name, score in scores.by_length.items()},
    }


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
