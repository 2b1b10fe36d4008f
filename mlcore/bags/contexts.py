"""Each token in its context. The result may end in spare rows, which belong to no sentence."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from mlcore.bags.batches import Batch

_BLOCK = 256


class Convolution(nn.Linear):
    """Without its bias, which the encoder can often add later and to far fewer rows."""

    def __init__(self, *, input_width: int, filters: int, window: int) -> None:
        super().__init__(window * input_width, filters, bias=False)
        self.width, self.window = filters, window

    def forward(self, tokens: Tensor, batch: Batch) -> Tensor:  # type: ignore[override]
        n, reach = len(tokens), self.window // 2
        # Kernels are compiled for each matrix shape, so spare rows round it up.
        spare = -n % _BLOCK
        steps = torch.arange(self.window, device=tokens.device) - reach
        neighbours = torch.arange(n, device=tokens.device)[:, None] + steps
        sentences = functional.pad(batch.sentence, (reach, self.window - 1 - reach), value=-1)
        # Beyond its sentence, a token's neighbour is a row of zeros.
        neighbours.masked_fill_(sentences.unfold(0, self.window, 1) != batch.sentence[:, None], n)
        neighbours = functional.pad(neighbours, (0, 0, 0, spare), value=n)
        windows = functional.pad(tokens, (0, 0, 0, 1)).index_select(0, neighbours.view(-1))
        return functional.linear(windows.view(n + spare, -1), self.weight.to(tokens.dtype))


class BidirectionalGru(nn.Module):
    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__()
        self.width = width // 2 * 2
        self.gru = nn.GRU(input_width, width // 2, bidirectional=True)

    def forward(self, tokens: Tensor, batch: Batch) -> Tensor:
        # Packing the tokens' numbers shows where each one goes, and spares copies with padding.
        numbers = torch.arange(len(tokens), device=tokens.device).split(batch.lengths.tolist())
        order = rnn.pack_sequence(list(numbers), enforce_sorted=False)
        states, _ = self.gru(order._replace(data=tokens.float().index_select(0, order.data)))
        return states.data.index_select(0, order.data.argsort())
