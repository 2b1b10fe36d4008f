"""Input features: a vector for each token of a batch."""

import torch
from torch import Tensor, nn

from mlcore.models.sentences import MAX_DISTANCE, Batch
from mlcore.models.vocabulary import UNKNOWN


class WordsAndPositions(nn.Module):
    """A token's word, and its distances to the head and the tail (Zeng et al. 2014)."""

    def __init__(self, *, n_words: int, word_size: int, position_size: int, word_dropout: float) -> None:
        super().__init__()
        self.width = word_size + 2 * position_size
        self.word_dropout = word_dropout
        self.words = nn.Parameter(torch.zeros(n_words, word_size))
        self.head_distances = nn.Parameter(torch.randn(2 * MAX_DISTANCE + 1, position_size) * 0.3)
        self.tail_distances = nn.Parameter(torch.randn(2 * MAX_DISTANCE + 1, position_size) * 0.3)

    def forward(self, batch: Batch) -> Tensor:
        """(n_tokens, width)"""
        word = batch.word
        if self.training:
            word = word.masked_fill(torch.rand(len(word), device=word.device) < self.word_dropout, UNKNOWN)
        # On a CPU, index_select's backward pass is ten times as fast as nn.Embedding's.
        parts = [
            self.words.index_select(0, word),
            self.head_distances.index_select(0, batch.head_distance),
            self.tail_distances.index_select(0, batch.tail_distance),
        ]
        return torch.cat(parts, dim=1)
