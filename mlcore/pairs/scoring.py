"""Precision, recall and F1 by the distance between mentions. Relations out of range count as missed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mlcore.data import NA, Document
from mlcore.pairs.candidates import Pairs, entities, label_distances
from mlcore.spert.scoring import Item, Mistake, Score, mistakes

# A document's number, a relation, and its two ends.
Claim = tuple[int, str, Hashable, Hashable]
_LOWEST = 0.01


@dataclass(frozen=True, slots=True)
class Outcomes:
    """The gold claims, each with its distance, and the predicted ones, each with its best probability."""

    gold: dict[Claim, int]
    # By the distance of the pair that gives it. Only entities have claims at several.
    predicted: dict[Claim, dict[int, float]]
    items: dict[Claim, Item]  # each between its gold mentions, or else its likeliest

    @classmethod
    def of(
        cls,
        pairs: Pairs,
        scores: np.ndarray,
        names: Sequence[str],
        symmetric: Collection[str] = (),
        *,
        inverted: Collection[int] = (),
        by_entity: bool = False,
    ) -> "Outcomes":
        """In an incomplete document, only the pairs that have a label are judged.

        `names` are those of the columns of `scores`. The `inverted` columns hold from tail to head.
        """
        documents = pairs.documents
        ends: list[Sequence[Hashable]] = [
            entities(one) if by_entity else range(len(one.mentions)) for one in documents
        ]

        items: dict[Claim, Item] = {}

        def claim(number: int, name: str, head: int, tail: int) -> Claim:
            both = [ends[number][head], ends[number][tail]]
            first, second = sorted(both, key=repr) if name in symmetric else both
            one, other = (documents[number].mentions[at] for at in (head, tail))
            items.setdefault(
                (number, name, first, second), Item(name, (one.span, other.span), (one.type, other.type))
            )
            return number, name, first, second

        gold: dict[Claim, int] = {}
        judged = set()
        for number, document in enumerate(documents):
            for label, distance in zip(document.labels, label_distances(document), strict=True):
                judged.add((number, label.head, label.tail))
                if label.relation != NA:
                    key = claim(number, label.relation, label.head, label.tail)
                    gold[key] = min(distance, gold.get(key, distance))
        predicted: dict[Claim, dict[int, float]] = {}
        rows, columns = np.nonzero(scores[:, 1:] >= _LOWEST)
        order = np.argsort(-scores[rows, columns + 1], kind="stable")
        rows, columns = rows[order], columns[order] + 1
        for (number, head, tail), distance, column, score in zip(
            pairs[rows],
            pairs.distance[rows].tolist(),
            columns.tolist(),
            scores[rows, columns].tolist(),
            strict=True,
        ):
            head, tail = (tail, head) if column in inverted else (head, tail)
            if documents[number].complete or (number, head, tail) in judged:
                own = predicted.setdefault(claim(number, names[column], head, tail), {})
                own[distance] = max(score, own.get(distance, 0))
        return cls(gold, predicted, items)

    def accepted(self, threshold: float, sentence_range: int) -> dict[Claim, int]:
        """Each with the least distance at which it is predicted."""
        found = {
            claim: [apart for apart, score in own.items() if score >= threshold and apart <= sentence_range]
            for claim, own in self.predicted.items()
        }
        return {claim: min(apart) for claim, apart in found.items() if apart}

    def score(self, threshold: float, sentence_range: int) -> Score:
        accepted = self.accepted(threshold, sentence_range)
        return Score(len(accepted.keys() & self.gold.keys()), len(accepted), len(self.gold))

    def recall_in_range(self, threshold: float, sentence_range: int) -> float:
        near = {claim for claim, distance in self.gold.items() if distance <= sentence_range}
        return len(near & self.accepted(threshold, sentence_range).keys()) / max(1, len(near))

    def by_distance(self, threshold: float, sentence_range: int) -> list[dict[str, int]]:
        """A true positive counts at the distance of its gold relation."""
        accepted = self.accepted(threshold, sentence_range)
        counts = {
            "gold": Counter(self.gold.values()),
            "true_positives": Counter(apart for claim, apart in self.gold.items() if claim in accepted),
            "false_positives": Counter(apart for claim, apart in accepted.items() if claim not in self.gold),
        }
        return [
            {"distance": distance} | {name: count[distance] for name, count in counts.items()}
            for distance in sorted({*self.gold.values(), *accepted.values()})
        ]

    def by_relation(self, threshold: float, sentence_range: int) -> dict[str, Score]:
        accepted = self.accepted(threshold, sentence_range).keys()
        right, made, gold = (
            Counter(claim[1] for claim in some) for some in (accepted & self.gold.keys(), accepted, self.gold)
        )
        return {name: Score(right[name], made[name], gold[name]) for name in sorted(made | gold)}

    def mistakes(self, threshold: float, sentence_range: int) -> Iterator[Mistake]:
        accepted = self.accepted(threshold, sentence_range).keys()
        sides: dict[int, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
        for claim in accepted ^ self.gold.keys():
            sides[claim[0]][claim in accepted].append(self.items[claim])
        for number, (missed, spurious) in sorted(sides.items()):
            yield from mistakes(number, sorted(missed), sorted(spurious))

    def best_threshold(self) -> float:
        """Where F1 is highest, once its curve is smoothed: on a few documents, its very peak is chance."""
        best = np.array([max(own.values()) for own in self.predicted.values()])
        right = np.array([claim in self.gold for claim in self.predicted], bool)
        grid = np.arange(2, 99) / 100
        made, hits = (len(some) - np.searchsorted(np.sort(some), grid) for some in (best, best[right]))
        weights = np.exp(-0.5 * (np.subtract.outer(grid, grid) * len(self.gold) ** 0.5) ** 2)
        return float(grid[np.argmax(weights @ (hits / (made + len(self.gold))) / weights.sum(axis=1))])


def mostly_linked(documents: Sequence[Document]) -> bool:
    """Then relations hold between entities, whichever of their mentions carry them."""
    return fmean([bool(mention.entity) for one in documents for mention in one.mentions] or [0]) > 0.9
