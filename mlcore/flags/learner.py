"""From evidence and verdicts to the probability that each label is wrong.

It is a Bayesian logistic regression, whose prior is the sources' own weights. Verdicts move those, and add
effects for each relation, pattern, bag, entity and word. With few verdicts it stays near the prior.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from mlcore.flags import groups
from mlcore.flags.clues import Clues
from mlcore.flags.evidence import NA_ODDS, NA_ODDS_UNREAD, SOURCES, Evidence
from mlcore.flags.reasons import explain

# How far verdicts may move each kind of weight: the standard deviations of the prior.
_OVERALL, _SOURCE, _RELATION, _SLOPE, _PATTERN, _BAG, _ENTITY, _WORD = 1.5, 0.6, 1.2, 0.4, 1.0, 0.8, 0.6, 2.0
_DOUBTED_ANNOTATIONS = 0.15
_FEWEST_ANNOTATIONS = 20
_VARIED = 50_000


class Verdicts(NamedTuple):
    label: np.ndarray  # indices
    right: np.ndarray
    weight: np.ndarray


NO_VERDICTS = Verdicts(np.empty(0, np.int64), np.empty(0, bool), np.empty(0))


@dataclass(frozen=True, eq=False)
class Flags:
    p_wrong: np.ndarray
    # Lower comes first in the order that teaches most.
    teach: np.ndarray
    reasons: np.ndarray  # (labels, 2) of Reason, the stronger first
    # The verdicts on each label's pattern.
    pattern_right: np.ndarray
    pattern_wrong: np.ndarray


def learn(
    clues: Clues, evidence: Evidence, verdicts: Verdicts = NO_VERDICTS, attention: np.ndarray | None = None
) -> Flags:
    """`attention` may hold NaN. Verdicts on test labels move the flags of test labels only."""
    weights = np.array([(source.weight, source.na_weight) for source in SOURCES.values()], np.float32).T
    parts = evidence.values * weights[clues.is_na.astype(int)]
    prior = parts.sum(axis=1) + (NA_ODDS if evidence.read.any() else NA_ODDS_UNREAD) * clues.is_na
    prior += _credit(clues, prior)
    terms = _Terms(clues, evidence, prior, attention)

    teaching = Verdicts(*(array[clues.teaches[verdicts.label]] for array in verdicts))
    odds = prior + terms.fit(teaching)
    right, wrong = _pattern_counts(clues, teaching)
    if len(teaching.label) < len(verdicts.label):
        odds = np.where(clues.teaches, odds, prior + terms.fit(verdicts))
        right, wrong = np.where(clues.teaches, (right, wrong), _pattern_counts(clues, verdicts))

    reasons = explain(dict(zip(SOURCES, parts.T, strict=True)), odds, odds - prior, right, wrong)
    return Flags(
        expit(-odds).astype(np.float32), _teaching_order(clues, odds, verdicts), reasons, right, wrong
    )


def _credit(clues: Clues, prior: np.ndarray) -> np.ndarray:
    """People's annotations are mostly right. Evidence against many of them is blind to their kind."""
    credit = np.zeros(len(prior))
    for kind in (1, 2):
        own = (clues.annotated == kind) & ~clues.is_na
        if (own & clues.teaches).sum() >= _FEWEST_ANNOTATIONS:
            credit[own] = max(0, -np.quantile(prior[own & clues.teaches], _DOUBTED_ANNOTATIONS))
    return credit


def _pattern_counts(clues: Clues, verdicts: Verdicts) -> np.ndarray:
    size, patterns = clues.pattern.max() + 1, clues.pattern[verdicts.label]
    counts = [np.bincount(patterns[verdicts.right == side], minlength=size) for side in (True, False)]
    return np.array(counts, np.int32)[:, clues.pattern]


class _Terms:
    """What verdicts can teach. Only the judged labels ever become a design matrix."""

    def __init__(
        self, clues: Clues, evidence: Evidence, prior: np.ndarray, attention: np.ndarray | None
    ) -> None:
        self.prior, self.words, self.is_na = prior, clues.words, clues.is_na
        # Attention says something only beside an even share of the bag.
        share = np.bincount(clues.bag)[clues.bag] * (np.nan if attention is None else attention)
        leaning = np.nan_to_num(np.tanh(share - 1)) / 2
        dense = np.column_stack(
            [evidence.values, leaning, prior / 2.5, np.full(len(prior), _OVERALL / _SOURCE)]
        )
        self.dense = (_SOURCE * dense).astype(np.float32)
        # NA is as many questions as there are relations that it may have missed.
        topic = np.where(clues.is_na, clues.relation.max() + 2 + clues.claimed, clues.relation)
        self.effects = [
            (topic, _RELATION),
            (topic, _SLOPE * prior / 2.5),
            (topic, _SLOPE * (clues.distance - 2)),
            (clues.pattern, _PATTERN),
            (clues.bag, _BAG),
            (clues.head, _ENTITY),
            (clues.tail, _ENTITY),
        ]

    def fit(self, verdicts: Verdicts) -> np.ndarray:
        """What the verdicts add to the log odds of every label."""
        shift, at = np.zeros(len(self.prior)), verdicts.label
        if not len(at):
            return shift
        blocks = [
            sparse.csr_array(self.dense[at] * ~self.is_na[at, None]),
            sparse.csr_array(self.dense[at] * self.is_na[at, None]),
            _WORD * self.words[at],
            *(
                sparse.csr_array(
                    (np.broadcast_to(value, group.shape)[at], (np.arange(len(at)), group[at])),
                    (len(at), group.max() + 1),
                )
                for group, value in self.effects
            ),
        ]
        weights = _most_probable(sparse.hstack(blocks, format="csr"), self.prior[at], verdicts)
        positive, na, words, *effects = np.split(
            weights, np.cumsum([block.shape[1] for block in blocks[:-1]])
        )
        shift += np.where(self.is_na, self.dense @ na, self.dense @ positive) + _WORD * (self.words @ words)
        for (group, value), effect in zip(self.effects, effects, strict=True):
            shift += value * effect[group]
        return shift


def _most_probable(design: sparse.csr_array, offset: np.ndarray, verdicts: Verdicts) -> np.ndarray:
    """The weights of a logistic regression under a standard normal prior."""
    used, columns = np.unique(design.indices, return_inverse=True)
    compact = sparse.csr_array(
        (design.data.astype(float), columns, design.indptr), (design.shape[0], len(used))
    )
    sign = np.where(verdicts.right, 1, -1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margin = sign * (offset + compact @ weights)
        gradient = weights - compact.T @ (verdicts.weight * sign * expit(-margin))
        return verdicts.weight @ np.logaddexp(0, -margin) + weights @ weights / 2, gradient

    weights = np.zeros(design.shape[1], np.float32)
    options = {"maxiter": 150, "ftol": 1e-6, "maxcor": 5}
    with threadpool_limits(1, "blas"):  # NumPy's and SciPy's threads would wait for each other's cores.
        weights[used] = minimize(loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options).x
    return weights


def _teaching_order(clues: Clues, odds: np.ndarray, verdicts: Verdicts) -> np.ndarray:
    """The least certain first, but each one pushes back those of its pattern, bag and relation."""
    cost = np.abs(odds)
    cost[verdicts.label] += 100
    front = np.argsort(cost, kind="stable")[:_VARIED]
    repetition = sum(
        weight * np.log1p(groups.rank_within(group[front]))
        for group, weight in ((clues.pattern, 0.3), (clues.bag, 0.2), (clues.relation, 0.05))
    )
    cost += np.max(repetition)
    cost[front] += repetition - np.max(repetition)
    return cost.astype(np.float32)
