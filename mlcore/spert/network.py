"""The span and relation classifiers on top of an encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mlcore.models.pretrained_encoder import PretrainedEncoder, rows_of
from mlcore.spert.passages import Passage
from mlcore.spert.settings import SpertSettings

_WIDTHS = 100


class Encoded:
    """The subword vectors of some passages. A span is a row (passage, first word, last word + 1)."""

    def __init__(self, encoder: PretrainedEncoder, passages: Sequence[Passage]) -> None:
        states = encoder([passage.subwords for passage in passages])
        self.length = states.shape[1]
        self.states = states.flatten(0, 1)
        self.sizes = np.array([len(passage.words) for passage in passages])
        self.bounds = np.zeros((len(passages), self.sizes.max() + 1), np.int64)
        for at, passage in enumerate(passages):
            self.bounds[at, : len(passage.bounds)] = passage.bounds + at * self.length + len(encoder.prefix)

    def summary(self, spans: np.ndarray) -> Tensor:
        """The [CLS] vector of each span's passage."""
        return rows_of(self.states, spans[:, 0] * self.length)

    def edges(self, spans: np.ndarray) -> list[Tensor]:
        return [
            rows_of(self.states, self.bounds[spans[:, 0], word]) for word in (spans[:, 1], spans[:, 2] - 1)
        ]

    def pool(self, spans: np.ndarray, pooling: str = "max") -> Tensor:
        """An empty span gives zeros."""
        starts, ends = (self.bounds[spans[:, 0], spans[:, side]] for side in (1, 2))
        lengths = np.maximum(ends - starts, 0)
        if pooling == "max":
            return self._maximum(starts, lengths)
        sums = nn.functional.pad(self.states.float().cumsum(0), (0, 0, 1, 0))
        pooled = rows_of(sums, starts + lengths) - rows_of(sums, starts)
        if pooling == "mean":
            pooled = pooled / torch.from_numpy(np.maximum(lengths, 1)[:, None]).to(pooled)
        return pooled.to(self.states)

    def _maximum(self, starts: np.ndarray, lengths: np.ndarray) -> Tensor:
        """Two runs of a power of two cover any span, and each power's maxima come from the one before."""
        powers = np.log2(np.maximum(lengths, 1)).astype(np.int64)
        tables = [self.states]
        for power in range(powers.max(initial=0)):
            tables.append(torch.maximum(tables[-1][: -(2**power)], tables[-1][2**power :]))
        firsts = np.cumsum([0, *map(len, tables)])[powers] + starts
        table = torch.cat([*tables, torch.zeros_like(self.states[:1])])
        left, right = (np.where(lengths, at, len(table) - 1) for at in (firsts, firsts + lengths - 2**powers))
        return torch.maximum(rows_of(table, left), rows_of(table, right))


class Classifiers(nn.Module):
    """Class 0 of the span classifier is "no mention". The relation classifier has no such class."""

    def __init__(self, settings: SpertSettings, size: int, *, n_types: int, n_relations: int) -> None:
        super().__init__()
        self.settings = settings
        self.widths = nn.Embedding(_WIDTHS, settings.width_size)
        nn.init.normal_(self.widths.weight, std=0.02)
        span = size * (3 if settings.edges else 1) + settings.width_size
        self.span = _classifier(span + size, n_types + 1, settings)
        self.pair = _classifier(2 * span + size, max(1, n_relations), settings)

    def vectors(self, encoded: Encoded, spans: np.ndarray) -> Tensor:
        widths = rows_of(self.widths.weight, np.minimum(spans[:, 2] - spans[:, 1], _WIDTHS - 1))
        edges = encoded.edges(spans) if self.settings.edges else []
        return torch.cat([encoded.pool(spans, self.settings.pooling), *edges, widths], dim=1)

    def span_logits(self, encoded: Encoded, spans: np.ndarray, vectors: Tensor) -> Tensor:
        return self.span(torch.cat([vectors, encoded.summary(spans)], dim=1)).float()

    def pair_logits(self, encoded: Encoded, spans: np.ndarray, vectors: Tensor, pairs: np.ndarray) -> Tensor:
        """`pairs` holds rows (head, tail) of places in `spans`."""
        heads, tails = spans[pairs[:, 0]], spans[pairs[:, 1]]
        passage = heads[:, 0]
        if self.settings.context == "cls":
            context = encoded.summary(heads)
        elif self.settings.context == "sentence":
            context = encoded.pool(np.stack([passage, 0 * passage, encoded.sizes[passage]], axis=1))
        else:
            between = np.minimum(heads[:, 2], tails[:, 2]), np.maximum(heads[:, 1], tails[:, 1])
            context = encoded.pool(np.stack([passage, *between], axis=1))
        return self.pair(
            torch.cat([rows_of(vectors, pairs[:, 0]), context, rows_of(vectors, pairs[:, 1])], 1)
        ).float()


def _classifier(inputs: int, outputs: int, settings: SpertSettings) -> nn.Sequential:
    def linear(inputs: int, outputs: int) -> nn.Linear:
        layer = nn.Linear(inputs, outputs)
        nn.init.normal_(layer.weight, std=0.02)
        nn.init.zeros_(layer.bias)
        return layer

    hidden = [linear(inputs, settings.hidden_size), nn.GELU()] if settings.hidden_size else []
    return nn.Sequential(
        nn.Dropout(settings.dropout), *hidden, linear(settings.hidden_size or inputs, outputs)
    )
