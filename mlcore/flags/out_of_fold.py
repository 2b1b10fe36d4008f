"""Judge each label with a model that saw no sentence of its entity pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from mlcore.candidates import distinct_candidates
from mlcore.data import NA, Row, pair_fraction
from mlcore.features import masked_features
from mlcore.flags.logistic import fit_logistic
from mlcore.progress import SILENT, Progress

OTHERS = 2
_FOLDS = 5
_CHUNK = 20_000
_STAGE = "Judging labels out of fold"
_LABEL_PRIOR = 1 / 3
_SUPPORT = 5  # with this many examples of a relation, its log odds count half


@dataclass(frozen=True, slots=True)
class OutOfFold:
    """Arrays with one entry for each scored row."""

    relations: list[str]
    probability: np.ndarray  # float32: that the sentence expresses the row's relation; NaN if not learnt
    others: np.ndarray  # (rows, OTHERS): the likeliest other relations but NA, as indices; -1 if none
    others_odds: np.ndarray  # their log odds; -inf for none
    features: sparse.csr_array  # what the model read of each row


def out_of_fold(teach: Sequence[Row], score: Sequence[Row], *, progress: Progress = SILENT) -> OutOfFold:
    """Learn from the labels of `teach` and judge those of `score`, in folds by unordered entity pair.

    A low `probability` marks a label as likely wrong. The relations of `score` teach nothing.
    """
    relations = sorted({row.relation for row in teach})
    candidates = distinct_candidates([*teach, *score], progress)
    features = masked_features(candidates.rows, progress)
    taught, scored = np.split(candidates.of_row, [len(teach)])
    shape = len(score), OTHERS
    unknown = np.full(len(score), np.nan, np.float32)
    result = OutOfFold(
        relations, unknown, np.full(shape, -1), np.full(shape, -np.inf, np.float32), features[scored]
    )
    if len(relations) < 2:
        return result

    fold_of = _folds(candidates.pairs, progress)[candidates.pair]
    numbers = {relation: number for number, relation in enumerate(relations)}
    targets = np.zeros((len(candidates.rows), len(relations)), bool)
    targets[taught, [numbers[row.relation] for row in teach]] = True
    own = np.array([numbers.get(row.relation, -1) for row in score])

    labelled = targets.any(axis=1)
    for fold in range(_FOLDS):
        examples = np.flatnonzero(labelled & (fold_of != fold))
        judged = np.flatnonzero(fold_of[scored] == fold)
        support = targets[examples].sum(axis=0)
        learnt = (support > 0) & (support < len(examples))
        if not len(judged) or not learnt.any():
            continue
        model = fit_logistic(features, targets, examples, partial(_report, progress, fold))
        for start in range(0, len(judged), _CHUNK):
            _report(progress, fold, 1)
            rows = judged[start : start + _CHUNK]
            logits = np.where(learnt, model.logits(features[scored[rows]]), np.nan)
            _record(result, rows, own[rows], logits, model.prior, support)
    return result


def _folds(pairs: list[tuple[str, str]], progress: Progress) -> np.ndarray:
    folds = np.empty(len(pairs), np.int8)
    for start in range(0, len(pairs), _CHUNK):
        progress.step("Drawing folds", start, len(pairs))
        chunk = pairs[start : start + _CHUNK]
        folds[start : start + _CHUNK] = [int(pair_fraction(*pair, purpose="fold") * _FOLDS) for pair in chunk]
    return folds


def _report(progress: Progress, fold: int, share: float) -> None:
    progress.step(_STAGE, fold + share, _FOLDS)


def _record(
    result: OutOfFold,
    rows: np.ndarray,
    own: np.ndarray,
    logits: np.ndarray,
    prior: np.ndarray,
    support: np.ndarray,
) -> None:
    # The classifier's odds include a relation's rarity, but a label that names the relation outweighs that.
    # So no label starts below _LABEL_PRIOR, and with few examples the estimate stays near one half.
    lift = np.maximum(logit(_LABEL_PRIOR) - prior, 0)
    trust = support / (support + _SUPPORT)
    is_own = own[:, None] == np.arange(logits.shape[1])
    result.probability[rows[own >= 0]] = expit(((logits + lift) * trust)[is_own])

    others = np.where(is_own | np.isnan(logits) | (np.array(result.relations) == NA), -np.inf, logits)
    best = np.argsort(-others, axis=1, kind="stable")[:, :OTHERS]
    result.others_odds[rows] = np.take_along_axis(others, best, axis=1)
    result.others[rows] = np.where(np.isfinite(result.others_odds[rows]), best, -1)
