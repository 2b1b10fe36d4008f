"""One way to call every ranker, and its two uses: choosing seeds, and dropping untypical labels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlcore.data import NA, Mention, Row
from mlcore.errors import InputError
from mlcore.progress import SILENT, Progress
from mlcore.ranking import RANKERS, clusters, factors, hits, needs_vectors
from mlcore.ranking.graph import Graph, Ranking, by_place, numbered, pattern_of
from mlcore.ranking.vectors import name_vectors

FEWEST_LABELS = 20  # of a relation that is filtered
_FACTORS = 50
_HITS = {"hits": hits.on_pairs_and_patterns, "hits-patterns": hits.on_patterns, "hits-pairs": hits.on_pairs}


def rank(ranker: str, graph: Graph, k: int = _FACTORS, seed: int = 0) -> Ranking:
    """`k` is the number of clusters or factors."""
    if ranker not in RANKERS:
        raise InputError(f"There is no ranker called {ranker!r}. Choose from: {', '.join(RANKERS)}.")
    if ranker in _HITS:
        return _HITS[ranker](graph)
    if needs_vectors(ranker):
        hubs = _HITS.get(ranker.removesuffix("-kmeans"))
        return clusters.kmeans(graph, k, seed, hubs(graph) if hubs else None)
    if ranker == "hits-lsa":
        both = zip(rank("hits", graph), rank("lsa", graph, k), strict=True)
        return Ranking(*(_in_turns(first, second) for first, second in both))
    if ranker == "random":
        rng = np.random.default_rng(seed)
        return Ranking(*(by_place(rng.permutation(n)) for n in (graph.counts.shape[0], len(graph.pair))))
    return (factors.lsa if ranker == "lsa" else factors.nmf)(graph, k)


def _in_turns(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return by_place(np.lexsort([-first, -np.maximum(first, second)]))


class Seed(NamedTuple):
    head: Mention
    tail: Mention
    score: float


class Graphs:
    """The graph of each relation of some rows. Word vectors come from a file, or from all the rows."""

    def __init__(
        self, rows: Sequence[Row], *, with_vectors: bool, vectors: str = "", progress: Progress = SILENT
    ) -> None:
        self.rows, self.places = rows, defaultdict(list)
        for at, row in enumerate(rows):
            self.places[row.relation].append(at)
        self._vectors = None
        if with_vectors:
            names = {
                end.entity: end.name or row.text[end.start : end.end]
                for row in rows
                for end in (row.head, row.tail)
            }
            self._number = {entity: at for at, entity in enumerate(names)}
            self._vectors = name_vectors(list(names.values()), [row.text for row in rows], vectors, progress)

    def of(self, relation: str) -> Graph:
        own = [self.rows[at] for at in self.places[relation]]
        pairs, pair = numbered([row.pair for row in own])
        offsets = None
        if self._vectors is not None:
            heads, tails = ([self._number[one[end]] for one in pairs] for end in (0, 1))
            offsets = self._vectors[heads] - self._vectors[tails]
        return Graph(pair, numbered(list(map(pattern_of, own)))[1], offsets)

    def seeds(self, relation: str, ranker: str, k: int, seed: int = 0) -> list[Seed]:
        if not self.places[relation]:
            raise InputError(f"There are no labels of “{relation}” to choose seeds from.")
        graph = self.of(relation)
        scores, example = rank(ranker, graph, k, seed).pairs, np.unique(graph.pair, return_index=True)[1]
        rows = [
            (self.rows[self.places[relation][example[pair]]], scores[pair])
            for pair in np.argsort(-scores)[:k]
        ]
        return [Seed(row.head, row.tail, float(score)) for row, score in rows]

    def typicality(self, ranker: str, seed: int = 0, progress: Progress = SILENT) -> np.ndarray:
        """Each row's place within its relation, from 1 down to 0. NA and small relations have NaN."""
        scores = np.full(len(self.rows), np.nan)
        for done, (relation, places) in enumerate(self.places.items()):
            progress.step("Ranking the labels", done, len(self.places))
            if relation != NA and len(places) >= FEWEST_LABELS:
                scores[places] = rank(ranker, self.of(relation), seed=seed).triples
        return scores


def dropped(
    rows: Sequence[Row],
    ranker: str,
    keep: float,
    *,
    seed: int = 0,
    vectors: str = "",
    progress: Progress = SILENT,
) -> np.ndarray:
    """The places of the rows beyond the top share of their relation, the least typical first.

    What a person has judged stays.
    """
    graphs = Graphs(rows, with_vectors=needs_vectors(ranker), vectors=vectors, progress=progress)
    scores = graphs.typicality(ranker, seed, progress)
    judged = np.array([row.confirmed or bool(row.rejected) for row in rows], bool)
    low = np.flatnonzero((scores <= 1 - keep + 1e-9) & ~judged)
    return low[np.argsort(scores[low], kind="stable")]
