"""Attention over the words of a sentence. `focus` gives the weights of each head, for a single sentence."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.bags.batches import Batch
from mlcore.bags.segments import segment_softmax

_HEAD_SIZE = 32  # set apart from the filters, so that any number of heads fits
_STEP = 8  # sentences are padded to a multiple of this, and those of one length attend together


def from_mentions(weights: Tensor, batch: Batch) -> Tensor:
    """From (n_heads, n_tokens, n_tokens) of one sentence to where its two mentions look."""
    head, tail = (weights[:, batch.inside(to)].mean(1) for to in (batch.head_distance, batch.tail_distance))
    return (head + tail) / 2


class SelfAttention(nn.Module):
    """Multi-head self-attention with an output projection."""

    def __init__(self, *, width: int, heads: int, residual: bool) -> None:
        super().__init__()
        self.heads, self.residual = heads, residual
        self.projections = nn.Linear(width, 3 * heads * _HEAD_SIZE, bias=False)
        self.output = nn.Linear(heads * _HEAD_SIZE, width, bias=False)
        for layer in (self.projections, self.output):
            nn.init.normal_(layer.weight, std=width**-0.5)

    def forward(self, states: Tensor, batch: Batch, queries: Tensor | None) -> Tensor:
        lengths = batch.lengths
        starts, padded = lengths.cumsum(0) - lengths, -(-lengths // _STEP) * _STEP
        grids, masks = [], []
        for length in padded.unique().tolist():
            chosen, steps = padded == length, torch.arange(length, device=states.device)
            masks.append(steps < lengths[chosen, None])
            grids.append((starts[chosen, None] + steps * masks[-1]).view(-1))
        source, real = torch.cat(grids), torch.cat([mask.view(-1) for mask in masks])
        parts = self._project(states).index_select(0, source).split([len(grid) for grid in grids])
        mixed = []
        for part, mask in zip(parts, masks, strict=True):
            # On a processor, the fused kernel's backward pass takes five times as long as these products.
            query, key, value = (
                part.unflatten(0, mask.shape)
                .permute(2, 0, 3, 1, 4)
                .to(torch.float32, memory_format=torch.contiguous_format)
                .flatten(1, 2)
            )
            barred = torch.where(mask, 0.0, -torch.inf).repeat_interleave(self.heads, 0)[:, None]
            weights = torch.baddbmm(barred, query, key.mT, alpha=_HEAD_SIZE**-0.5).softmax(2)
            heads = (weights @ value).to(states.dtype).unflatten(0, (-1, self.heads))
            mixed.append(heads.transpose(1, 2).reshape(len(part), -1))
        back = torch.zeros(len(states), dtype=torch.int64, device=states.device)
        back[source[real]] = real.nonzero()[:, 0]
        output = functional.linear(
            torch.cat(mixed).index_select(0, back), self.output.weight.to(states.dtype)
        )
        return output + states if self.residual else output

    def focus(self, states: Tensor, batch: Batch, queries: Tensor | None) -> Tensor:
        query, key, _ = self._project(states)[: len(batch.word)].float().unbind(1)
        return from_mentions((torch.einsum("qhd,khd->hqk", query, key) / _HEAD_SIZE**0.5).softmax(2), batch)

    def _project(self, states: Tensor) -> Tensor:
        weight = self.projections.weight.to(states.dtype)
        return functional.linear(states, weight).view(len(states), 3, self.heads, _HEAD_SIZE)


class QueryAttention(nn.Module):
    """Scales each word by its match with a learned query: the only one, or that of a relation."""

    def __init__(self, *, width: int, n_queries: int) -> None:
        super().__init__()
        self.diagonal = nn.Parameter(torch.ones(width))
        self.queries = nn.Parameter(torch.zeros(n_queries, width))

    def forward(self, states: Tensor, batch: Batch, queries: Tensor | None) -> Tensor:
        weights = self.focus(states, batch, queries)[0] * batch.lengths[batch.sentence]
        return states[: len(weights)] * weights[:, None].to(states.dtype)

    def focus(self, states: Tensor, batch: Batch, queries: Tensor | None) -> Tensor:
        table = self.queries * self.diagonal
        own = table if len(table) == 1 or queries is None else table.index_select(0, queries[batch.sentence])
        matches = (states[: len(batch.word)].float() * own).sum(1, keepdim=True)
        return segment_softmax(matches, batch.sentence, batch.size).T
