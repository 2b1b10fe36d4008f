"""Espresso (Pantel and Pennacchiotti 2006), and its re-ranking by word vectors (Phi and Matsumoto 2016)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlcore.bootstrap.settings import MOST_ROUNDS, BootstrapSettings
from mlcore.ranking.graph import Graph, falling

CANDIDATES = 100
_STRONG = 0.25
_DRIFT = 0.5
_SPREADS = 20
Guard = Callable[[list[int]], list[bool]]


@dataclass
class Standing:
    """What earlier rounds and people have said of pairs, or of patterns, by their numbers.

    `proposed` ones are undecided, and count for as much as the others support them.
    """

    trusted: set[int] = field(default_factory=set)
    proposed: set[int] = field(default_factory=set)
    barred: set[int] = field(default_factory=set)

    @property
    def in_use(self) -> list[int]:
        return sorted(self.trusted | self.proposed)

    @property
    def seen(self) -> list[int]:
        return [*self.in_use, *self.barred]


class Round(NamedTuple):
    patterns: dict[int, float]  # each with its reliability, where the best has 1
    pairs: dict[int, float]
    doubted: list[int]  # pairs that the guard passed over
    drift: str  # why the round seems to have left the relation; empty if it does not


class Espresso:
    """`offsets` gives head's vector minus tail's for some pairs."""

    def __init__(self, graph: Graph, offsets: Callable[[list[int]], np.ndarray] | None = None) -> None:
        self.offsets, counts = offsets, graph.counts.tocoo()
        of_pair, of_pattern = counts.sum(axis=1)[counts.row], counts.sum(axis=0)[counts.col]
        self._breadth = np.log1p(np.bincount(counts.col))
        rarer = np.minimum(of_pair, of_pattern)
        pmi = np.log(counts.data * counts.sum() / (of_pair * of_pattern))
        discounted = (pmi * counts.data / (counts.data + 1) * rarer / (rarer + 1)).clip(1e-9)
        self.association = sparse.csr_array((discounted / discounted.max(), counts.coords), counts.shape)

    def next_round(
        self, pairs: Standing, patterns: Standing, settings: BootstrapSettings, guard: Guard | None = None
    ) -> Round:
        """`guard` says of some pairs whether their sentences state the relation."""
        association, (n, m) = self.association, self.association.shape
        trust = _marked(n, pairs.trusted)
        weights = self._reliability_of_known(pairs, patterns)
        # The published reliability prefers rare patterns that one or two pairs fit by chance.
        fitting = association[np.flatnonzero(weights)].sign().sum(axis=0)
        reliability = association.T @ weights * fitting / (fitting + 2) * self._breadth

        unseen = 1 - _marked(n, pairs.seen)
        # A pattern that leads to no other pair would only use up a place.
        fruitful = (association.T @ unseen > 0) * (1 - _marked(m, patterns.seen))
        new_patterns = _best(reliability * fruitful, settings.patterns * (1 if patterns.seen else 2))
        scores = self._of_pairs(reliability, [*patterns.in_use, *new_patterns], patterns) * unseen
        candidates = _best(scores, max(CANDIDATES, settings.pairs))
        if settings.method == "espresso-vectors":
            # Vectors know less than patterns, so they lift no weak pair over a strong one.
            weak = scores < _STRONG * scores.max()
            candidates = sorted(self._by_likeness(candidates, pairs.in_use), key=lambda pair: weak[pair])
        new_pairs, doubted = _guarded(candidates, settings.pairs, guard)

        strays = (association[new_pairs] @ (association.T @ trust) == 0).sum()
        drift, read = "", len(doubted) + len(new_pairs)
        if len(doubted) > _DRIFT * read:
            drift = f"The entailment model doubted {len(doubted)} of the {read} pairs that it read."
        elif strays > _DRIFT * len(new_pairs):
            drift = f"{strays} of the new pairs share no pattern with a seed or an accepted pair."
        reliability, scores = _scaled(reliability), _scaled(scores)
        return Round(
            {at: float(reliability[at]) for at in new_patterns},
            {at: float(scores[at]) for at in new_pairs},
            doubted,
            drift,
        )

    def harvest(
        self,
        seeds: list[int],
        count: int,
        settings: BootstrapSettings,
        barred: Iterable[int] = (),
        guard: Guard | None = None,
    ) -> list[int]:
        """Up to `count` new pairs in the order in which they are found, with nobody deciding."""
        pairs, patterns, found = Standing(set(seeds), barred=set(barred)), Standing(), list[int]()
        for _ in range(MOST_ROUNDS):
            latest = self.next_round(pairs, patterns, settings, guard)
            found += latest.pairs
            if len(found) >= count or not (latest.pairs or latest.patterns):
                break
            pairs.proposed |= latest.pairs.keys()
            pairs.barred.update(latest.doubted)
            patterns.proposed |= latest.patterns.keys()
        return found[:count]

    def _reliability_of_known(self, pairs: Standing, patterns: Standing) -> np.ndarray:
        """Trusted pairs have 1. The others get half at most, by way of the patterns in use."""
        known = self.association[pairs.in_use][:, patterns.in_use]
        trusted, accepted = (np.isin(one.in_use, list(one.trusted)) for one in (pairs, patterns))
        own = 1.0 * trusted
        for _ in range(_SPREADS):
            of_patterns = np.maximum(_scaled(known.T @ own), accepted)
            own = np.maximum(_scaled(known @ of_patterns * ~trusted) / 2, trusted)
        weights = np.zeros(self.association.shape[0])
        weights[pairs.in_use] = own
        return weights

    def _of_pairs(self, reliability: np.ndarray, used: list[int], patterns: Standing) -> np.ndarray:
        """A pattern that a person has accepted is as reliable as the best."""
        size = len(reliability)
        return self.association @ np.maximum(
            _scaled(reliability * _marked(size, used)), _marked(size, patterns.trusted)
        )

    def _by_likeness(self, candidates: list[int], known: list[int]) -> list[int]:
        """By their mean cosine with the known pairs. Those without vectors go last."""
        assert self.offsets
        own, others = self.offsets(candidates), self.offsets(known)
        own, others = (one / np.linalg.norm(one, axis=1, keepdims=True).clip(1e-9) for one in (own, others))
        likeness = np.nan_to_num(own @ np.nansum(others, axis=0), nan=-np.inf)
        return [candidates[at] for at in np.argsort(-likeness, kind="stable")]


def _guarded(candidates: list[int], count: int, guard: Guard | None) -> tuple[list[int], list[int]]:
    if guard is None:
        return candidates[:count], []
    passed: list[int] = []
    read = 0
    while asked := candidates[read : read + count - len(passed)]:
        passed += [pair for pair, stated in zip(asked, guard(asked), strict=True) if stated]
        read += len(asked)
    return passed, [pair for pair in candidates[:read] if pair not in passed]


def _marked(size: int, chosen: Iterable[int]) -> np.ndarray:
    marks = np.zeros(size)
    marks[list(chosen)] = 1
    return marks


def _scaled(scores: np.ndarray) -> np.ndarray:
    """Reliabilities would shrink from round to round."""
    return scores / (scores.max(initial=0) or 1)


def _best(scores: np.ndarray, count: int) -> list[int]:
    some = np.flatnonzero(scores > 0)
    return some[falling(scores[some])[:count]].tolist() if len(some) else []
