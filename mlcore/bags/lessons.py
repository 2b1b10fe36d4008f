"""What labelled rows teach: bags, and single sentences that people have judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from mlcore.bags.groups import Bags
from mlcore.candidates import Candidates
from mlcore.data import Row


@dataclass(frozen=True, slots=True)
class Lessons:
    """Bags to train on. One that is `direct` holds a judged sentence, and speaks of its `label` alone."""

    bags: Bags
    label: np.ndarray
    holds: np.ndarray  # False where the label was rejected
    direct: np.ndarray

    def __len__(self) -> int:
        return len(self.bags)


@dataclass(frozen=True, slots=True)
class Labels:
    """Boolean matrices of (n_candidates, n_relations)."""

    pair: np.ndarray
    given: sparse.csr_array
    confirmed: sparse.csr_array
    rejected: sparse.csr_array

    @classmethod
    def of(cls, rows: Sequence[Row], candidates: Candidates, relations: list[str]) -> "Labels":
        column = {relation: number for number, relation in enumerate(relations)}

        def matrix(places: np.ndarray | list[int], names: list[str]) -> sparse.csr_array:
            cells = candidates.of_row[places], np.array([column[name] for name in names], np.int64)
            return sparse.csr_array((np.ones(len(names), bool), cells), (len(candidates.rows), len(column)))

        confirmed = [at for at, row in enumerate(rows) if row.confirmed]
        rejected = [(at, name) for at, row in enumerate(rows) for name in row.rejected if name in column]
        given = matrix(np.arange(len(rows)), [row.relation for row in rows])
        return cls(
            candidates.pair,
            given,
            matrix(confirmed, [rows[at].relation for at in confirmed]),
            matrix([at for at, _ in rejected], [name for _, name in rejected]) > given,
        )

    def lessons(self, *, bag: Literal["pair", "sentence"], by_relation: bool) -> Lessons:
        """`by_relation` gives a pair or a sentence one bag for each of its relations, as a softmax needs."""
        n = self.given.shape[1]
        if by_relation:
            sentence, relation = (part.astype(np.int64) for part in self.given.nonzero())
        else:
            sentence, relation = np.arange(len(self.pair)), np.zeros_like(self.pair)
        owner = self.pair[sentence] if bag == "pair" else sentence
        keys, number = np.unique(owner * n + relation, return_inverse=True)

        # In a bag, a confirmed sentence may get no weight. One that is alone there needs no more.
        crowded = np.zeros(len(self.pair), bool)
        crowded[sentence[np.bincount(number)[number] > 1]] = True
        right = np.transpose(self.confirmed.nonzero())
        right = right[crowded[right[:, 0]]]
        judged = np.concatenate([right, np.transpose(self.rejected.nonzero())])
        every = np.arange(len(keys) + len(judged))
        return Lessons(
            Bags.group(
                np.concatenate([sentence, judged[:, 0]]), np.concatenate([number, every[len(keys) :]])
            ),
            np.concatenate([keys % n, judged[:, 1]]),
            holds=every < len(keys) + len(right),
            direct=every >= len(keys),
        )
