"""A linear SVM on bags of words, tags and edges: the baseline of Gupta et al. (2019)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from mlcore import arrays
from mlcore.models.checkpoint import Checkpoint
from mlcore.models.saved import WEIGHTS
from mlcore.pairs.candidates import Pairs
from mlcore.pairs.forest import Forest, Sequences
from mlcore.pairs.model import DevScore, PairModel
from mlcore.pairs.settings import SvmSettings
from mlcore.progress import SILENT, Progress
from mlcore.ragged import owners
from mlcore.tokens import hash_words

_BITS = 16
# A squared hinge has its margins where a logistic regression has about this many log odds.
_LOG_ODDS_AT_MARGIN = 2.5


class Svm(PairModel):
    settings: SvmSettings
    columns: np.ndarray  # the features that training had
    matrix: np.ndarray  # (n_features + 1, n_relations), with the intercepts last

    def _fit(
        self,
        pairs: Pairs,
        targets: np.ndarray,
        dev_score: DevScore | None,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> None:
        chosen = self.drawn(pairs, targets, np.random.default_rng(self.settings.seed))
        features, targets, allowed = (
            self._features(pairs[chosen], progress),
            targets[chosen],
            pairs.allowed[chosen],
        )
        self.columns = np.flatnonzero(np.bincount(features.indices) > 1)
        features, count = features[:, self.columns], len(self.schema.relations)
        self.matrix = np.zeros((len(self.columns) + 1, count), np.float32)
        for at in range(count):
            progress.step("Training", at, count)
            own = np.flatnonzero(allowed[:, at + 1])
            if (holds := targets[own, at + 1]).all() or not holds.any():
                self.matrix[-1, at] = 1 if holds.any() else -9
                continue
            svm = LinearSVC(C=1 / self.settings.penalty, dual=True, tol=0.1, random_state=self.settings.seed)
            svm.fit(features[own], holds)
            self.matrix[:, at] = [*svm.coef_[0], *svm.intercept_]

    def _probabilities(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        margins = self._features(pairs, SILENT)[:, self.columns] @ self.matrix[:-1] + self.matrix[-1]
        related = expit(_LOG_ODDS_AT_MARGIN * margins) * pairs.allowed[:, 1:]
        return np.column_stack([1 - related.max(axis=1), related])

    def _features(self, pairs: Pairs, progress: Progress) -> sparse.csr_array:
        """Each kind has columns of its own, and a length of 1."""
        blocks, forest = [], Forest(pairs)
        for rows, hashes in self._kinds(forest, progress):
            cells = (
                rows.astype(np.int32),
                (hashes * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _BITS)).astype(np.int32),
            )
            present = sparse.csr_array((np.ones(len(rows), bool), cells), (len(pairs), 1 << _BITS))
            blocks.append(normalize(present.astype(np.float32)))
        if self.settings.closeness:
            blocks.append(sparse.csr_array(forest.closeness()))
        return sparse.csr_array(sparse.hstack(blocks, "csr")) / len(blocks) ** 0.5

    def _kinds(self, forest: Forest, progress: Progress) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each kind of feature: the pairs that have one, and its hash."""
        pairs, settings = forest.pairs, self.settings
        words, tags, labels = map(hash_words, (forest.words, forest.tags, forest.labels))
        text, path = (read(progress, markers=False) for read in (forest.running_text, forest.paths))

        def bag(sequences: Sequences, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return owners(sequences.lengths), hashes[sequences.items]

        yield from (bag(text, words), bag(path, words), bag(path, labels))
        if settings.part_of_speech:
            yield bag(path, tags)
        every = np.arange(len(pairs))
        ends = [
            (pairs.documents[n].mentions[head], pairs.documents[n].mentions[tail]) for n, head, tail in pairs
        ]
        if settings.types:
            yield every, hash_words([f"{head.type} to {tail.type}" for head, tail in ends])
        if settings.markers:
            anchors = np.array([[forest.texts[n].anchors[at] for at in both] for n, *both in pairs])
            gap = anchors[:, 1] - anchors[:, 0]
            for position in (np.sign(gap) * np.log2(abs(gap) + 1).round(), np.sign(gap) + 3 * pairs.distance):
                yield every, position.astype(np.int64).view(np.uint64)

    def _save(self, folder: Path) -> None:
        arrays.save({"columns": self.columns, "matrix": self.matrix}, folder / WEIGHTS)

    def _load(self, folder: Path) -> None:
        stored = arrays.load(folder / WEIGHTS)
        self.columns, self.matrix = stored["columns"], stored["matrix"]
