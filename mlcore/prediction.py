"""What a bag model gives."""

from dataclasses import dataclass

import numpy as np

from mlcore.candidates import Candidates
from mlcore.data import NA, Span

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class Prediction:
    """A score from 0 to 1 for every pair and relation, NA included. A pair's scores need not add up to 1."""

    pairs: list[tuple[str, str]]
    relations: list[str]
    scores: np.ndarray  # float32 (n_pairs, n_relations)
    threshold: float = DEFAULT_THRESHOLD

    def facts(self) -> list[tuple[str, str, str, float]]:
        """Each (head, relation, tail, score) that reaches the threshold, the surest first."""
        found = [
            (self.pairs[row][0], self.relations[column], self.pairs[row][1], float(self.scores[row, column]))
            for row, column in np.argwhere(self.scores >= self.threshold).tolist()
            if self.relations[column] != NA
        ]
        return sorted(found, key=lambda fact: -fact[3])


@dataclass(frozen=True, slots=True)
class Examination:
    """A prediction, with those from fewer sentences."""

    bags: Prediction
    candidates: Candidates
    alone: np.ndarray  # (n_candidates, n_relations): each as a bag of its own
    twos: np.ndarray  # (n_pairs that have several sentences, n_draws, n_relations): from two at random


@dataclass(frozen=True, slots=True)
class HeatMap:
    """A weight for each of some spans of a sentence."""

    title: str
    spans: list[Span]
    weights: list[float]
