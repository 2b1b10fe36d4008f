"""Reductions over segments of rows, in place of padding or loops. `segment` names each row's segment."""

from typing import Any

import torch
from torch import Tensor


def segment_sum(values: Tensor, segment: Tensor, count: int) -> Tensor:
    """(n, width) to (count, width)."""
    return values.new_zeros(count, values.shape[1]).index_add_(0, segment, values)


def segment_mean(values: Tensor, segment: Tensor, count: int) -> Tensor:
    """An empty segment gives zeros."""
    return (
        segment_sum(values, segment, count) / torch.bincount(segment, minlength=count).clamp(min=1)[:, None]
    )


def segment_argmax(values: Tensor, segment: Tensor, count: int) -> Tensor:
    """(n, width) to the number of the first highest row of each segment in each column."""
    rows = torch.arange(len(values), device=values.device)[:, None].expand_as(values)
    losers = values < segment_max(values, segment, count).index_select(0, segment)
    return -segment_max(-rows.masked_fill(losers, len(values)), segment, count)


def segment_max(values: Tensor, segment: Tensor, count: int) -> Tensor:
    """(n, width) to (count, width). An empty segment gives zeros; tied rows share the gradient."""
    return _SegmentMax.apply(values, segment, count)


def segment_softmax(values: Tensor, segment: Tensor, count: int) -> Tensor:
    """A softmax down each column of (n, width), within each segment."""
    powers = (values - segment_max(values.detach(), segment, count).index_select(0, segment)).exp()
    return powers / segment_sum(powers, segment, count).index_select(0, segment)


class _SegmentMax(torch.autograd.Function):
    """scatter_reduce's own gradient, several times faster for working in place and in one dtype."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, segment: Tensor, count: int) -> Tensor:
        maxima = values.new_zeros(count, values.shape[1])
        maxima.scatter_reduce_(0, segment[:, None].expand_as(values), values, "amax", include_self=False)
        ctx.save_for_backward(values, segment, maxima)
        return maxima

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        values, segment, maxima = ctx.saved_tensors
        winners = maxima.index_select(0, segment).eq_(values)
        shares = gradient / segment_sum(winners, segment, len(maxima))
        return winners.mul_(shares.index_select(0, segment)), None, None
