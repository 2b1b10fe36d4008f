"""A trained bag model: it predicts, explains its attention, and is saved and loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from mlcore.candidates import Candidates, distinct_candidates
from mlcore.data import Row
from mlcore.models.bags import Bags
from mlcore.models.hardware import best_device, compute_dtype
from mlcore.models.network import NETWORKS, BagNetwork
from mlcore.models.saved import WEIGHTS, Description
from mlcore.models.sentences import Sentences, pack
from mlcore.models.settings import BagSettings
from mlcore.models.vocabulary import Vocabulary
from mlcore.prediction import Prediction
from mlcore.progress import SILENT, Progress
from mlcore.ragged import offsets_of, owners, runs

_SENTENCES_AT_ONCE = 4096
_TOKENS_AT_ONCE = 16_384


@dataclass(frozen=True, slots=True)
class Prepared:
    """Rows that are tokenised and grouped by pair. Nothing here comes from their relations."""

    candidates: Candidates
    sentences: Sentences
    bags: Bags


class BagModel:
    def __init__(
        self,
        name: str,
        settings: BagSettings,
        relations: list[str],
        vocabulary: Vocabulary,
        network: BagNetwork,
    ) -> None:
        self.name = name
        self.settings = settings
        self.relations = relations
        self.vocabulary = vocabulary
        self.device = best_device()
        self.dtype = compute_dtype(settings.precision, self.device)
        self.network = network.to(self.device)

    def predict(self, rows: Sequence[Row], progress: Progress = SILENT) -> Prediction:
        """Score each pair of `rows` for every relation, from its distinct candidates."""
        return self.predict_prepared(self.prepare(rows, progress), progress)

    @torch.inference_mode()
    def attention(self, rows: Sequence[Row], progress: Progress = SILENT) -> np.ndarray:
        """Each row's weight among the distinct candidates of its pair, for the row's own relation.

        The weights of a bag add up to 1, so they order its sentences but do not say whether a label is
        right. A relation that the model does not know gives NaN.
        """
        prepared = self.prepare(rows, progress)
        weights = np.full((len(prepared.sentences), len(self.relations) + 1), np.nan, np.float32)
        for members, evidence, bag, n_bags in self._evidence(prepared, "Weighing sentences", progress):
            weights[members, :-1] = self.network.aggregation.weights(evidence, bag, n_bags).cpu().numpy()
        columns = {relation: column for column, relation in enumerate(self.relations)}
        return weights[prepared.candidates.of_row, [columns.get(row.relation, -1) for row in rows]]

    def prepare(self, rows: Sequence[Row], progress: Progress = SILENT) -> Prepared:
        """Tokenise rows that will be scored more than once."""
        candidates = distinct_candidates(rows, progress)
        sentences = pack(candidates.rows, max_length=self.settings.max_length, progress=progress)
        bags = Bags.group(np.arange(len(sentences)), candidates.pair)
        return Prepared(candidates, sentences.numbered(self.vocabulary, progress), bags)

    @torch.inference_mode()
    def predict_prepared(self, prepared: Prepared, progress: Progress = SILENT) -> Prediction:
        scores = np.empty((len(prepared.bags), len(self.relations)), np.float32)
        done = 0
        for _, evidence, bag, n_bags in self._evidence(prepared, "Predicting", progress):
            scores[done : done + n_bags] = (
                self.network.aggregation.scores(evidence, bag, n_bags).cpu().numpy()
            )
            done += n_bags
        return Prediction(prepared.candidates.pairs, self.relations, scores)

    def _evidence(
        self, prepared: Prepared, stage: str, progress: Progress
    ) -> Iterator[tuple[np.ndarray, Tensor, Tensor, int]]:
        """For one run of whole bags after another: their sentences, evidence, bag of each, and number."""
        self.network.eval()
        bags, sentences = prepared.bags, prepared.sentences
        for first, last in runs(bags.offsets, _SENTENCES_AT_ONCE):
            members = bags.members[bags.offsets[first] : bags.offsets[last]]
            parts = []
            for start, end in runs(offsets_of(sentences.lengths(members)), _TOKENS_AT_ONCE):
                progress.step(stage, int(bags.offsets[first]) + start, len(sentences))
                vectors = self.network(sentences.batch(members[start:end], self.device), self.dtype)
                parts.append(self.network.aggregation.evidence(vectors))
            bag = torch.from_numpy(owners(np.diff(bags.offsets[first : last + 1]))).to(self.device)
            yield members, torch.cat(parts), bag, last - first

    def save(self, folder: Path | str) -> None:
        Description(self.name, self.settings, self.relations).write(Path(folder))
        tensors = {name: tensor.cpu() for name, tensor in self.network.state_dict().items()}
        tensors["vocabulary"] = torch.from_numpy(self.vocabulary.words.view(np.int64))
        Path(folder, WEIGHTS).write_bytes(save(tensors))

    @classmethod
    def load(cls, folder: Path, saved: Description) -> "BagModel":
        settings, relations = (
            msgspec.convert(saved.settings, BagSettings),
            msgspec.convert(saved.schema, list[str]),
        )
        tensors = load_file(folder / WEIGHTS)
        vocabulary = Vocabulary(tensors.pop("vocabulary").numpy().view(np.uint64).copy())
        network = NETWORKS[saved.model](settings, n_words=len(vocabulary), n_relations=len(relations))
        network.load_state_dict(tensors)
        return cls(saved.model, settings, relations, vocabulary, network)
