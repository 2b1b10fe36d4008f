"""All that speaks for or against a label before any verdict, as named sources.

A source is one function of the clues and the answers. Its values are positive where a label looks right,
about 1 for a clear case, and 0 where it has nothing to say.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from mlcore.arrays import Arrays
from mlcore.flags import groups, student
from mlcore.flags.clues import Clues
from mlcore.flags.entailment import ALTERNATIVE, CLAIM, REVERSED, UNDECIDED, mean_answer

_CLEAR = 4.4  # log odds of a clear answer
_CHECK_WEIGHT = 1.6
_UNDECIDED = UNDECIDED / _CLEAR


class Case:
    """The clues and the answers, with what several sources derive from them."""

    def __init__(self, clues: Clues, odds: np.ndarray) -> None:
        self.clues, self.odds = clues, odds / _CLEAR
        self.answers = mean_answer(self.odds)
        self.read = ~np.isnan(self.answers[:, CLAIM])
        self.relation_mean, self.like_it = student.imitate(clues, self.answers[:, CLAIM])
        guess = np.where(self.read.any(), self.relation_mean + self.like_it, _UNDECIDED)
        self.stated = np.where(self.read, self.answers[:, CLAIM], guess)
        # For NA, what matters is whether any relation is stated.
        self.second_wins = clues.is_na & (self.answers[:, ALTERNATIVE] > self.stated)
        self.stated = np.where(self.second_wins, self.answers[:, ALTERNATIVE], self.stated)
        # By how much the claim reads better from tail to head.
        self.lead = np.nan_to_num(mean_answer(self.odds[..., REVERSED] - self.odds[..., CLAIM])).clip(min=0)
        self.reads_reversed = (self.lead > _UNDECIDED) & (self.answers[:, REVERSED] > _UNDECIDED)
        self.sign = np.where(clues.is_na, -1, 1)

    @cached_property
    def missed(self) -> np.ndarray:
        return np.where(self.second_wins, self.clues.alternative, self.clues.claimed)

    @cached_property
    def strongest(self) -> np.ndarray:
        """For each candidate, its label other than NA that is stated most clearly; -1 if it has none."""
        positive = np.flatnonzero(~self.clues.is_na)
        ranked = positive[np.argsort(self.stated[positive], kind="stable")]
        strongest = np.full((self.clues.candidate.max() | 1) + 1, -1)
        strongest[self.clues.candidate[ranked]] = ranked
        return strongest

    def among_others(self, group: np.ndarray) -> np.ndarray:
        unusual = self.sign * (self.stated - self.relation_mean)
        return groups.mean_of_others(unusual, group, self.read & self.clues.teaches)


def _entailment(case: Case) -> np.ndarray:
    return case.sign * (case.stated - _UNDECIDED) * case.read


def _similar_sentences(case: Case) -> np.ndarray:
    """Where the models have not read a sentence, it stands in for them."""
    return case.sign * np.where(case.read, 0.2 * case.like_it, case.stated - _UNDECIDED)


def _rival(case: Case) -> np.ndarray:
    """A sentence seldom states two relations of one pair."""
    rival = case.strongest[case.clues.candidate]
    return np.where(case.clues.is_na, 0, case.stated - case.stated[rival])


def _types(case: Case) -> np.ndarray:
    """NA is safe where the types allow no relation."""
    return np.where(case.clues.is_na, case.clues.claimed < 0, -1.0 * case.clues.misfit)


def _direction(case: Case) -> np.ndarray:
    clues = case.clues
    # The models often take a fact for its reverse, which then looks like a missed one.
    mirror = case.strongest[clues.candidate ^ 1]
    mirrored = (mirror >= 0) & (clues.relation[mirror] == case.missed) & (case.stated > 0)
    return np.where(clues.is_na, np.maximum(case.lead, 2 * mirrored), -case.lead * case.reads_reversed)


def _cross_check(case: Case) -> np.ndarray:
    """People's annotations are mostly right, so a label has some credit before the model speaks."""
    odds = logit(case.clues.checked.clip(0.002, 0.998))
    unread = 0 if case.read.any() else (NA_ODDS_UNREAD - NA_ODDS) / _CHECK_WEIGHT
    return np.nan_to_num(odds / 2 + np.where(case.clues.is_na, -unread, 1))


def _model(index: int) -> Callable[[Case], np.ndarray]:
    """One model's dissent from the others, so that verdicts can show which to trust."""

    def dissent(case: Case) -> np.ndarray:
        own = case.odds[:, index, CLAIM] if index < case.odds.shape[1] else np.nan
        return 2 * case.sign * np.nan_to_num(own - case.answers[:, CLAIM])

    return dissent


class Source(NamedTuple):
    measure: Callable[[Case], np.ndarray]
    # Its log odds for each unit before any verdict: on a relation's label, and on NA.
    weight: float = 0
    na_weight: float = 0


SOURCES = {
    "entailment": Source(_entailment, 2.5, 2.5),
    "similar": Source(_similar_sentences, 2.5, 2.5),
    "out_of_fold": Source(lambda case: case.clues.out_of_fold / 2, 0.4, 0.8),
    "distance": Source(lambda case: case.sign * (2 - case.clues.distance), 0.7, 0.7),
    "rival": Source(_rival, 0.75),
    "types": Source(_types, 4, 4),
    "direction": Source(_direction, 0.5, 2),
    "cross_check": Source(_cross_check, _CHECK_WEIGHT, _CHECK_WEIGHT),
    "bag": Source(lambda case: case.among_others(case.clues.bag)),
    "pattern": Source(lambda case: case.among_others(case.clues.pattern)),
    "pattern_size": Source(
        lambda case: np.log1p(groups.total(case.clues.teaches, case.clues.pattern)) / 2 - 0.5
    ),
    "labels": Source(lambda case: np.log(np.bincount(case.clues.candidate)[case.clues.candidate])),
    "relation": Source(lambda case: case.relation_mean),
    **{f"model_{index + 1}": Source(_model(index)) for index in range(3)},
}
# Most NA labels are right. Entailment shows that for most of them; without it, it has to be assumed.
NA_ODDS, NA_ODDS_UNREAD = 1.0, 3.0


@dataclass(frozen=True, eq=False)
class Evidence(Arrays):
    values: np.ndarray  # (labels, sources), in the order of SOURCES
    read: np.ndarray  # whether an entailment model has read the label
    better: np.ndarray  # the relation that the sentence seems to state instead; -1 for none
    reversed: np.ndarray  # whether that relation holds from tail to head


def weigh(clues: Clues, odds: np.ndarray) -> Evidence:
    case = Case(clues, odds)
    values = np.column_stack([source.measure(case) for source in SOURCES.values()]).astype(np.float32)

    def beats_the_label(answer: np.ndarray) -> np.ndarray:
        return (answer > _UNDECIDED) & (answer > case.stated + _UNDECIDED)

    rival = case.strongest[clues.candidate]
    by_words = ~case.read & (clues.others_odds[:, 0] > 0)
    reverse = ~clues.is_na & (clues.fits_reversed | case.reads_reversed)
    better = np.select(
        [
            clues.is_na,
            reverse,
            beats_the_label(case.stated[rival]),
            beats_the_label(case.answers[:, ALTERNATIVE]) | by_words,
        ],
        [
            np.where(case.read | by_words | (clues.alternative < 0), case.missed, -1),
            clues.relation,
            clues.relation[rival],
            clues.alternative,
        ],
        -1,
    )
    checked = clues.instead >= 0
    better, reverse = (
        np.where(checked, clues.instead, better),
        np.where(checked, clues.instead_reversed, reverse),
    )
    return Evidence(values, case.read, better.astype(np.int32), reverse)
