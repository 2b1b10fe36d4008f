"""The evidence that needs no language model and no verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit

from mlcore.arrays import Arrays
from mlcore.data import NA, Relation, Row
from mlcore.flags import groups
from mlcore.flags.out_of_fold import OTHERS, out_of_fold
from mlcore.flags.patterns import WORD, between, pattern
from mlcore.progress import SILENT, Progress

COLUMNS = 2**20
_CHUNK = 50_000


@dataclass(frozen=True, eq=False)
class Clues(Arrays):
    """One entry for each label. Relations are indices into the list that `gather` was given."""

    relation: np.ndarray
    is_na: np.ndarray
    teaches: np.ndarray  # False for test labels, which must not sway the others
    annotated: np.ndarray  # it came in a complete document: 1 within a sentence, and 2 across sentences
    candidate: np.ndarray  # the lowest bit is the direction
    bag: np.ndarray  # groups, each within one relation: the entity pair,
    head: np.ndarray  # the head,
    tail: np.ndarray  # the tail,
    pattern: np.ndarray  # and the wording between the mentions
    distance: np.ndarray  # log(1 + words between the mentions)
    out_of_fold: np.ndarray  # log odds of the label's relation; 0 if unknown
    others: np.ndarray  # (labels, 2): the likeliest other relations that its types allow; -1 for none
    others_odds: np.ndarray
    misfit: np.ndarray  # the relation does not allow the mentions' types
    fits_reversed: np.ndarray  # but it would from tail to head
    checked: np.ndarray  # its probability by a span model that has not seen it; NaN if none has read it
    instead: np.ndarray  # the relation that this model reads there instead; -1 for none
    instead_reversed: np.ndarray
    # The words around the mentions, hashed with the relation, as the parts of a sparse matrix.
    word_weights: np.ndarray
    word_columns: np.ndarray
    word_starts: np.ndarray

    @property
    def words(self) -> sparse.csr_array:
        return sparse.csr_array(
            (self.word_weights, self.word_columns, self.word_starts), (len(self.relation), COLUMNS)
        )

    @property
    def claimed(self) -> np.ndarray:
        """The relation that the sentence is asked about: the label's own, or for NA the likeliest."""
        return np.where(self.is_na, self.others[:, 0], self.relation)

    @property
    def alternative(self) -> np.ndarray:
        return np.where(self.is_na, self.others[:, 1], self.others[:, 0])


def gather(
    rows: Sequence[Row],
    relations: Sequence[Relation],
    teaches: np.ndarray,
    progress: Progress = SILENT,
    check: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None,
    annotated: np.ndarray | None = None,
) -> Clues:
    """`check` holds `checked`, `instead` and `instead_reversed`."""
    checked, instead, instead_reversed = check or (np.full(len(rows), none) for none in (np.nan, -1, False))
    index = {relation.name: at for at, relation in enumerate(relations)}
    relation = np.array([index[row.relation] for row in rows], np.int32)
    teaches = teaches if teaches.any() else ~teaches
    judged = out_of_fold(
        [row for row, chosen in zip(rows, teaches, strict=True) if chosen], rows, progress=progress
    )

    patterns: list[str] = []
    distances: list[int] = []
    for start in range(0, len(rows), _CHUNK):
        progress.step("Finding patterns", start, len(rows))
        patterns += map(pattern, rows[start : start + _CHUNK])
        distances += (len(WORD.findall(between(row))) for row in rows[start : start + _CHUNK])
    heads, tails = (
        groups.number(row.head.entity for row in rows),
        groups.number(row.tail.entity for row in rows),
    )
    spans = [((row.head.start, row.head.end), (row.tail.start, row.tail.end)) for row in rows]
    unordered = groups.number((row.text, *sorted(pair)) for row, pair in zip(rows, spans, strict=True))

    types = groups.number((row.head.type, row.tail.type) for row in rows)
    examples = [rows[at] for at in np.unique(types, return_index=True)[1]]
    allowed = np.array([[r.allows(row.head.type, row.tail.type) for r in relations] for row in examples])
    backwards = np.array([[r.allows(row.tail.type, row.head.type) for r in relations] for row in examples])
    is_na = np.array([r.name == NA for r in relations])
    others = np.array([*(index[name] for name in judged.relations), -1])[judged.others]
    others, others_odds = _allowed_others(others, judged.others_odds, relation, allowed & ~is_na, types)

    words = judged.features
    shift = np.repeat(relation * 7_919, np.diff(words.indptr))
    return Clues(
        relation=relation,
        is_na=is_na[relation],
        teaches=teaches,
        annotated=np.zeros(len(rows), np.int8) if annotated is None else annotated,
        candidate=2 * unordered + np.array([head > tail for head, tail in spans]),
        bag=groups.cross(groups.cross(heads, tails), relation),
        head=groups.cross(heads, relation),
        tail=groups.cross(tails, relation),
        pattern=groups.cross(groups.number(patterns), relation),
        distance=np.log1p(np.array(distances, np.float32)),
        out_of_fold=np.nan_to_num(logit(judged.probability.clip(0.01, 0.99))),
        others=others.astype(np.int32),
        others_odds=others_odds,
        misfit=~allowed[types, relation],
        fits_reversed=~allowed[types, relation] & backwards[types, relation],
        checked=checked.astype(np.float32),
        instead=instead.astype(np.int32),
        instead_reversed=instead_reversed,
        word_weights=words.data.astype(np.float32),
        word_columns=((words.indices * 4 + shift) % COLUMNS).astype(np.int32),
        word_starts=words.indptr.astype(np.int32),
    )


def _allowed_others(
    others: np.ndarray, odds: np.ndarray, own: np.ndarray, allowed: np.ndarray, types: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the classifier names too few, the first relations that the types allow fill in."""
    spare = np.argsort(~allowed, axis=1, kind="stable")[:, : OTHERS + 1][types]
    offered = np.hstack([others, spare])
    odds = np.hstack([odds, np.full(spare.shape, -np.inf, np.float32)])
    usable = (offered >= 0) & (offered != own[:, None]) & allowed[types[:, None], offered]
    usable[:, OTHERS:] &= (spare[:, :, None] != others[:, None, :]).all(axis=2)
    first = np.argsort(~usable, axis=1, kind="stable")[:, :OTHERS]
    chosen, odds, usable = (np.take_along_axis(array, first, axis=1) for array in (offered, odds, usable))
    return np.where(usable, chosen, -1), odds.clip(min=-6)
