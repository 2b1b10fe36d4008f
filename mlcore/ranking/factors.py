"""LSA and NMF: each factor is a soft cluster, and gives its strongest pair."""

import warnings
from itertools import islice

import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd

from mlcore.ranking.graph import Graph, Ranking, by_place, falling

_MOST_FACTORS = 50
_CORE = 10_000  # pairs and patterns, the commonest, that NMF is fitted on; the other pairs are projected
_CHUNK = 100_000


def lsa(graph: Graph, k: int) -> Ranking:
    counts = graph.counts
    size, large = min(k, _MOST_FACTORS, *counts.shape), max(counts.shape) > _CHUNK
    left, values, right = randomized_svd(
        counts.astype(np.float32 if large else np.float64), size, n_iter=3 if large else 20, random_state=0
    )
    rank = (values > 1e-5 * values[0]).sum()
    return _ranking(graph, abs(left[:, :rank]), abs(right[:rank]).T * values[:rank], k)


def nmf(graph: Graph, k: int) -> Ranking:
    pairs, patterns = (np.sort(falling(np.bincount(side))[:_CORE]) for side in (graph.pair, graph.pattern))
    counts = graph.counts[:, patterns]
    core = counts[pairs]
    # One more entry keeps a core without any from being refused.
    core = core if core.nnz else sparse.csr_array(([1.0], ([0], [0])), core.shape)
    model = NMF(
        min(k, _MOST_FACTORS, *core.shape),
        init="nndsvd",
        max_iter=int(np.clip(2e6 / sum(core.shape), 50, 500)),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = model.fit_transform(core)
    strengths = np.linalg.norm(fitted, axis=0) * np.linalg.norm(model.components_, axis=1)
    used = falling(strengths)[: (strengths > 1e-6 * strengths.max()).sum()]
    parts = model.components_[used].astype(np.float32)
    left = _projected(counts.astype(np.float32), parts) if len(pairs) < counts.shape[0] else fitted[:, used]
    right = np.zeros((graph.counts.shape[1], len(used)), np.float32)
    right[patterns] = parts.T
    return _ranking(graph, left, right, k)


def _projected(counts: sparse.csr_array, parts: np.ndarray) -> np.ndarray:
    """Each row as a sum of the parts, by a few multiplicative updates."""
    target, overlaps = counts @ parts.T, parts @ parts.T
    left = target.copy()
    for _ in range(10):
        left *= target / (left @ overlaps + 1e-12)
    return left


def _ranking(graph: Graph, left: np.ndarray, right: np.ndarray, k: int) -> Ranking:
    """The factors take turns until k pairs are taken. The others follow by their strongest factor."""
    rest = falling(left.max(axis=1))
    k, taken = min(k, len(rest)), dict[int, None]()
    queues = [(pair for pair in _strongest(column, k) if pair not in taken) for column in left.T]
    while len(taken) < k:
        for queue in queues:
            taken |= dict.fromkeys(islice(queue, int(len(taken) < k)))
    order = np.concatenate([list(taken), rest[~np.isin(rest, list(taken))]])
    triples = [
        (left[graph.pair[at : at + _CHUNK]] * right[graph.pattern[at : at + _CHUNK]]).sum(axis=1)
        for at in range(0, len(graph.pair), _CHUNK)
    ]
    return Ranking(by_place(order), by_place(falling(np.concatenate(triples), -graph.pair)))


def _strongest(column: np.ndarray, k: int) -> list[int]:
    near = np.flatnonzero(column >= np.partition(column, -k)[-k] - 1e-6 * column.max())
    return near[falling(column[near])[:k]].tolist()
