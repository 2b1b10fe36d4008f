"""Input features: a vector for each token of a batch."""

import torch
from torch import Tensor, nn

from mlcore.bags.batches import Batch
from mlcore.bags.segments import segment_mean
from mlcore.bags.sentences import MAX_DISTANCE
from mlcore.bags.settings import WordSettings
from mlcore.bags.tags import N_TAGS
from mlcore.bags.vocabulary import UNKNOWN


class Inputs(nn.Module):
    """A token's word, its distances to the head and the tail (Zeng et al. 2014), and perhaps its tag."""

    def __init__(self, settings: WordSettings, *, n_words: int, tags: bool) -> None:
        super().__init__()
        self.word_size, self.word_dropout = settings.word_size, settings.word_dropout
        self.width = settings.word_size + (2 + tags) * settings.position_size
        self.words = nn.Parameter(torch.zeros(n_words, settings.word_size))
        self.places = nn.ParameterList(
            torch.randn(rows, settings.position_size) * 0.3
            for rows in [2 * MAX_DISTANCE + 1] * 2 + [N_TAGS] * tags
        )

    def forward(self, batch: Batch) -> Tensor:
        """(n_tokens, width)"""
        word = batch.word
        if self.training:
            word = word.masked_fill(torch.rand(len(word), device=word.device) < self.word_dropout, UNKNOWN)
        columns = word, batch.head_distance, batch.tail_distance, batch.tag
        # On a CPU, index_select's backward pass is ten times as fast as nn.Embedding's.
        tables = self.words, *self.places
        return torch.cat(
            [table.index_select(0, at) for table, at in zip(tables, columns, strict=False)], dim=1
        )


def mention_means(tokens: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The mean over the tokens of each sentence's head, and that of its tail."""
    head, tail = (
        segment_mean(tokens.index_select(0, inside), batch.sentence[inside], batch.size)
        for inside in map(batch.inside, (batch.head_distance, batch.tail_distance))
    )
    return head, tail
