"""The bags behind an evaluation's figures: a cell of its confusion table, or where two runs disagree."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import Count, Min

from annotator.models import Entity, Evaluation, Label, Project, Run
from annotator.models.labels import in_bags
from annotator.services.flags import scores
from annotator.services.review import sentences
from annotator.services.store import tables
from annotator.services.store.schema import Schema
from mlcore.data import NA
from mlcore.errors import InputError
from mlcore.metrics import Scored, breakdown, comparison

Bag = dict[str, Any]


@lru_cache(maxsize=4)
def _load(path: Path) -> Scored:
    return Scored.load(path)


def in_cell(
    scored: Evaluation, *, true: str = "", predicted: str = "", offset: int = 0, limit: int = 100
) -> list[Bag]:
    """With a relation for both, that cell. Otherwise the mistakes in its row, its column or the table."""
    if unknown := {true, predicted} - {"", NA, *_load(scored.file).relations}:
        raise InputError(f"There was no relation “{min(unknown)}” when {scored.run} was scored.")
    return _described([scored], _rows_in(scored.file, true, predicted)[offset : offset + limit])


@lru_cache(maxsize=4)
def _rows_in(path: Path, true: str, predicted: str) -> list[int]:
    rows = dict.fromkeys(
        row
        for row, wanted, found in breakdown.outcomes(_load(path))
        if true in ("", wanted) and predicted in ("", found) and (wanted != found or (true and predicted))
    )
    return list(rows)


def disagreements(first: Evaluation, second: Evaluation, *, offset: int = 0, limit: int = 100) -> list[Bag]:
    rows = comparison.disagreements(_load(first.file), _load(second.file))
    return _described([first, second], rows[offset : offset + limit])


def on_same_rows(first: Run, second: Run) -> tuple[Evaluation, Evaluation]:
    """Their latest evaluations that can be set side by side."""
    own = first.evaluations.exclude(digest="").filter(digest__in=second.evaluations.values("digest"))
    if latest := own.order_by("pk").last():
        return latest, second.evaluations.filter(digest=latest.digest).latest("pk")
    raise InputError(
        f"Runs {first.pk} and {second.pk} have not been scored on the same bags. Compare them first."
    )


def _described(evaluations: Sequence[Evaluation], rows: list[int]) -> list[Bag]:
    every = [_load(one.file) for one in evaluations]
    first = every[0]

    def predicted(one: Scored, row: int) -> dict[str, float]:
        columns = np.flatnonzero(one.scores[row] >= one.threshold)
        return {one.relations[at]: round(float(one.scores[row, at]), 4) for at in columns}

    keys = {key for row in rows for key in first.pairs[row]}
    entities = Entity.objects.filter(project=evaluations[0].run.project_id)
    names = dict(tables.values_among(entities, "key", keys, "key", "name"))
    return [
        {
            "head_id": (pair := first.pairs[row])[0],
            "head": names.get(pair[0]) or pair[0],
            "tail_id": pair[1],
            "tail": names.get(pair[1]) or pair[1],
            "true": [first.relations[at] for at in np.flatnonzero(first.true[row])],
            "predicted": [
                {"run": made.run_id, "scores": predicted(one, row)}
                for made, one in zip(evaluations, every, strict=True)
            ],
        }
        for row in rows
    ]


def with_examples(project: Project, bags: list[Bag]) -> list[Bag]:
    """For a page: each bag's entities as the review screen knows them, its size and its first sentence."""
    schema, entities = Schema.of(project), Entity.objects.filter(project=project)
    keys = {bag[end] for bag in bags for end in ("head_id", "tail_id")}
    pks = dict(tables.values_among(entities, "key", keys, "key", "pk"))
    ends = [(pks.get(bag["head_id"], 0), pks.get(bag["tail_id"], 0)) for bag in bags]
    labels = Label.objects.visible(project).filter(in_bags(ends)).values_list("head_entity", "tail_entity")
    found = {row[:2]: row[2:] for row in labels.annotate(Min("pk"), Count("candidate", distinct=True))}
    examples = {
        one.pk: one for one in sentences.load([first for first, _ in found.values()], schema, scores.EMPTY)
    }
    for bag, pair in zip(bags, ends, strict=True):
        if pair in found:
            bag |= {
                "head_pk": pair[0],
                "tail_pk": pair[1],
                "size": found[pair][1],
                "example": examples[found[pair][0]],
            }
    return bags
