"""A linear model that imitates the entailment models.

It speaks for the labels that they have not read yet, and smooths their answers over similar sentences.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from mlcore.flags.clues import Clues

_FOLDS = 4
_MOST_EXAMPLES = 100_000
_FEWEST_EXAMPLES = 20
_PENALTY = 1.0
_DENSE_WEIGHT = 0.3


def imitate(clues: Clues, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each label's expected answer, as its relation's mean and its own offset from that.

    `answers` has NaN where there is none. No label's offset comes from answers about its own bag.
    """
    known = np.flatnonzero(~np.isnan(answers) & clues.teaches)
    means, offsets = np.zeros(len(answers), np.float32), np.zeros(len(answers), np.float32)
    if len(known) < _FEWEST_EXAMPLES:
        return means, offsets
    size = clues.relation.max() + 1
    sums, counts = (np.bincount(clues.relation[known], values, size) for values in (answers[known], None))
    means[:] = ((sums + answers[known].mean()) / (counts + 1))[clues.relation]

    known = known[:: len(known) // _MOST_EXAMPLES + 1]
    words, fold = clues.words, clues.bag % _FOLDS
    dense = (
        _DENSE_WEIGHT * np.column_stack([clues.distance - 2, clues.out_of_fold / 2]) * ~clues.is_na[:, None]
    )
    for held_out in range(_FOLDS):
        examples = known[fold[known] != held_out]
        if len(examples):
            design = sparse.hstack([words[examples], dense[examples]], format="csr")
            used = np.unique(design.indices)
            weights = np.zeros(design.shape[1], np.float32)
            weights[used] = lsqr(
                design[:, used], answers[examples] - means[examples], damp=_PENALTY, iter_lim=25
            )[0]
            offsets[fold == held_out] = (words @ weights[:-2] + dense @ weights[-2:])[fold == held_out]
    return means, offsets
