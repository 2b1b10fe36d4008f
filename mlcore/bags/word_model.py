"""The models on word vectors: CNN, PCNN, EMSA-PCNN and their kin."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from mlcore import arrays
from mlcore.bags.aggregation import AGGREGATIONS, Evidence
from mlcore.bags.batches import Batch
from mlcore.bags.designs import DESIGNS
from mlcore.bags.encoders import WordEncoder
from mlcore.bags.lessons import Labels
from mlcore.bags.network import BagNetwork, NeuralModel, joined
from mlcore.bags.sentences import MAX_DISTANCE, Sentences, pack
from mlcore.bags.settings import WordSettings
from mlcore.bags.tags import Tags
from mlcore.bags.vocabulary import UNKNOWN, Vocabulary
from mlcore.bags.word_vectors import starting_vectors
from mlcore.data import Row
from mlcore.models.descent import seeded
from mlcore.models.hardware import compute_dtype
from mlcore.models.loop import Learner, random_batches
from mlcore.models.optimiser import Optimiser
from mlcore.models.saved import WEIGHTS
from mlcore.progress import Progress
from mlcore.ragged import offsets_of, runs
from mlcore.tokens import Tokens, tokenise

_TOKENS_AT_ONCE = 16_384
_EPSILON = 1e-4  # at Adam's usual 1e-8, one sentence moves a rare word's vector by a full step


class WordModel(NeuralModel):
    settings: WordSettings
    vocabulary: Vocabulary

    def __init__(self, name: str, settings: WordSettings, relations: list[str]) -> None:
        super().__init__(name, settings, relations)
        self.design = DESIGNS[name]
        self.tags = Tags(settings.tagger) if self.design.entity_inputs else None

    def _build(self) -> None:
        settings, n_relations = self.settings, len(self.relations)
        dtype = compute_dtype(settings.precision, self.device)
        encoder = WordEncoder(
            self.design, settings, n_words=len(self.vocabulary), n_relations=n_relations, dtype=dtype
        )
        aggregation = AGGREGATIONS[self.design.aggregation](
            width=encoder.width,
            word_size=settings.word_size,
            n_relations=n_relations,
            dropout=settings.dropout,
        )
        self.network = BagNetwork(encoder, aggregation).to(self.device)

    def _tokens(self, rows: Sequence[Row]) -> Iterator[Tokens]:
        return tokenise(rows)

    def _packed(self, rows: Sequence[Row], progress: Progress) -> Sentences:
        chunks = self.tags.tagged(rows, progress) if self.tags else ((one, 0) for one in tokenise(rows))
        return pack(chunks, total=len(rows), max_length=self.settings.max_length, progress=progress)

    def _inputs(self, rows: Sequence[Row], progress: Progress) -> Sentences:
        return self._packed(rows, progress).numbered(self.vocabulary, progress)

    def _evidence(self, inputs: Sentences, chosen: np.ndarray, progress: Progress) -> Evidence:
        self.network.eval()
        parts = []
        for start, end in runs(offsets_of(inputs.lengths(chosen)), _TOKENS_AT_ONCE):
            progress.step("", start, len(chosen))
            parts.append(self.network.evidence(Batch.of(inputs, chosen[start:end], self.device)))
        return joined(parts)

    @contextmanager
    def _learning(self, rows: Sequence[Row], labels: Labels, progress: Progress) -> Iterator[Learner]:
        sentences, rng = self._packed(rows, progress), np.random.default_rng(self.settings.seed)
        self.vocabulary, vectors = starting_vectors(sentences, self.settings, rng, progress)
        self.settings = replace(self.settings, word_size=vectors.shape[1])
        sentences = sentences.numbered(self.vocabulary, progress)
        plain = self.design.aggregation == "plain"
        lessons = labels.lessons(bag="sentence" if plain else "pair", by_relation=True)
        with seeded(self.settings.seed):
            self._build()
            self.network.encoder.inputs.words.data.copy_(torch.from_numpy(vectors))
            self._describe(sentences, self.network.encoder.dtype, progress)
            named = sentences.words[(sentences.places[:, :2] == MAX_DISTANCE).any(axis=1)]
            progress.log(
                f"{len(self.vocabulary.words):,} words have a vector; {np.mean(named == UNKNOWN):.0%} of "
                f"those in mentions have none. {self.tags.source(rows) if self.tags else ''}".strip()
            )
            rates = [(self.network.parameters(), self.settings.learning_rate)]
            yield self._descent(
                sentences,
                labels,
                lessons,
                Optimiser(rates, warm_up=0.05, epsilon=_EPSILON),
                lambda rng: random_batches(len(lessons), self._batch_size(lessons), rng),
            )

    def _save(self, folder: Path) -> None:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        types = arrays.as_json(self.tags.types if self.tags else [])
        arrays.save(weights | {"vocabulary": self.vocabulary.words, "types": types}, folder / WEIGHTS)

    def _load(self, folder: Path) -> None:
        stored = arrays.load(folder / WEIGHTS)
        self.vocabulary, types = Vocabulary(stored.pop("vocabulary")), stored.pop("types")
        if self.tags:
            self.tags.types = arrays.from_json(types, list[str])
        self._build()
        self.network.load_state_dict({name: torch.from_numpy(array) for name, array in stored.items()})
