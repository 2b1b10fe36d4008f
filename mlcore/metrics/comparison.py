"""Whether two models really differ on the same bags, and where."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlcore.metrics.ranking import Scored

RESAMPLES = 1000
_CELLS_AT_ONCE = 10_000_000


class Difference(NamedTuple):
    """With the middle 95% of the differences on resampled bags."""

    value: float
    low: float
    high: float


def differences(scored: Sequence[Scored], resamples: int = RESAMPLES) -> list[dict[str, Difference]]:
    """Each but the first, minus the first, in AUC and F1. All see the same resamples: a paired bootstrap."""
    rng, n = np.random.default_rng(0), len(scored[0].pairs)
    measures = [Resampled(one) for one in scored]
    size = max(1, _CELLS_AT_ONCE // n)
    drawn = []
    for start in range(0, resamples, size):
        draws = range(min(size, resamples - start))
        counts = np.stack([np.bincount(rng.integers(n, size=n), minlength=n) for _ in draws], axis=1)
        counts = counts[:, scored[0].true.any(axis=1) @ counts > 0].astype(np.float32)  # Recall needs a fact.
        drawn.append(np.stack([measure(counts) for measure in measures]))
    every = np.concatenate(drawn, axis=2)
    whole = np.stack([measure(np.ones((n, 1), np.float32))[:, 0] for measure in measures])
    ends = np.quantile(every[1:] - every[0], [0.025, 0.975], axis=2)
    return [
        {
            name: Difference(float(value[at]), float(low[at]), float(high[at]))
            for at, name in enumerate(("auc", "f1"))
        }
        for value, low, high in zip(whole[1:] - whole[0], *ends, strict=True)
    ]


class Resampled:
    """AUC and F1 when each bag counts some number of times. The ranking is sorted only once."""

    def __init__(self, scored: Scored) -> None:
        from scipy import sparse  # The web process can do without SciPy.

        bag = scored.order[: scored.ranks.max(initial=0)] // len(scored.relations)
        self._of_fact = bag[scored.ranks - 1]
        # Row k counts each bag's entries after fact k - 1, up to and with fact k.
        steps = np.r_[0, scored.ranks]
        shape = len(scored.ranks), len(scored.pairs)
        self._entries = sparse.csr_array((np.ones(len(bag), np.float32), bag, steps), shape)
        self._entries.sum_duplicates()
        cells = scored.decided & scored.true, scored.decided, scored.true
        self._totals = np.stack([one.sum(axis=1) for one in cells]).astype(np.float32)

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        """From (n_pairs, n_resamples) to (2, n_resamples)."""
        right, decided, facts = (self._totals @ counts).astype(float)
        own = counts[self._of_fact].astype(float)
        found, ranked = own.cumsum(axis=0), (self._entries @ counts).cumsum(axis=0, dtype=float)
        before = np.where(ranked > own, (found - own) / np.maximum(ranked - own, 1), 1)
        areas = own * (before + found / np.maximum(ranked, 1)) / 2
        return np.stack([areas.sum(axis=0) / facts, 2 * right / (decided + facts)])


def disagreements(first: Scored, second: Scored) -> list[int]:
    """The numbers of the pairs that get other relations from the two, the widest gap in scores first."""
    names = sorted({*first.relations, *second.relations})
    margins = np.full((2, len(first.pairs), len(names)), -1, np.float32)
    for margin, one in zip(margins, (first, second), strict=True):
        margin[:, [names.index(name) for name in one.relations]] = (one.scores - one.threshold).clip(-1)
    apart = (margins[0] >= 0) != (margins[1] >= 0)
    gaps = (abs(margins[0] - margins[1]) * apart).max(axis=1)
    return np.argsort(-gaps, kind="stable")[: apart.any(axis=1).sum()].tolist()
