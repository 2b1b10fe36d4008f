"""A file repeats a candidate once for each of its labels. Models read it once."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from mlcore.data import Row
from mlcore.progress import Progress

_CHUNK = 20_000


@dataclass(frozen=True, slots=True)
class Candidates:
    """The distinct candidates and pairs of some rows, in order of first appearance."""

    rows: list[Row]  # the first row of each candidate
    pairs: list[tuple[str, str]]
    pair: np.ndarray  # for each candidate, its index in `pairs`
    of_row: np.ndarray  # for each given row, the index of its candidate


def distinct_candidates(rows: Sequence[Row], progress: Progress) -> Candidates:
    """Group rows by text, spans and pair, without looking at their relations."""
    seen: dict[Hashable, int] = {}
    pairs: dict[tuple[str, str], int] = {}
    firsts: list[Row] = []
    pair_of: list[int] = []
    of_row: list[int] = []
    for start in range(0, len(rows), _CHUNK):
        progress.step("Grouping sentences", start, len(rows))
        for row in rows[start : start + _CHUNK]:
            head, tail = row.head, row.tail
            pair = pairs.setdefault((head.entity, tail.entity), len(pairs))
            number = seen.setdefault((row.text, pair, head.start, head.end, tail.start, tail.end), len(seen))
            if number == len(firsts):
                firsts.append(row)
                pair_of.append(pair)
            of_row.append(number)
    return Candidates(firsts, list(pairs), np.array(pair_of, np.int64), np.array(of_row, np.int64))
