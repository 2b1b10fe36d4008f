"""What every pair model does around its classifier. It needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from mlcore.data import NA, Document, Label, Relation
from mlcore.errors import InputError
from mlcore.extraction import Extraction, FoundLabel
from mlcore.models import MODELS
from mlcore.models.checkpoint import Checkpoint
from mlcore.models.saved import Description
from mlcore.pairs.candidates import Pairs, Schema, entities, pairs_of, taught, usual_range
from mlcore.pairs.scoring import Outcomes
from mlcore.parses.parser import with_parses
from mlcore.progress import SILENT, Part, Progress
from mlcore.ragged import offsets_of, runs

if TYPE_CHECKING:
    from mlcore.flags.entailer import Entailer

# Calibrated probabilities give their best F1 at a threshold of half that F1.
_USUAL_THRESHOLD = 0.3
_THRESHOLD_WITH_ENTAILMENT = 0.4  # A tuned model is too sure of itself.
_FEWEST_DEV_RELATIONS = 100  # with fewer, the best threshold is mostly chance
_FEWEST_RELATED = 10  # so that a distance without any still teaches that
_MOST_DEV_DOCUMENTS = 500
_MENTIONS_AT_ONCE = 1000
_ENTAILER = "entailer"

# The F1 that the weights have on dev at this moment.
DevScore = Callable[[Progress], float]


class PairModel(ABC):
    entailer: "Entailer | None" = None

    def __init__(self, name: str, settings: Any, schema: Schema) -> None:
        self.name, self.settings, self.schema = name, settings, schema
        self.threshold: float = settings.threshold or self.usual_threshold

    @property
    def usual_threshold(self) -> float:
        return _THRESHOLD_WITH_ENTAILMENT if self.settings.entailment else _USUAL_THRESHOLD

    @abstractmethod
    def _fit(
        self,
        pairs: Pairs,
        targets: np.ndarray,
        dev_score: DevScore | None,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> None: ...

    @abstractmethod
    def _probabilities(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        """(n_pairs, n_relations + 1), with NA first."""

    @abstractmethod
    def _save(self, folder: Path) -> None: ...

    @abstractmethod
    def _load(self, folder: Path) -> None: ...

    @classmethod
    def train(
        cls,
        name: str,
        documents: Sequence[Document],
        dev: Sequence[Document],
        declared: Sequence[Relation],
        settings: Any,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> Self:
        """`dev` chooses the threshold, and draws the curve."""
        schema = Schema.of(documents, declared)
        if settings.sentence_range is None:
            settings = replace(settings, sentence_range=usual_range(documents))
        model = cls(name, settings, schema)
        documents, dev = (
            model.prepared(documents, progress),
            model.prepared(dev[:_MOST_DEV_DOCUMENTS], progress),
        )
        if _relations(dev) < _FEWEST_DEV_RELATIONS:
            dev = []
        pairs, targets = taught(pairs_of(documents, schema, settings.sentence_range), schema)
        _describe(pairs, targets, settings.sentence_range, progress)
        model.schema = replace(schema, shares=_shares(pairs, targets, settings.negatives))

        def dev_score(quiet: Progress) -> float:
            outcomes = model.outcomes(dev, quiet, by_entity=True)
            return outcomes.score(settings.threshold or outcomes.best_threshold(), settings.sentence_range).f1

        model._fit(pairs, targets, dev_score if dev else None, checkpoint, progress)
        if settings.entailment:
            from mlcore.pairs import entailment

            if found := entailment.tuned(schema, pairs, targets, settings, checkpoint, progress):
                model.entailer, model.schema = found[0], replace(model.schema, entailment_offset=found[1])
        if dev and not settings.threshold:
            model.threshold = model.outcomes(dev, progress, by_entity=True).best_threshold()
            progress.log(f"F1 on dev is highest at a threshold of {model.threshold:.2f}.")
        return model

    def drawn(self, pairs: Pairs, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Every related pair, and the schema's share of the unrelated ones at each distance."""
        chosen = [np.flatnonzero(~targets[:, 0])]
        for distance, share in enumerate(self.schema.shares):
            unrelated = np.flatnonzero(targets[:, 0] & (pairs.distance == distance))
            chosen.append(rng.permutation(unrelated)[: round(share * len(unrelated))])
        return np.sort(np.concatenate(chosen))

    def _corrected(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        """Training saw only a share of the unrelated pairs, which has raised the odds of a relation."""
        scores = self._probabilities(pairs, progress)
        share = np.take(self.schema.shares, pairs.distance, mode="clip")[:, None]
        gain = np.hstack([1 / share, share.repeat(scores.shape[1] - 1, axis=1)])
        scores = scores * gain / (scores * gain + 1 - scores) * pairs.allowed
        if self.entailer:
            from mlcore.pairs import entailment

            entailment.blend(self.entailer, self.schema, pairs, scores, self.settings.entailment, progress)
        return scores

    def prepared(self, documents: Sequence[Document], progress: Progress = SILENT) -> list[Document]:
        """With their parses, if the model reads any."""
        parser = getattr(self.settings, "parser", "")
        return with_parses(documents, parser, progress) if parser else list(documents)

    def score(
        self, documents: Sequence[Document], progress: Progress = SILENT, sentence_range: int | None = None
    ) -> tuple[Pairs, np.ndarray]:
        """The candidates, and a probability for each of them and each of `schema.names`."""
        reach = self.settings.sentence_range if sentence_range is None else sentence_range
        documents = self.prepared(documents, progress)
        pairs = pairs_of(documents, self.schema, reach)
        scores = np.zeros(pairs.allowed.shape, np.float32)
        sizes = np.array([len(one.mentions) for one in documents], np.int64)
        for first, last in runs(offsets_of(sizes), _MENTIONS_AT_ONCE):
            chosen = np.arange(*np.searchsorted(pairs.document, [first, last]))
            if len(chosen):
                part = Part(progress, "Predicting", int(chosen[0]), len(chosen), len(pairs))
                part.step("")
                scores[chosen] = self._corrected(pairs[chosen], part)
        return pairs, scores

    def outcomes(
        self,
        documents: Sequence[Document],
        progress: Progress = SILENT,
        sentence_range: int | None = None,
        *,
        by_entity: bool = False,
    ) -> Outcomes:
        symmetric = {relation.name for relation in self.schema.relations if relation.symmetric}
        pairs, scores = self.score(documents, progress, sentence_range)
        return Outcomes.of(pairs, scores, self.schema.names, symmetric, by_entity=by_entity)

    def probability(self, document: Document, label: Label) -> float | None:
        """None unless the model would consider it."""
        pairs = pairs_of(self.prepared([document]), self.schema, self.settings.sentence_range)
        own = pairs[(pairs.head == label.head) & (pairs.tail == label.tail)]
        if not len(own) or label.relation not in self.schema.names:
            return None
        return float(self._corrected(own, SILENT)[0, self.schema.names.index(label.relation)])

    def extract(self, documents: Sequence[Document], progress: Progress = SILENT) -> Iterator[Extraction]:
        """Relate each document's mentions, and judge its labels."""
        pairs, scores = self.score(documents, progress)
        edges = np.searchsorted(pairs.document, np.arange(len(documents) + 1))
        for number, document in enumerate(documents):
            own = np.arange(edges[number], edges[number + 1])
            yield self._extraction(document, pairs[own], scores[own])

    def _extraction(self, document: Document, pairs: Pairs, scores: np.ndarray) -> Extraction:
        """Two entities get each relation once, between the mentions where it is likeliest."""
        entity, found = entities(document), {}
        rows, columns = np.nonzero(scores[:, 1:] >= self.threshold)
        for at in np.argsort(scores[rows, columns + 1], kind="stable"):
            relation, ends = self.schema.relations[columns[at]], (pairs.head[rows[at]], pairs.tail[rows[at]])
            key = (frozenset if relation.symmetric else tuple)(entity[end] for end in ends)
            head, tail = (document.mentions[end].span for end in ends)
            found[key, relation.name] = FoundLabel(
                head, tail, relation.name, float(scores[rows[at], columns[at] + 1])
            )
        row_of = {pair[1:]: at for at, pair in enumerate(pairs)}
        column_of = {name: at for at, name in enumerate(self.schema.names)}
        return Extraction(
            labels=sorted(found.values(), key=msgspec.structs.astuple),
            mention_support=[None] * len(document.mentions),
            label_support=[
                float(scores[row_of[label.head, label.tail], column_of[label.relation]])
                if (label.head, label.tail) in row_of and label.relation in column_of
                else None
                for label in document.labels
            ],
            doubt=float(np.minimum(scores, 1 - scores)[:, 1:].sum()),
        )

    def save(self, folder: Path | str) -> None:
        Description(self.name, self.settings, self.schema, self.threshold).write(Path(folder))
        self._save(Path(folder))
        if self.entailer:
            self.entailer.save(Path(folder, _ENTAILER))

    @classmethod
    def load(cls, folder: Path, saved: Description) -> Self:
        settings: Any = msgspec.convert(saved.settings, MODELS[saved.model].settings)
        model = cls(saved.model, settings, msgspec.convert(saved.schema, Schema))
        model.threshold = settings.threshold or saved.threshold or model.threshold
        model._load(folder)
        if (folder / _ENTAILER).is_dir():
            from mlcore.flags.entailer import Entailer

            model.entailer = Entailer(str(folder / _ENTAILER))
        return model


def _shares(pairs: Pairs, targets: np.ndarray, negatives: int) -> tuple[float, ...]:
    related, unrelated = (np.bincount(pairs.distance, weights) for weights in (~targets[:, 0], targets[:, 0]))
    return tuple((negatives * related.clip(_FEWEST_RELATED) / unrelated.clip(1)).clip(max=1).tolist())


def _relations(documents: Sequence[Document]) -> int:
    return sum(label.relation != NA for one in documents for label in one.labels)


def _describe(pairs: Pairs, targets: np.ndarray, sentence_range: int, progress: Progress) -> None:
    unrelated = int(targets[:, 0].sum())
    if unrelated == len(pairs):
        raise InputError(
            f"No relation lies within the sentence range of {sentence_range}, between mentions of the types "
            "that it allows. Widen the range, or check the relations' types."
        )
    if len(np.unique(targets, axis=0)) == 1:
        raise InputError(
            "Every pair has the same relation, so there is nothing to tell it from. "
            "Mark documents complete, add NA labels, or widen the sentence range."
        )
    progress.log(
        f"Training on {len(pairs):,} pairs of {len(pairs.documents):,} documents, with a sentence range of "
        f"{sentence_range}. {len(pairs) - unrelated:,} are related, and {unrelated:,} are not."
    )
