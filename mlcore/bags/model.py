"""What every bag model does with the evidence of its sentences. It needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from mlcore.bags import intake
from mlcore.bags.blanks import blanked, nameless
from mlcore.bags.groups import Bags
from mlcore.bags.lessons import Labels
from mlcore.candidates import Candidates, distinct_candidates
from mlcore.data import Relation, Row
from mlcore.metrics import Scored, facts_of
from mlcore.models import MODELS
from mlcore.models.checkpoint import Checkpoint
from mlcore.models.loop import Learner, Validation, fit
from mlcore.models.saved import Description
from mlcore.prediction import DEFAULT_THRESHOLD, Examination, HeatMap, Prediction
from mlcore.progress import SILENT, Part, Progress
from mlcore.ragged import firsts_of, owners, runs
from mlcore.tokens import word_spans

DRAWS = 5
_SENTENCES_AT_ONCE = 4096
_WORDS_LEFT_OUT = 100


@dataclass(frozen=True, slots=True)
class Prepared:
    """Rows that are read and grouped by pair. Nothing here comes from their relations."""

    candidates: Candidates
    inputs: Any
    bags: Bags


class BagModel(ABC):
    """Prediction has two steps, so that a bag of any size can be read in parts: evidence for each
    sentence, which can be indexed like an array, and then scores from all the evidence of a bag.
    """

    def __init__(self, name: str, settings: Any, relations: list[str]) -> None:
        self.name, self.settings, self.relations = name, settings, relations
        self.threshold: float | None = None

    @abstractmethod
    def _inputs(self, rows: Sequence[Row], progress: Progress) -> Any: ...

    @abstractmethod
    def _evidence(self, inputs: Any, chosen: np.ndarray, progress: Progress) -> Any: ...

    @abstractmethod
    def _scores(self, evidence: Any, bag: np.ndarray) -> np.ndarray:
        """(n_bags, n_relations). `bag` rises from 0 without a gap."""

    @abstractmethod
    def _learning(
        self, rows: Sequence[Row], labels: Labels, progress: Progress
    ) -> AbstractContextManager[Learner]:
        """A context that builds the model for these candidates, and gives its `Learner`."""

    @abstractmethod
    def _save(self, folder: Path) -> None: ...

    @abstractmethod
    def _load(self, folder: Path) -> None: ...

    @classmethod
    def train(
        cls,
        name: str,
        rows: Sequence[Row],
        dev: Sequence[Row],
        declared: Sequence[Relation],
        settings: Any,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> Self:
        model = cls(name, settings, intake.relations_of(rows))
        rows, dev = intake.with_dev(rows, dev, progress)
        model.learn(intake.filtered(rows, settings, progress)[0], dev, checkpoint, progress)
        return model

    def learn(
        self, rows: Sequence[Row], dev: Sequence[Row], checkpoint: Checkpoint, progress: Progress
    ) -> None:
        settings = self.settings
        candidates = distinct_candidates(rows, progress)
        labels = Labels.of(rows, candidates, self.relations)
        progress.log(intake.account(candidates, labels))
        with self._learning(self._as_read(candidates.rows), labels, progress) as learner:
            prepared = self._prepare(dev, progress)

            def on_dev(quiet: Progress) -> Scored:
                return Scored.of(self._predict(prepared, quiet), dev)

            facts = len(facts_of(dev))
            fit(
                learner,
                epochs=settings.epochs_for(len(candidates.rows)),
                seed=settings.seed,
                validation=Validation(lambda quiet: on_dev(quiet).auc, 1 / facts, settings.patience)
                if facts
                else None,
                checkpoint=checkpoint,
                progress=progress,
            )
        if facts:
            self.threshold = on_dev(progress).best_threshold
            progress.log(f"F1 on dev is highest at a threshold of {self.threshold:.3f}.")

    def predict(self, rows: Sequence[Row], progress: Progress = SILENT) -> Prediction:
        """Score each pair of `rows` for every relation, from its distinct candidates."""
        return self._predict(self._prepare(rows, progress), progress)

    def examine(self, rows: Sequence[Row], progress: Progress = SILENT) -> Examination:
        """Predict from whole bags, from each sentence and from random pairs of sentences, in one reading."""
        prepared, rng = self._prepare(rows, progress), np.random.default_rng(0)
        alone = np.empty((len(prepared.candidates.rows), len(self.relations)), np.float32)
        whole, twos = [], [np.empty((0, DRAWS, len(self.relations)), np.float32)]
        for members, evidence, bag in self._read(prepared, "Predicting", progress):
            whole.append(self._scores(evidence, bag))
            alone[members] = self._scores(evidence, np.arange(len(bag)))
            if len(larger := np.flatnonzero(np.bincount(bag) > 1)):
                drawn, two = Bags.group(np.arange(len(bag)), bag).draw(np.repeat(larger, DRAWS), 2, rng)
                twos.append(self._scores(evidence[drawn], two).reshape(len(larger), DRAWS, -1))
        return Examination(
            self._prediction(prepared, whole), prepared.candidates, alone, np.concatenate(twos)
        )

    def attention(self, rows: Sequence[Row], progress: Progress = SILENT) -> np.ndarray:
        """Each row's weight among the distinct candidates of its pair, for the row's own relation.

        The weights of a bag add up to 1, so they order its sentences but do not say whether a label is
        right. A relation that the model does not know gives NaN.
        """
        candidates = distinct_candidates(rows, progress)
        weights = np.ones((len(candidates.rows), len(self.relations) + 1), np.float32)
        weights[:, -1] = np.nan
        shared = np.flatnonzero(np.bincount(candidates.pair)[candidates.pair] > 1)
        prepared = self._prepare([candidates.rows[at] for at in shared], progress)
        for members, evidence, bag in self._read(prepared, "Weighing sentences", progress):
            weights[shared[members], :-1] = self._weights(evidence, bag)
        columns = {relation: column for column, relation in enumerate(self.relations)}
        return weights[candidates.of_row, [columns.get(row.relation, -1) for row in rows]]

    def heat_maps(self, row: Row) -> list[HeatMap]:
        """What the model relies on in a sentence, for the row's relation."""
        if row.relation not in self.relations:
            return []
        words = word_spans(row.text, row.tokens, (row.head.span, row.tail.span))
        away = np.minimum(abs(words[:, 0] - row.head.start), abs(words[:, 0] - row.tail.start))
        spans = [(a, b) for a, b in words[np.sort(away.argsort()[:_WORDS_LEFT_OUT])].tolist()]
        variants = self._as_read([row, *(blanked(row, [span]) for span in spans)])
        each = np.arange(len(variants))
        evidence = self._evidence(self._inputs(variants, SILENT), each, SILENT)
        scores = self._scores(evidence, each)[:, self.relations.index(row.relation)].clip(1e-6, 1 - 1e-6)
        odds = np.log(scores / (1 - scores))
        return [HeatMap("Leaving a word out", spans, (odds[0] - odds[1:]).tolist())]

    def save(self, folder: Path | str) -> None:
        Description(self.name, self.settings, self.relations, self.threshold).write(Path(folder))
        self._save(Path(folder))

    @classmethod
    def load(cls, folder: Path, saved: Description) -> Self:
        settings = msgspec.convert(saved.settings, MODELS[saved.model].settings)
        model = cls(saved.model, settings, msgspec.convert(saved.schema, list[str]))
        model.threshold = saved.threshold
        model._load(folder)
        return model

    def _weights(self, evidence: Any, bag: np.ndarray) -> np.ndarray:
        """Without attention, a sentence's share of what its bag's sentences score alone."""
        alone = self._scores(evidence, np.arange(len(bag))).astype(np.float64) + 1e-30
        return alone / np.add.reduceat(alone, firsts_of(bag))[bag]

    def _as_read(self, rows: list[Row]) -> list[Row]:
        return list(map(nameless, rows)) if self.settings.hide_names else rows

    def _prepare(self, rows: Sequence[Row], progress: Progress) -> Prepared:
        candidates = distinct_candidates(rows, progress)
        inputs = self._inputs(self._as_read(candidates.rows), progress)
        return Prepared(candidates, inputs, Bags.group(np.arange(len(candidates.rows)), candidates.pair))

    def _predict(self, prepared: Prepared, progress: Progress) -> Prediction:
        read = self._read(prepared, "Predicting", progress)
        return self._prediction(prepared, [self._scores(evidence, bag) for _, evidence, bag in read])

    def _prediction(self, prepared: Prepared, parts: list[np.ndarray]) -> Prediction:
        scores = np.concatenate([np.empty((0, len(self.relations))), *parts], dtype=np.float32)
        threshold = DEFAULT_THRESHOLD if self.threshold is None else self.threshold
        return Prediction(prepared.candidates.pairs, self.relations, scores, threshold)

    def _read(
        self, prepared: Prepared, stage: str, progress: Progress
    ) -> Iterator[tuple[np.ndarray, Any, np.ndarray]]:
        """For one run of whole bags after another: their sentences, their evidence, and the bag of each."""
        bags = prepared.bags
        for first, last in runs(bags.offsets, _SENTENCES_AT_ONCE):
            members = bags.members[bags.offsets[first] : bags.offsets[last]]
            part = Part(progress, stage, int(bags.offsets[first]), len(members), len(bags.members))
            part.step(stage)
            bag = owners(np.diff(bags.offsets[first : last + 1]))
            yield members, self._evidence(prepared.inputs, members, part), bag
