"""A bag model that is an encoder and an aggregation in torch."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mlcore.bags.aggregation import Average, Evidence, Lesson
from mlcore.bags.batches import Batch
from mlcore.bags.lessons import Labels, Lessons
from mlcore.bags.model import BagModel
from mlcore.bags.sentences import Sentences, kept_tokens
from mlcore.data import Row
from mlcore.models.descent import Descent
from mlcore.models.hardware import best_device
from mlcore.models.optimiser import Optimiser
from mlcore.prediction import HeatMap
from mlcore.progress import SILENT, Progress
from mlcore.tokens import Tokens

_STEPS_PER_EPOCH = 32
_SMALLEST_BATCH = 8


class BagNetwork(nn.Module):
    def __init__(self, encoder: Any, aggregation: Average) -> None:
        super().__init__()
        self.encoder, self.aggregation = encoder, aggregation

    def loss(self, batch: Batch, lesson: Lesson) -> Tensor:
        encoded = self.encoder(batch, lesson.label[lesson.bag])
        return self.aggregation.loss(self.aggregation(encoded, lesson), lesson)

    @torch.inference_mode()
    def evidence(self, batch: Batch) -> Evidence:
        views = [self.aggregation.evidence(encoded) for encoded in self.encoder.views(batch)]
        if len(views) == 1:
            return views[0]
        keys = torch.stack([view.keys[:, relation] for relation, view in enumerate(views)], dim=1)
        return Evidence(torch.cat([view.logits for view in views], dim=1), keys)


class NeuralModel(BagModel):
    network: BagNetwork

    def __init__(self, name: str, settings: Any, relations: list[str]) -> None:
        super().__init__(name, settings, relations)
        self.device = best_device()

    @abstractmethod
    def _tokens(self, rows: Sequence[Row]) -> Iterator[Tokens]: ...

    @torch.inference_mode()
    def heat_maps(self, row: Row) -> list[HeatMap]:
        if not (maps := super().heat_maps(row)):
            return []
        rows = self._as_read([row])
        [tokens] = self._tokens(rows)
        kept = kept_tokens(tokens, self.settings.max_length)
        spans = list(zip(tokens.starts[kept].tolist(), tokens.ends[kept].tolist(), strict=True))
        batch = Batch.of(self._inputs(rows, SILENT), np.arange(1), self.device)
        heads = self.network.encoder.focus(
            batch, batch.sentence.new_tensor([self.relations.index(row.relation)])
        )
        titles = [f"Head {n + 1}" for n in range(len(heads))] if len(heads) > 1 else ["Word attention"]
        return maps + [HeatMap(title, spans, one) for title, one in zip(titles, heads.tolist(), strict=False)]

    def _scores(self, evidence: Evidence, bag: np.ndarray) -> np.ndarray:
        return self._over_bags(self.network.aggregation.scores, evidence, bag)

    def _weights(self, evidence: Evidence, bag: np.ndarray) -> np.ndarray:
        if self.network.aggregation.attends:
            return self._over_bags(self.network.aggregation.weights, evidence, bag)
        return super()._weights(evidence, bag)

    @torch.inference_mode()
    def _over_bags(self, reduce: Callable[..., Tensor], evidence: Evidence, bag: np.ndarray) -> np.ndarray:
        return reduce(evidence, torch.from_numpy(bag).to(self.device), int(bag[-1]) + 1).float().cpu().numpy()

    def _batch_size(self, lessons: Lessons) -> int:
        return min(self.settings.batch_size, max(_SMALLEST_BATCH, -(-len(lessons) // _STEPS_PER_EPOCH)))

    def _descent(
        self,
        sentences: Sentences,
        labels: Labels,
        lessons: Lessons,
        optimiser: Optimiser,
        batches: Callable[[np.random.Generator], list[np.ndarray]],
    ) -> Descent:
        def loss(chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
            members, bag = lessons.bags.draw(chosen, self.settings.max_bag, rng)
            own = (part[chosen] for part in (lessons.label, lessons.holds, lessons.direct))
            parts = bag, labels.given[members].toarray(), *own
            lesson = Lesson(*(torch.from_numpy(part).to(self.device) for part in parts))
            return self.network.loss(Batch.of(sentences, members, self.device), lesson)

        return Descent(self.network, optimiser, batches, loss)

    def _describe(self, sentences: Sentences, dtype: torch.dtype, progress: Progress) -> None:
        progress.log(
            f"Computing on {self.device} in {str(dtype).removeprefix('torch.')}. "
            f"{sentences.cropped:,} sentences were cropped to {self.settings.max_length} tokens."
        )


def joined(parts: Sequence[Evidence]) -> Evidence:
    return Evidence(torch.cat([part.logits for part in parts]), torch.cat([part.keys for part in parts]))
