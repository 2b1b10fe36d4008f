"""Logistic regression on the merged features of a bag (Mintz et al. 2009)."""

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize

from mlcore.bags.baselines.linear import LinearModel, logits, refit
from mlcore.bags.groups import Bags
from mlcore.bags.lessons import Labels
from mlcore.models.checkpoint import State


class Mintz(LinearModel):
    def _start(self, features: sparse.csr_array, labels: Labels) -> State:
        lessons = labels.lessons(bag="pair", by_relation=True)
        # A regression takes no "anything but this", so a rejected sentence teaches what it still has.
        rejected = lessons.bags.members[lessons.bags.offsets[:-1][~lessons.holds]]
        place, instead = labels.given[rejected].nonzero()
        chosen = np.concatenate([np.flatnonzero(lessons.holds), np.flatnonzero(~lessons.holds)[place]])
        self._examples = _merged(features, lessons.bags)[chosen]
        self._classes = np.concatenate([lessons.label[lessons.holds], instead])
        return {}

    def batches(self, rng: np.random.Generator, /) -> list[np.ndarray]:
        return [np.arange(len(self._classes))]

    def step(self, chosen: np.ndarray, rng: np.random.Generator, number: int, total: int) -> float:
        return refit(self.matrix, self._examples, self._classes, self.settings.penalty)

    def _scores(self, evidence: sparse.csr_array, bag: np.ndarray) -> np.ndarray:
        merged = _merged(evidence.astype(np.float64), Bags.group(np.arange(len(bag)), bag))
        return softmax(logits(merged, self.matrix), axis=1)


def _merged(features: sparse.csr_array, bags: Bags) -> sparse.csr_array:
    ones = np.ones(len(bags.members), np.float32)
    return normalize(
        sparse.csr_array((ones, bags.members, bags.offsets), (len(bags), features.shape[0])) @ features
    )
