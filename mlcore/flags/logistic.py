"""One logistic regression for each relation, trained together by AdaGrad on sparse features."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

_RATE = 0.5
_DAMPING = 0.01
_STEPS_PER_EPOCH = 16
_MAX_BATCH = 2048
_EPOCHS = 2


@dataclass(frozen=True, slots=True)
class Logistic:
    weights: np.ndarray  # (n_features, n_relations)
    prior: np.ndarray  # (n_relations,): the log odds of each relation before the sentence is read

    def logits(self, features: sparse.csr_array) -> np.ndarray:
        return features @ self.weights + self.prior


def fit_logistic(
    features: sparse.csr_array, targets: np.ndarray, examples: np.ndarray, report: Callable[[float], None]
) -> Logistic:
    """Learn the boolean `targets` from the rows `examples`. `report` is told the share of work done."""
    prior = logit((targets[examples].sum(axis=0) + 0.5) / (len(examples) + 1)).astype(np.float32)
    weights = np.zeros((features.shape[1], targets.shape[1]), np.float32)
    squares = np.zeros_like(weights)
    steps = min(len(examples), max(_STEPS_PER_EPOCH, math.ceil(len(examples) / _MAX_BATCH)))
    rng = np.random.default_rng(0)
    batches = [batch for _ in range(_EPOCHS) for batch in np.array_split(rng.permutation(examples), steps)]
    for done, batch in enumerate(batches):
        report(done / len(batches))
        used, block = _compact(features[batch])
        current = weights.take(used, axis=0)
        gradient = block.T @ (expit(block @ current + prior) - targets[batch])
        total = squares.take(used, axis=0) + gradient * gradient
        squares[used] = total
        weights[used] = current - _RATE * gradient / np.sqrt(total + _DAMPING)
    return Logistic(weights, prior)


def _compact(block: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The columns that a batch uses, and the batch on those alone: a step then costs what it touches."""
    present = np.zeros(block.shape[1], bool)
    present[block.indices] = True
    used = np.flatnonzero(present)
    column = np.empty(block.shape[1], block.indices.dtype)
    column[used] = np.arange(len(used))
    return used, sparse.csr_array(
        (block.data, column[block.indices], block.indptr), (block.shape[0], len(used))
    )
