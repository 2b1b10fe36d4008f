"""A pretrained encoder that reads each sentence with markers around its two mentions."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mlcore.bags.aggregation import Encoded, Evidence
from mlcore.bags.batches import Batch
from mlcore.bags.inputs import mention_means
from mlcore.bags.lessons import Labels
from mlcore.bags.markers import subwords
from mlcore.bags.multi_label import MultiLabelAttention, MultiLabelMaximum
from mlcore.bags.network import BagNetwork, NeuralModel, joined
from mlcore.bags.sentences import Sentences, pack
from mlcore.bags.settings import TransformerSettings
from mlcore.bags.word_attention import from_mentions
from mlcore.data import Row
from mlcore.models.descent import seeded
from mlcore.models.hardware import compute_dtype, has_int8, on_every_core
from mlcore.models.int8 import quantise
from mlcore.models.loop import Learner, batches_by_length
from mlcore.models.optimiser import Optimiser
from mlcore.models.pretrained_encoder import SUBWORDS_AT_ONCE, PretrainedEncoder, expect, rows_of
from mlcore.models.saved import WEIGHTS
from mlcore.options import encoder_for
from mlcore.progress import Progress
from mlcore.ragged import offsets_of, ranges, runs
from mlcore.tokens import Tokens

_PRETRAINED = "encoder.pretrained."


class MarkerEncoder(nn.Module):
    """A sentence's vector comes from the mean over each mention and its markers."""

    def __init__(self, pretrained: PretrainedEncoder) -> None:
        super().__init__()
        self.pretrained, self.width = pretrained, pretrained.size
        self.pair = nn.Sequential(nn.Linear(2 * self.width, self.width), nn.GELU())

    def forward(self, batch: Batch, labels: Tensor | None = None) -> Encoded:
        texts = self._texts(batch)
        lengths = np.array(list(map(len, texts)))
        # The sentences of bags differ in length, so those that are alike go through the encoder together.
        order, parts = np.argsort(lengths, kind="stable"), []
        at_once = SUBWORDS_AT_ONCE[batch.word.device.type]
        alike = lengths.max() * len(lengths) < 1.3 * lengths.sum()
        for first, last in [(0, len(order))] if alike else runs(offsets_of(lengths[order]), at_once):
            states = self.pretrained([texts[at] for at in order[first:last]])
            starts = np.arange(last - first) * states.shape[1] + len(self.pretrained.prefix)
            parts.append(rows_of(states.flatten(0, 1), ranges(starts, lengths[order[first:last]])))
        back = ranges(offsets_of(lengths[order])[np.argsort(order)], lengths)
        return Encoded(self.pair(torch.cat(mention_means(rows_of(torch.cat(parts), back).float(), batch), 1)))

    def views(self, batch: Batch) -> Iterator[Encoded]:
        yield self(batch)

    def focus(self, batch: Batch, label: Tensor) -> Tensor:
        """Where the two mentions look in the last layer."""
        return from_mentions(self.pretrained.last_attention(self._texts(batch)[0]), batch)

    def _texts(self, batch: Batch) -> list[np.ndarray]:
        return np.split(batch.word.cpu().numpy(), batch.lengths.cumsum(0)[:-1].tolist())


class Transformer(NeuralModel):
    settings: TransformerSettings

    def _build(self, source: str) -> None:
        self.pretrained = PretrainedEncoder(source, compute_dtype(self.settings.precision, self.device))
        settings = self.settings = replace(
            self.settings, max_length=min(self.settings.max_length, self.pretrained.capacity)
        )
        aggregation = (MultiLabelMaximum if settings.aggregation == "max" else MultiLabelAttention)(
            width=self.pretrained.size, word_size=0, n_relations=len(self.relations), dropout=settings.dropout
        )
        self.network = BagNetwork(MarkerEncoder(self.pretrained), aggregation).to(self.device)

    def _tokens(self, rows: Sequence[Row]) -> Iterator[Tokens]:
        return subwords(rows, self.pretrained.tokenizer)

    def _inputs(self, rows: Sequence[Row], progress: Progress) -> Sentences:
        chunks = ((tokens, 0) for tokens in self._tokens(rows))
        packed = pack(chunks, total=len(rows), max_length=self.settings.max_length, progress=progress)
        return dataclasses.replace(packed, words=packed.words.astype(np.int32))

    def _evidence(self, inputs: Sentences, chosen: np.ndarray, progress: Progress) -> Evidence:
        self.network.eval()
        lengths = inputs.lengths(chosen)
        order = np.argsort(-lengths, kind="stable")  # the longest first, so that the cores finish together
        expect(self.pretrained.model, int(lengths.max()) + 2)
        at_once = SUBWORDS_AT_ONCE[self.device.type]
        groups = [chosen[order[a:b]] for a, b in runs(offsets_of(lengths[order]), at_once)]

        def read(group: np.ndarray) -> Evidence:
            return self.network.evidence(Batch.of(inputs, group, self.device))

        parts: list[Evidence] = []
        for part in on_every_core(read, groups, self.device):
            progress.step("", len(parts), len(groups))
            parts.append(part)
        return joined(parts)[np.argsort(order)]

    @contextmanager
    def _learning(self, rows: Sequence[Row], labels: Labels, progress: Progress) -> Iterator[Learner]:
        self.settings = replace(
            self.settings, encoder=encoder_for(self.settings.encoder, [row.text for row in rows])
        )
        settings, plain = self.settings, self.settings.aggregation == "max"
        lessons = labels.lessons(bag="sentence" if plain else "pair", by_relation=False)
        size = self._batch_size(lessons)
        progress.step("Loading the encoder")
        with seeded(settings.seed):
            self._build(settings.encoder)
            sentences = self._inputs(rows, progress)
            progress.log(f"Tuning {settings.encoder}.")
            self._describe(sentences, self.pretrained.model.dtype, progress)
            longest = np.maximum.reduceat(sentences.lengths(lessons.bags.members), lessons.bags.offsets[:-1])
            with self.pretrained.tuning(sentences.words, settings.word_dropout):
                optimiser = Optimiser.for_tuning(
                    (self.pretrained.parameters(), settings.learning_rate),
                    (self._on_top().values(), settings.head_learning_rate),
                )
                yield self._descent(
                    sentences, labels, lessons, optimiser, partial(batches_by_length, longest, size)
                )

    def _on_top(self) -> dict[str, Tensor]:
        return {
            name: one for name, one in self.network.named_parameters() if not name.startswith(_PRETRAINED)
        }

    def _save(self, folder: Path) -> None:
        self.pretrained.save(folder / "encoder")
        save_file(self._on_top(), folder / WEIGHTS)

    @torch.no_grad()
    def _load(self, folder: Path) -> None:
        self._build(str(folder / "encoder"))
        stored = load_file(folder / WEIGHTS)
        for name, weights in self._on_top().items():
            weights.copy_(stored[name])
        if self.settings.precision == "auto" and has_int8(self.device):
            quantise(self.pretrained)
