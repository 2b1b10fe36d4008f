"""A trained SpERT: it reads documents, and is saved and loaded."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from safetensors.torch import load_file, save_file

from mlcore.data import Document
from mlcore.extraction import Extraction, as_posed
from mlcore.models.hardware import best_device, compute_dtype, has_int8, on_every_core
from mlcore.models.int8 import quantise
from mlcore.models.pretrained_encoder import SUBWORDS_AT_ONCE, PretrainedEncoder, expect
from mlcore.models.saved import WEIGHTS, Description
from mlcore.progress import SILENT, Progress
from mlcore.ragged import offsets_of, owners, runs
from mlcore.spert.decoding import Decoder, Reading
from mlcore.spert.network import Classifiers, Encoded
from mlcore.spert.passages import Passage, passages_of, spans_of
from mlcore.spert.schema import Schema
from mlcore.spert.scoring import SpanEvaluation, evaluate
from mlcore.spert.settings import SpertSettings

_CHARACTERS_AT_ONCE = 200_000
_PAIRS_AT_ONCE = 4096
_MOST_MENTIONS = 64  # found in one passage; an untrained model accepts nearly every span
_WORTH_A_DOUBT = 0.05


class Spert:
    def __init__(self, settings: SpertSettings, schema: Schema, encoder: PretrainedEncoder) -> None:
        self.settings, self.schema = settings, schema
        self.device = best_device()
        self.encoder = encoder.to(self.device)
        self.classifiers = Classifiers(
            settings, encoder.size, n_types=len(schema.types), n_relations=len(schema.relations)
        ).to(self.device, encoder.model.dtype)
        self.decoder = Decoder(schema, settings)

    def passages(self, documents: Sequence[Document]) -> Iterator[Passage]:
        window = min(self.settings.window, self.encoder.capacity)
        return passages_of(
            documents, self.encoder.pieces, window=window, sentence_range=self.schema.sentence_range
        )

    def evaluate(self, documents: Sequence[Document], progress: Progress = SILENT) -> SpanEvaluation:
        symmetric = {relation.name for relation in self.schema.relations if relation.symmetric}
        posed = list(map(as_posed, documents))
        return evaluate(
            documents, list(map(Extraction.onto, self.extract(posed, progress), posed)), symmetric
        )

    def extract(self, documents: Sequence[Document], progress: Progress = SILENT) -> Iterator[Extraction]:
        """Find mentions and relations. A document's own mentions are related too, and its labels judged."""
        self.encoder.eval()
        self.classifiers.eval()
        sizes = np.array([len(document.text) for document in documents], np.int64)
        for first, last in runs(offsets_of(sizes), _CHARACTERS_AT_ONCE):
            some = documents[first:last]
            given = [spans_of(document) for document in some]
            # The longest first, so that the cores finish together.
            passages = sorted(self.passages(some), key=lambda passage: -len(passage.subwords))
            lengths = np.array([len(passage.subwords) + 2 for passage in passages], np.int64)
            batches = [
                passages[a:b] for a, b in runs(offsets_of(lengths), SUBWORDS_AT_ONCE[self.device.type])
            ]
            expect(self.encoder.model, int(lengths.max(initial=1)))
            readings: list[list[Reading]] = [[] for _ in some]
            for done, batch in enumerate(
                on_every_core(partial(self._read, given=given), batches, self.device)
            ):
                progress.step("Predicting", first + len(some) * done // len(batches), len(documents))
                for reading in batch:
                    readings[reading.passage.document].append(reading)
            yield from map(self.decoder, some, readings)

    @torch.inference_mode()
    def _read(self, passages: list[Passage], given: list[np.ndarray]) -> list[Reading]:
        encoded = Encoded(self.encoder, passages)
        own = [np.unique(passage.locate(given[passage.document])[1], axis=0) for passage in passages]
        every = [self._candidates(passage, mine) for passage, mine in zip(passages, own, strict=True)]
        spans = with_places(every)
        vectors = self.classifiers.vectors(encoded, spans)
        classes = self.classifiers.span_logits(encoded, spans, vectors).softmax(dim=1).cpu().numpy()

        listed, paired = [], []
        for first, candidates, mine in zip(
            offsets_of(np.array(list(map(len, every)))), every, own, strict=False
        ):
            others = np.arange(first + len(mine), first + len(candidates))
            others = others[classes[others, 0] < 1 - _WORTH_A_DOUBT]
            others = others[np.argsort(classes[others, 0], kind="stable")[:_MOST_MENTIONS]]
            listed.append(np.concatenate([np.arange(first, first + len(mine)), others]))
            kept = np.flatnonzero(
                (np.arange(len(listed[-1])) < len(mine)) | (classes[listed[-1]].argmax(1) > 0)
            )
            paired.append(kept[np.argwhere(~np.eye(len(kept), dtype=bool))])

        pairs = np.concatenate([rows[places] for rows, places in zip(listed, paired, strict=True)])
        scores = np.empty((len(pairs), len(self.schema.relations)), np.float32)
        for start in range(0, len(pairs) if self.schema.relations else 0, _PAIRS_AT_ONCE):
            logits = self.classifiers.pair_logits(
                encoded, spans, vectors, pairs[start : start + _PAIRS_AT_ONCE]
            )
            scores[start : start + _PAIRS_AT_ONCE] = logits.sigmoid().cpu().numpy()
        parts = np.split(scores, np.cumsum(list(map(len, paired)))[:-1])
        return [
            Reading(passage, passage.in_text(spans[rows, 1:]), classes[rows], places, part)
            for passage, rows, places, part in zip(passages, listed, paired, parts, strict=True)
        ]

    def _candidates(self, passage: Passage, own: np.ndarray) -> np.ndarray:
        """The given spans, then all the others."""
        if not self.schema.finds_mentions:
            return own
        return np.concatenate([own, passage.spans(self.settings.max_width, but=own)])

    def save(self, folder: Path | str) -> None:
        Description("spert", self.settings, self.schema).write(Path(folder))
        self.encoder.save(Path(folder, "encoder"))
        save_file(self.classifiers.state_dict(), Path(folder, WEIGHTS))

    @classmethod
    def load(cls, folder: Path, saved: Description) -> "Spert":
        settings = msgspec.convert(saved.settings, SpertSettings)
        encoder = PretrainedEncoder(str(folder / "encoder"), compute_dtype(settings.precision, best_device()))
        model = cls(settings, msgspec.convert(saved.schema, Schema), encoder)
        model.classifiers.load_state_dict(load_file(folder / WEIGHTS))
        if settings.precision == "auto" and has_int8(model.device):
            quantise(encoder)
        return model


def with_places(spans: Sequence[np.ndarray]) -> np.ndarray:
    """Join the spans of several passages, each row led by its passage's place."""
    return np.column_stack([owners(np.array([len(own) for own in spans])), np.concatenate(spans)])
