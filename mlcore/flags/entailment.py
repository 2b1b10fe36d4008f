"""Asking the entailment models about many labels: the cheapest and most useful questions first."""

import time
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mlcore.data import Relation, Row
from mlcore.errors import InputError
from mlcore.flags import groups
from mlcore.flags.answers import AnswerCache, keys_of
from mlcore.flags.clues import Clues
from mlcore.flags.questions import Question, question
from mlcore.progress import SILENT, Progress

if TYPE_CHECKING:
    from mlcore.flags.entailer import Entailer

# What is asked of each label: its claim, the likeliest other one, and its claim from tail to head.
CLAIM, ALTERNATIVE, REVERSED = range(3)
# Large chunks fill their batches better, but progress and time limits see only whole ones.
_FIRST_CHUNK, _CHUNK, _CHUNK_SECONDS = 100, 20_000, 10
_UNLIKELY = -3  # log odds under which an alternative is not worth a question
# The models say yes too readily: half-way between right and wrong labels lies at these log odds.
UNDECIDED = 1.76
# A later model reads the least clear claims only: this share of them, but at least this many.
_SECOND_SHARE, _SECOND_OPINIONS = 0.6, 5_000


def mean_answer(odds: np.ndarray) -> np.ndarray:
    """Over the models that have answered; NaN where none has."""
    answered = (~np.isnan(odds)).sum(axis=1)
    return np.where(answered > 0, np.nansum(odds, axis=1) / np.maximum(answered, 1), np.nan)


@lru_cache(maxsize=1)
def load_model(name: str) -> "Entailer":
    from mlcore.flags.entailer import Entailer

    return Entailer(name)


class Inquiry:
    """`odds` is (labels, models, 3): log odds of entailment, and NaN where nothing was asked yet."""

    def __init__(
        self,
        rows: Sequence[Row],
        relations: Sequence[Relation],
        clues: Clues,
        models: Sequence[str],
        cache: Path,
    ) -> None:
        self.rows, self.relations, self.clues, self.models = rows, relations, clues, models
        self.caches = [AnswerCache(cache, model) for model in models]
        self.odds = np.full((len(rows), len(models), 3), np.nan, np.float32)
        self.failures: dict[str, str] = {}
        self._asked_about = [clues.claimed, clues.alternative, clues.claimed]
        self._keys = np.zeros((len(rows), 3), np.uint64)
        # Every relation gets its first answers early, and beyond those the sample is random.
        shuffled = np.random.default_rng(0).permutation(len(rows))
        turn, size = (
            groups.rank_within(clues.relation[shuffled]),
            np.bincount(clues.relation)[clues.relation[shuffled]],
        )
        self._order = shuffled[np.argsort(turn / np.sqrt(size), kind="stable")]

    def recall(self, progress: Progress = SILENT) -> int:
        """Take what earlier inquiries found out. Return how many questions are open at least."""
        return sum(len(self._recall(model, slot, progress)) for model, slot in self._plan())

    def ask(self, progress: Progress = SILENT) -> Iterator[None]:
        """Fill `odds`, and yield whenever it has grown. A model that cannot be loaded is passed over."""
        for model, slot in self._plan():
            name = self.models[model]
            if name in self.failures or not len(wanted := self._recall(model, slot, progress)):
                continue
            progress.step(f"Loading {name}")
            try:
                entailer = load_model(name)
            except InputError as error:
                self.failures[name] = str(error)
                continue
            stage = ("Reading the sentences", "Trying other relations", "Trying the reverse")[slot]
            stage += f" with model {model + 1} of {len(self.models)}"
            done, size = 0, _FIRST_CHUNK
            while done < len(wanted):
                labels, started = wanted[done : done + size], time.monotonic()
                keys, first, same = np.unique(
                    self._keys[labels, slot], return_index=True, return_inverse=True
                )
                odds = entailer.ask(
                    list(self._questions(labels[first], slot)),
                    partial(progress.step, stage, done, len(wanted)),
                )
                self.caches[model].add(keys, odds)
                self.odds[labels, model, slot] = odds[same]
                done += size
                size = int(
                    np.clip(size * _CHUNK_SECONDS / (time.monotonic() - started), _FIRST_CHUNK, _CHUNK)
                )
                yield

    def _plan(self) -> list[tuple[int, int]]:
        """The last model is the slowest, so the others answer everything before it starts."""
        count = len(self.models)
        stages = [range(count - 1), range(max(count - 1, 0), count)]
        return [
            (model, slot) for stage in stages for slot in (CLAIM, ALTERNATIVE, REVERSED) for model in stage
        ]

    def _recall(self, model: int, slot: int, progress: Progress) -> np.ndarray:
        """Look up the answers that are wanted, and return the labels that lack theirs."""
        labels = self._order[self._wanted(model, slot)[self._order]]
        if slot == CLAIM and model:
            clarity = np.abs(mean_answer(self.odds[labels, :model, CLAIM]) - UNDECIDED)
            count = np.isnan(clarity).sum() + max(_SECOND_OPINIONS, int(_SECOND_SHARE * len(labels)))
            labels = labels[np.argsort(np.nan_to_num(clarity, nan=-1), kind="stable")[:count]]
        unknown = labels[self._keys[labels, slot] == 0]
        for start in range(0, len(unknown), _CHUNK):
            progress.step("Looking for earlier answers", start, len(unknown))
            chunk = unknown[start : start + _CHUNK]
            self._keys[chunk, slot] = keys_of(self._questions(chunk, slot))
        self.odds[labels, model, slot] = self.caches[model].find(self._keys[labels, slot])
        return labels[np.isnan(self.odds[labels, model, slot])]

    def _wanted(self, model: int, slot: int) -> np.ndarray:
        clues, possible = self.clues, self._asked_about[slot] >= 0
        if slot == CLAIM:
            return possible
        # A later model only checks what the earlier ones believed.
        possible &= ~(self.odds[:, :model, slot] < 0).any(axis=1)
        claim = np.fmin.reduce(self.odds[:, : model + 1, CLAIM], axis=1)
        if slot == ALTERNATIVE:
            odds = np.where(clues.is_na, clues.others_odds[:, 1], clues.others_odds[:, 0])
            return possible & (claim < 0) & ((odds > _UNLIKELY) | (len(self.relations) <= 4))
        lead = self.odds[:, :model, REVERSED] - self.odds[:, :model, CLAIM]
        possible &= ~(lead < UNDECIDED).any(axis=1) & ~np.isnan(self.odds[:, model, CLAIM])
        one_way = ~np.array([relation.symmetric for relation in self.relations])[clues.claimed]
        # The models are poor at direction, so they are asked only where the words speak against the label.
        return possible & one_way & np.where(clues.is_na, claim > 0, (claim < 0) & (clues.out_of_fold < 0))

    def _questions(self, labels: np.ndarray, slot: int) -> Iterator[Question]:
        for label, relation in zip(labels.tolist(), self._asked_about[slot][labels].tolist(), strict=True):
            yield question(self.rows[label], self.relations[relation].wording, reverse=slot == REVERSED)
