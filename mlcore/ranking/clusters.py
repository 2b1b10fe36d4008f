"""K-means on head minus tail: each cluster gives one pair."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from mlcore.flags.groups import rank_within
from mlcore.ranking.graph import Graph, Ranking, by_place, falling

_SAMPLE = 20_000  # pairs that the centroids are fitted on
_CHUNK = 100_000


def kmeans(graph: Graph, k: int, seed: int, by: Ranking | None = None) -> Ranking:
    """A cluster's best pair is the nearest to its centroid, or the highest in `by`.

    The largest cluster comes first, and pairs without vectors last.
    """
    assert graph.offsets is not None
    n, known = len(graph.offsets), np.flatnonzero(~np.isnan(graph.offsets[:, 0]))
    cluster, nearness = np.full(n, k), np.zeros(n)
    if len(known):
        model = KMeans(min(k, len(known)), n_init=10 if len(known) <= _SAMPLE else 3, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of equal vectors
            model.fit(graph.offsets[known[:: -(-len(known) // _SAMPLE)]])
        for some in np.array_split(known, len(known) // _CHUNK + 1):
            distances = model.transform(graph.offsets[some])
            cluster[some], nearness[some] = distances.argmin(axis=1), -distances.min(axis=1)
    order = falling(by.pairs if by else nearness)
    turn, sizes = np.empty(n), np.bincount(cluster)[cluster]
    turn[order] = rank_within(cluster[order])
    has_vectors = 1.0 * (cluster < k)
    # Among labels, each cluster loses the same share.
    triples = falling(has_vectors[graph.pair], -(turn / sizes)[graph.pair], by.triples if by else -graph.pair)
    return Ranking(by_place(np.lexsort([cluster, -sizes, turn, -has_vectors])), by_place(triples))
