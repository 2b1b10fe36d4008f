from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Prediction:
    """A score from 0 to 1 for every pair and relation, NA included. A pair's scores need not add up to 1."""

    pairs: list[tuple[str, str]]
    relations: list[str]
    scores: np.ndarray  # float32 (n_pairs, n_relations)
