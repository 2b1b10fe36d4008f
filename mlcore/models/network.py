"""A bag network is input features, an encoder and a bag aggregation. Each model picks its three."""

import torch
from torch import Tensor, nn

from mlcore.models.aggregation import SelectiveAttention
from mlcore.models.encoders import PiecewiseCnn
from mlcore.models.inputs import WordsAndPositions
from mlcore.models.sentences import Batch
from mlcore.models.settings import BagSettings


class BagNetwork(nn.Module):
    def __init__(
        self, inputs: WordsAndPositions, encoder: nn.Module, aggregation: SelectiveAttention
    ) -> None:
        super().__init__()
        self.inputs = inputs
        self.encoder = encoder
        self.aggregation = aggregation

    def forward(self, batch: Batch, dtype: torch.dtype) -> Tensor:
        """Sentence vectors (n_sentences, width). Only the encoder computes in `dtype`."""
        return self.encoder(self.inputs(batch).to(dtype), batch)


def pcnn_att(settings: BagSettings, *, n_words: int, n_relations: int) -> BagNetwork:
    inputs = WordsAndPositions(
        n_words=n_words,
        word_size=settings.word_size,
        position_size=settings.position_size,
        word_dropout=settings.word_dropout,
    )
    encoder = PiecewiseCnn(input_width=inputs.width, filters=settings.filters, window=settings.window)
    attention = SelectiveAttention(width=encoder.width, n_relations=n_relations, dropout=settings.dropout)
    return BagNetwork(inputs, encoder, attention)


NETWORKS = {"pcnn-att": pcnn_att}
