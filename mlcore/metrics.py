"""Held-out evaluation of bag models: one ranking of every (pair, relation) but NA, against known facts."""

from collections.abc import Iterable
from zlib import crc32

import numpy as np
from msgspec import Struct

from mlcore.data import NA, Row
from mlcore.errors import InputError
from mlcore.prediction import Prediction

Fact = tuple[tuple[str, str], str]

_CURVE_POINTS = 200


class HeldOut(Struct, frozen=True):
    """`auc` is the trapezoid area under the precision-recall curve, `auc_2000` that of the first 2,000."""

    auc: float
    auc_2000: float
    max_f1: float
    precision_at: dict[int, float]
    curve: list[tuple[float, float]]  # (recall, precision), by rising recall
    facts: int
    bags: int


def facts_of(rows: Iterable[Row]) -> set[Fact]:
    return {(row.pair, row.relation) for row in rows if row.relation != NA}


def held_out(prediction: Prediction, gold: Iterable[Row]) -> HeldOut:
    """Score a prediction. A fact whose pair or relation it lacks counts as missed."""
    facts = facts_of(gold)
    if not facts:
        raise InputError("There is nothing to score against: no label here has a relation other than NA.")
    ranks, length = _ranks(prediction, facts)
    found = np.arange(1, len(ranks) + 1)
    precision, recall = found / ranks, found / len(facts)
    # Recall rises only at a fact, so those steps hold all the area. The curve starts at precision 1.
    before = np.where(ranks > 1, (found - 1) / np.maximum(ranks - 1, 1), 1.0)
    heights = (before + precision) / 2
    shown = np.linspace(0, len(ranks) - 1, min(len(ranks), _CURVE_POINTS)).round().astype(int)
    return HeldOut(
        auc=float(heights.sum() / len(facts)),
        auc_2000=float(heights[ranks <= 2000].sum() / len(facts)),
        max_f1=float(np.max(2 * found / (ranks + len(facts)), initial=0)),
        precision_at={n: float((ranks <= n).sum() / n) for n in (100, 200, 300) if n <= length},
        curve=list(zip(recall[shown].tolist(), precision[shown].tolist(), strict=True)),
        facts=len(facts),
        bags=len(prediction.pairs),
    )


def _ranks(prediction: Prediction, facts: set[Fact]) -> tuple[np.ndarray, int]:
    """The places of the facts in the ranking, counted from 1, and the ranking's length."""
    # Ties fall in the order of a hash of the ids, which knows neither labels nor file order.
    keys = ["\0".join(pair).encode(errors="replace") for pair in prediction.pairs]
    rows = sorted(range(len(keys)), key=lambda i: (crc32(keys[i]), keys[i]))
    names = sorted(set(prediction.relations) - {NA})
    scores = prediction.scores[rows][:, [prediction.relations.index(name) for name in names]]

    row_of = {prediction.pairs[index]: row for row, index in enumerate(rows)}
    column_of = {name: column for column, name in enumerate(names)}
    correct = np.zeros(scores.shape, bool)
    for pair, relation in facts:
        if pair in row_of and relation in column_of:
            correct[row_of[pair], column_of[relation]] = True
    order = np.argsort(-scores, axis=None, kind="stable")
    return np.flatnonzero(correct.ravel()[order]) + 1, scores.size
