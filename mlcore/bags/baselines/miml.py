"""A classifier of sentences under one of bags, trained by hard EM (Surdeanu et al. 2012)."""

import numpy as np
from scipy import sparse
from scipy.special import log_expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from mlcore.bags.baselines.linear import LinearModel, logits, refit
from mlcore.bags.groups import Bags
from mlcore.bags.lessons import Labels
from mlcore.data import NA
from mlcore.models.checkpoint import State
from mlcore.ragged import firsts_of

_FOLDS = 3
_CELLS_AT_ONCE = 2_000_000
_SURE = 5.0  # the log odds of the rule that the second layer starts as: a fact needs one sentence


class Miml(LinearModel):
    """A step refits one fold. No sentence is relabelled by a classifier that has seen its bag."""

    def _start(self, features: sparse.csr_array, labels: Labels) -> State:
        self._features, self._labels, n = features, labels, len(self.relations)
        self._bags = Bags.group(np.arange(len(labels.pair)), labels.pair)
        self._fold = (
            np.random.default_rng(self.settings.seed).permutation(len(self._bags))[labels.pair] % _FOLDS
        )
        self._is_fact = np.array(self.relations) != NA
        sentence, relation = labels.given.nonzero()
        self._facts = np.zeros((len(self._bags), n), bool)
        self._facts[labels.pair[sentence], relation] = True
        hidden = np.empty(len(labels.pair), np.int64)
        hidden[sentence] = relation
        return {
            "folds": np.zeros((_FOLDS, *self.matrix.shape), np.float32),
            "hidden": hidden,
            # Row r: the weight of each relation that occurs beside r, r itself included, and the intercept.
            "second": np.c_[2 * _SURE * np.eye(n), np.full(n, -_SURE)],
        }

    def batches(self, rng: np.random.Generator, /) -> list[np.ndarray]:
        return list(np.arange(_FOLDS)[:, None])

    def step(self, chosen: np.ndarray, rng: np.random.Generator, number: int, total: int) -> float:
        if number < _FOLDS:
            sentence, classes = self._labels.given.nonzero()
        else:
            if number % _FOLDS == 0:
                self._refit_second(self._relabel())
            sentence, classes = np.arange(len(self._fold)), self.state["hidden"]
        seen, folds = self._fold[sentence] != chosen[0], self.state["folds"]
        loss = refit(folds[chosen[0]], self._features[sentence[seen]], classes[seen], self.settings.penalty)
        self.matrix = folds.mean(axis=0)
        return loss

    def _relabel(self) -> np.ndarray:
        """The E step, on the first sentence of every bag, then the second, and so on.

        Returns which relations each bag's sentences now have.
        """
        hidden, bags, n = self.state["hidden"], self._bags, len(self.relations)
        own = np.empty((len(hidden), n), np.float32)
        for fold, matrix in enumerate(self.state["folds"]):
            own[self._fold == fold] = log_softmax(logits(self._features[self._fold == fold], matrix), axis=1)
        own[self._labels.rejected.nonzero()] = -np.inf
        judged = np.flatnonzero(self._labels.confirmed.sum(axis=1))
        own[judged] = np.where(self._labels.confirmed[judged].toarray(), own[judged], -np.inf)

        counts = np.zeros((len(bags), n), np.int32)
        np.add.at(counts, (self._labels.pair, hidden), 1)
        sizes, open_bags = np.diff(bags.offsets), np.arange(len(bags))
        for place in range(sizes.max()):
            open_bags = open_bags[sizes[open_bags] > place]
            for some in np.array_split(open_bags, len(open_bags) * n * n // _CELLS_AT_ONCE + 1):
                sentence = bags.members[bags.offsets[some] + place]
                counts[some, hidden[sentence]] -= 1
                hidden[sentence] = (own[sentence] + self._fit_of(counts[some] > 0, self._facts[some])).argmax(
                    1
                )
                counts[some, hidden[sentence]] += 1
        return counts > 0

    def _fit_of(self, others: np.ndarray, facts: np.ndarray) -> np.ndarray:
        """(n_bags, n_relations): the log likelihood of a bag's facts if one more sentence has each label."""
        # Most bags look alike here: no other sentence, or all NA, and no fact.
        cases, case = np.unique(np.packbits(np.c_[others, facts], axis=1), axis=0, return_inverse=True)
        others, facts = np.hsplit(np.unpackbits(cases, axis=1, count=2 * others.shape[1]).astype(bool), 2)
        present, second = others[:, None] | np.eye(others.shape[1], dtype=bool), self.state["second"]
        odds = present * (present @ second[:, :-1].T) + second[:, -1]
        return log_expit(np.where(facts[:, None], odds, -odds))[..., self._is_fact].sum(axis=2)[case]

    def _refit_second(self, present: np.ndarray) -> None:
        for relation in np.flatnonzero(self._is_fact):
            named, holds = present[:, relation], self._facts[:, relation]
            # Bags without the relation have no features, so two rows stand for them all.
            features = np.vstack([present[named], np.zeros((2, present.shape[1]))])
            weights = np.r_[np.ones(named.sum()), (~named & ~holds).sum() + 1, (~named & holds).sum() + 1]
            model = LogisticRegression(C=1 / self.settings.penalty, solver="newton-cholesky")
            model.fit(features, np.r_[holds[named], False, True], weights)
            self.state["second"][relation] = np.r_[model.coef_[0], model.intercept_]

    def _scores(self, evidence: sparse.csr_array, bag: np.ndarray) -> np.ndarray:
        """The noisy-or of the sentences: the second layer's scores take too few values to rank by."""
        alone = softmax(logits(evidence.astype(np.float64), self.matrix), axis=1)
        return 1 - np.multiply.reduceat(1 - alone, firsts_of(bag))
