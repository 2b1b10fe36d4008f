"""One ranking of every (pair, relation) but NA, against known facts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
from msgspec import Struct

from mlcore import arrays
from mlcore.data import NA, Row
from mlcore.errors import InputError
from mlcore.prediction import DEFAULT_THRESHOLD, Prediction

Pair = tuple[str, str]
Fact = tuple[Pair, str]

_CURVE_POINTS = 200


class HeldOut(Struct, frozen=True):
    """`auc` is the trapezoid area under the precision-recall curve, `auc_2000` that of the first 2,000.

    `precision`, `recall` and `f1` are those at the `threshold`.
    """

    auc: float
    auc_2000: float
    max_f1: float
    precision_at: dict[int, float]
    threshold: float
    precision: float
    recall: float
    f1: float
    curve: list[tuple[float, float]]  # (recall, precision), by rising recall
    facts: int
    bags: int


def facts_of(rows: Iterable[Row]) -> set[Fact]:
    return {(row.pair, row.relation) for row in rows if row.relation != NA}


def held_out(prediction: Prediction, gold: Iterable[Row]) -> HeldOut:
    """Score a prediction. A fact whose pair or relation it lacks counts as missed."""
    return Scored.of(prediction, gold).figures()


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores beside the truth, as (n_pairs, n_relations). What a model gave no score has -inf."""

    pairs: list[Pair]
    relations: list[str]
    scores: np.ndarray
    true: np.ndarray
    threshold: float = DEFAULT_THRESHOLD

    @classmethod
    def of(cls, prediction: Prediction, gold: Iterable[Row]) -> "Scored":
        facts = facts_of(gold)
        if not facts:
            raise InputError("There is nothing to score against: no label here has a relation other than NA.")
        # Ties fall in the order of a hash of the ids, which knows neither labels nor file order.
        pairs = sorted({*prediction.pairs, *(pair for pair, _ in facts)}, key=_hashed)
        relations = sorted({*prediction.relations, *(name for _, name in facts)} - {NA})
        row_of, column_of = ({key: at for at, key in enumerate(keys)} for keys in (pairs, relations))
        scores = np.full((len(pairs), len(relations)), -np.inf, np.float32)
        known = [at for at, name in enumerate(prediction.relations) if name != NA]
        rows = np.array([row_of[pair] for pair in prediction.pairs], np.int64)
        scores[rows[:, None], [column_of[prediction.relations[at]] for at in known]] = prediction.scores[
            :, known
        ]
        true = np.zeros(scores.shape, bool)
        true[[row_of[pair] for pair, _ in facts], [column_of[name] for _, name in facts]] = True
        return cls(pairs, relations, scores, true, prediction.threshold)

    @cached_property
    def order(self) -> np.ndarray:
        """The cells from the highest score down to the last fact, numbered row by row."""
        flat = self.scores.ravel()
        lowest = self.scores[self.true & np.isfinite(self.scores)].min(initial=np.inf)
        above = np.flatnonzero(flat >= lowest)
        return above[np.argsort(-flat[above], kind="stable")]

    @cached_property
    def ranks(self) -> np.ndarray:
        """The places of the facts in the ranking, counted from 1."""
        return np.flatnonzero(self.true.ravel()[self.order]) + 1

    @property
    def facts(self) -> int:
        return int(self.true.sum())

    @property
    def decided(self) -> np.ndarray:
        return self.scores >= self.threshold

    @property
    def auc(self) -> float:
        return float(self._heights().sum() / self.facts)

    @property
    def best_threshold(self) -> float:
        """That of the highest F1, half way to the next lower score."""
        if not len(self.ranks):
            return DEFAULT_THRESHOLD
        cuts = self.points()[:, 0]
        taken = np.searchsorted(-self.scores.ravel()[self.order], -cuts, side="right")
        right = np.searchsorted(-cuts, -cuts, side="right")
        cut = cuts[np.argmax(right / (taken + self.facts))]
        return float(cut + self.scores[self.scores < cut].max(initial=0)) / 2

    def points(self) -> np.ndarray:
        """For each fact in the ranking: its score, and the recall and the precision down to it."""
        found = np.arange(1, len(self.ranks) + 1)
        scores = self.scores.ravel()[self.order[self.ranks - 1]]
        return np.column_stack([scores, found / self.facts, found / self.ranks])

    def precision_at(self) -> dict[int, float]:
        length = np.isfinite(self.scores).sum()
        return {n: float((self.ranks <= n).sum() / n) for n in (100, 200, 300) if n <= length}

    def figures(self) -> HeldOut:
        ranks, facts = self.ranks, self.facts
        shown = np.linspace(0, len(ranks) - 1, min(len(ranks), _CURVE_POINTS)).round().astype(int)
        right, decided = int((self.decided & self.true).sum()), int(self.decided.sum())
        return HeldOut(
            auc=self.auc,
            auc_2000=float(self._heights()[ranks <= 2000].sum() / facts),
            max_f1=float(np.max(2 * np.arange(1, len(ranks) + 1) / (ranks + facts), initial=0)),
            precision_at=self.precision_at(),
            threshold=self.threshold,
            precision=right / max(decided, 1),
            recall=right / facts,
            f1=2 * right / (decided + facts),
            curve=[(recall, precision) for _, recall, precision in self.points()[shown].tolist()],
            facts=facts,
            bags=len(self.pairs),
        )

    def _heights(self) -> np.ndarray:
        """Recall rises only at a fact, so those steps hold all the area. The curve starts at precision 1."""
        ranks, found = self.ranks, np.arange(1, len(self.ranks) + 1)
        return (np.where(ranks > 1, (found - 1) / np.maximum(ranks - 1, 1), 1.0) + found / ranks) / 2

    def save(self, path: Path) -> None:
        names = arrays.as_json([self.pairs, self.relations, self.threshold])
        arrays.save({"names": names, "scores": self.scores, "true": self.true}, path)

    @classmethod
    def load(cls, path: Path) -> "Scored":
        stored = arrays.load(path)
        pairs, relations, threshold = arrays.from_json(stored["names"], tuple[list[Pair], list[str], float])
        return cls(pairs, relations, stored["scores"], stored["true"], threshold)


def _hashed(pair: Pair) -> tuple[int, Pair]:
    return crc32("\0".join(pair).encode(errors="replace")), pair
