"""Encoders: one vector for each sentence, from the vectors of its tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.models.segments import segment_max
from mlcore.models.sentences import Batch

_BLOCK = 256


class PiecewiseCnn(nn.Module):
    """A convolution, then a maximum before, between and after the mentions (Zeng et al. 2015)."""

    def __init__(self, *, input_width: int, filters: int, window: int) -> None:
        super().__init__()
        self.width = 3 * filters
        self.window = window
        self.convolution = nn.Linear(window * input_width, filters)

    def forward(self, tokens: Tensor, batch: Batch) -> Tensor:
        """(n_tokens, input_width) in the dtype to compute in, to float32 (n_sentences, width)."""
        # Kernels are compiled for each matrix shape, so spare rows round it up. They pool on their own.
        spare = -len(tokens) % _BLOCK
        pieces = 3 * batch.size
        segment = functional.pad(3 * batch.sentence + batch.piece, (0, spare), value=pieces)
        windows = self._windows(tokens, batch.sentence, spare)
        responses = functional.linear(windows, self.convolution.weight.to(tokens.dtype))
        maxima = segment_max(responses, segment, pieces + 1)[:pieces].float()
        # The bias is the same for all tokens, so it can follow the maximum.
        filled = torch.bincount(segment, minlength=pieces)[:pieces, None] > 0
        return (torch.tanh(maxima + self.convolution.bias) * filled).view(batch.size, self.width)

    def _windows(self, tokens: Tensor, sentence: Tensor, spare: int) -> Tensor:
        """Each token beside its neighbours, with zeros beyond its sentence: (n + spare, window * width)."""
        n, reach = len(tokens), self.window // 2
        steps = torch.arange(self.window, device=tokens.device) - reach
        neighbours = torch.arange(n, device=tokens.device)[:, None] + steps
        sentences = functional.pad(sentence, (reach, self.window - 1 - reach), value=-1)
        neighbours.masked_fill_(sentences.unfold(0, self.window, 1) != sentence[:, None], n)
        neighbours = functional.pad(neighbours, (0, 0, 0, spare), value=n)
        return functional.pad(tokens, (0, 0, 0, 1)).index_select(0, neighbours.view(-1)).view(n + spare, -1)
