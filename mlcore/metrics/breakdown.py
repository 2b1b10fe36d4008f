"""A bag model's figures by relation, by the number of sentences, and on single sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from statistics import fmean
from typing import Any

import numpy as np

from mlcore.bags.groups import Bags
from mlcore.data import NA, Row
from mlcore.metrics.ranking import Scored
from mlcore.prediction import Examination, Prediction

_DIRECTION = re.compile(r"\((e1,e2|e2,e1)\)$")


def by_relation(scored: Scored) -> list[dict[str, Any]]:
    """Of the relations that have facts, the commonest first."""
    found = []
    for at in np.argsort(-scored.true.sum(axis=0), kind="stable"):
        if scored.true[:, at].any():
            name, own = scored.relations[at], slice(at, at + 1)
            figures = Scored(
                scored.pairs, [name], scored.scores[:, own], scored.true[:, own], scored.threshold
            ).figures()
            wanted = ("facts", "precision", "recall", "f1", "auc")
            found.append({"relation": name} | {key: getattr(figures, key) for key in wanted})
    return found


def outcomes(scored: Scored) -> Iterator[tuple[int, str, str]]:
    """(pair's number, true relation, predicted relation): each fact and each prediction counts once.

    A missed fact goes with a wrong prediction for its pair, the highest first, or else with NA.
    """
    decided, names = scored.decided, scored.relations
    busy = (decided | scored.true).any(axis=1)
    yield from ((row, NA, NA) for row in np.flatnonzero(~busy).tolist())
    for row, column in np.argwhere(decided & scored.true).tolist():
        yield row, names[column], names[column]
    for row in np.flatnonzero((decided != scored.true).any(axis=1)).tolist():
        order = np.argsort(-scored.scores[row], kind="stable")
        missed = [names[at] for at in order[(scored.true[row] & ~decided[row])[order]]]
        wrong = [names[at] for at in order[(decided[row] & ~scored.true[row])[order]]]
        yield from ((row, *both) for both in zip_longest(missed, wrong, fillvalue=NA))


def confusion(scored: Scored) -> list[tuple[str, str, int]]:
    counts = Counter((true, predicted) for _, true, predicted in outcomes(scored))
    return sorted((*cell, count) for cell, count in counts.items())


def by_sentences(examined: Examination, gold: Sequence[Row]) -> dict[str, Any] | None:
    """One, Two and All of Lin et al. (2016): the pairs that have several sentences, as means over draws."""
    whole, pair = examined.bags, examined.candidates.pair
    larger = np.flatnonzero(np.bincount(pair) > 1)
    pairs = [whole.pairs[at] for at in larger]
    wanted = set(pairs)
    gold = [row for row in gold if row.relation != NA and row.pair in wanted]
    if not gold:
        return None
    layout = Scored.of(Prediction(pairs, whole.relations, whole.scores[larger]), gold)
    place = {one: at for at, one in enumerate(pairs)}
    rows = [place[one] for one in layout.pairs]
    columns = [whole.relations.index(name) if name in whole.relations else -1 for name in layout.relations]

    def figures(draws: Sequence[np.ndarray]) -> dict[str, Any]:
        each = [
            replace(layout, scores=np.where(np.isfinite(layout.scores), one[rows][:, columns], -np.inf))
            for one in draws
        ]
        at = {n: fmean(one.precision_at()[n] for one in each) for n in layout.precision_at()}
        return {"auc": fmean(one.auc for one in each), "precision_at": at}

    twos, bags, rng = (
        list(examined.twos.swapaxes(0, 1)),
        Bags.group(np.arange(len(pair)), pair),
        np.random.default_rng(0),
    )
    ones = [examined.alone[bags.draw(larger, 1, rng)[0]] for _ in twos]
    return {
        "bags": len(pairs),
        "one": figures(ones),
        "two": figures(twos),
        "all": figures([whole.scores[larger]]),
    }


def of_sentences(examined: Examination, gold: Sequence[Row]) -> dict[str, float]:
    """F1 of each sentence's likeliest relation, NA left out. `gold` holds the examined rows.

    The macro mean follows SemEval-2010 Task 8: `R(e1,e2)` and `R(e2,e1)` are told apart but count as one.
    """
    names = examined.bags.relations
    predicted = {(at, names[column]) for at, column in enumerate(examined.alone.argmax(axis=1).tolist())}
    true = set(zip(examined.candidates.of_row.tolist(), (row.relation for row in gold), strict=True))
    right, made, wanted = (
        Counter(_DIRECTION.sub("", name) for _, name in some if name != NA)
        for some in (predicted & true, predicted, true)
    )
    return {
        "micro_f1": 2 * right.total() / (made.total() + wanted.total()),
        "macro_f1": fmean(2 * right[name] / (made[name] + wanted[name]) for name in wanted),
    }
