"""What the baselines share: their features, their weights, and logistic regression."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from mlcore import arrays
from mlcore.bags.lessons import Labels
from mlcore.bags.model import BagModel
from mlcore.bags.settings import FeatureSettings
from mlcore.data import Row
from mlcore.features import lexical_features
from mlcore.models.checkpoint import State
from mlcore.models.loop import Learner
from mlcore.models.saved import WEIGHTS
from mlcore.progress import Progress

_ITERATIONS = 12  # of L-BFGS in one step; the next step goes on from there


class LinearModel(BagModel):
    """It is its own `Learner`. All that training changes is in `state`."""

    settings: FeatureSettings
    columns: np.ndarray  # the hashed features that are used
    matrix: np.ndarray  # (n_features + 1, n_relations), with the intercepts last
    state: State

    @abstractmethod
    def _start(self, features: sparse.csr_array, labels: Labels) -> State: ...

    @abstractmethod
    def batches(self, rng: np.random.Generator, /) -> list[np.ndarray]: ...

    @abstractmethod
    def step(self, chosen: np.ndarray, rng: np.random.Generator, number: int, total: int) -> float: ...

    def weights(self) -> State:
        return {"matrix": self.matrix}

    def memory(self) -> State:
        return self.state

    def restore(self, weights: State, memory: State | None = None) -> None:
        self.matrix, self.state = weights["matrix"], memory or {}

    @contextmanager
    def _learning(self, rows: Sequence[Row], labels: Labels, progress: Progress) -> Iterator[Learner]:
        features = lexical_features(rows, progress)
        used, counts = np.unique(features.indices, return_counts=True)
        most = min(self.settings.features, max(1, (counts > 1).sum()))
        self.columns = np.sort(used[np.argsort(-counts, kind="stable")[:most]])
        progress.log(f"Of {len(used):,} features, {most:,} are used.")
        self.matrix = np.zeros((most + 1, len(self.relations)), np.float32)
        self.state = self._start(features[:, self.columns], labels)
        yield self

    def _inputs(self, rows: Sequence[Row], progress: Progress) -> sparse.csr_array:
        return lexical_features(rows, progress)[:, self.columns]

    def _evidence(self, inputs: sparse.csr_array, chosen: np.ndarray, progress: Progress) -> sparse.csr_array:
        return inputs[chosen]

    def _save(self, folder: Path) -> None:
        arrays.save({"columns": self.columns, "matrix": self.matrix}, folder / WEIGHTS)

    def _load(self, folder: Path) -> None:
        stored = arrays.load(folder / WEIGHTS)
        self.columns, self.matrix = stored["columns"], stored["matrix"]


def logits(features: sparse.csr_array, matrix: np.ndarray) -> np.ndarray:
    return features @ matrix[:-1] + matrix[-1]


def refit(matrix: np.ndarray, features: sparse.csr_array, classes: np.ndarray, penalty: float) -> float:
    """Improve a multinomial logistic regression in place, and return its mean loss."""
    n = matrix.shape[1]
    model = LogisticRegression(C=1 / penalty, max_iter=_ITERATIONS, warm_start=True)
    start = matrix[:, 1:] if n == 2 else matrix  # Of two classes, scikit-learn keeps the first at zero.
    model.coef_, model.intercept_ = start[:-1].T, start[-1]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # A light, empty example of each class keeps the columns in place where a class has no other.
        model.fit(
            sparse.vstack([features, sparse.csr_array((n, features.shape[1]), dtype=np.float32)], "csr"),
            np.concatenate([classes, np.arange(n)]),
            np.concatenate([np.ones(len(classes)), np.full(n, 0.01)]),
        )
    start[:-1], start[-1] = model.coef_.T, model.intercept_
    logs = log_softmax(logits(features, matrix), axis=1)[np.arange(len(classes)), classes]
    return float(-logs.sum() / max(1, len(logs)))
