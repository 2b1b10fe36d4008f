"""Hub scores (Kleinberg 1999) on three graphs. No matrix of pairs by pairs is ever built."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mlcore.ranking.graph import Graph, Ranking, by_place, falling

Product = Callable[[np.ndarray], np.ndarray]
_TOLERANCE = 1e-8
_MOST_STEPS = 1000
_WORK = 200_000_000  # edges times steps; a very large graph stops sooner


def on_pairs_and_patterns(graph: Graph) -> Ranking:
    counts, (of_pair, _) = graph.counts, _components(graph)
    hubs, strength = _hubs(counts.__matmul__, counts.T.__matmul__, of_pair, counts.nnz)
    return _ranking(graph, hubs * strength, hubs[graph.pair] * (counts.T @ hubs)[graph.pattern])


def on_patterns(graph: Graph) -> Ranking:
    """Patterns are linked by the pairs that they share. A pair scores as its best pattern."""
    scores = _among_rows(graph.counts.T.tocsr(), _components(graph)[1])
    return _ranking(
        graph,
        np.maximum.reduceat(scores[graph.counts.indices], graph.counts.indptr[:-1]),
        scores[graph.pattern],
    )


def on_pairs(graph: Graph) -> Ranking:
    """Pairs are linked by the patterns that they share."""
    scores = _among_rows(graph.counts, _components(graph)[0])
    return _ranking(graph, scores, scores[graph.pair])


def _ranking(graph: Graph, pairs: np.ndarray, triples: np.ndarray) -> Ranking:
    """Where there are no edges to go by, the number of triples decides."""
    sizes, uses = np.bincount(graph.pair), np.bincount(graph.pattern)
    return Ranking(
        by_place(falling(pairs, sizes)), by_place(falling(triples, uses[graph.pattern], -graph.pair))
    )


def _among_rows(counts: sparse.csr_array, component: np.ndarray) -> np.ndarray:
    linked = counts.sign()
    back, degrees = linked.T.tocsr(), linked.sum(axis=1)

    def neighbours(values: np.ndarray) -> np.ndarray:
        return (linked @ (back @ values) - degrees * values).clip(0)

    hubs, strength = _hubs(neighbours, neighbours, component, 2 * linked.nnz)
    return hubs * strength


def _components(graph: Graph) -> list[np.ndarray]:
    """That of each pair, and that of each pattern."""
    n, m = graph.counts.shape
    edges = sparse.coo_array(
        (np.ones(len(graph.pair), bool), (graph.pair, n + graph.pattern)), (n + m, n + m)
    )
    return np.split(connected_components(edges, directed=False)[1], [n])


def _hubs(
    forward: Product, backward: Product, component: np.ndarray, edges: int
) -> tuple[np.ndarray, np.ndarray]:
    """Hubs of length 1 in each component, lest all fade beside the strongest, and its singular value."""
    hubs = np.ones(len(component))
    for _ in range(int(np.clip(_WORK // edges, 30, _MOST_STEPS))):
        grown = forward(backward(hubs))
        lengths = np.sqrt(np.bincount(component, grown * grown))[component]
        hubs, before = grown / np.maximum(lengths, 1e-300), hubs
        if abs(hubs - before).max() < _TOLERANCE:
            break
    return hubs, np.sqrt(lengths)
