"""AdamW at a rate that warms up and then falls to 0, for weights in any number format."""

from collections.abc import Iterable

import torch
from torch import Tensor

_BETAS = (0.9, 0.999)


class Optimiser:
    """`groups` gives each set of weights its highest rate.

    A step is too small to change a bfloat16 number, so each such weight has a float32 twin that takes it.
    """

    def __init__(
        self,
        groups: Iterable[tuple[Iterable[Tensor], float]],
        *,
        warm_up: float,
        epsilon: float,
        weight_decay: float = 0,
        max_norm: float | None = None,
        bias_correction: bool = True,
    ) -> None:
        self.warm_up, self.max_norm, self.bias_correction = warm_up, max_norm, bias_correction
        self.twins: list[tuple[Tensor, Tensor]] = []
        parts = []
        for weights, rate in groups:
            pairs = [(weight, weight.detach().float()) for weight in weights if weight.requires_grad]
            self.twins += pairs
            for is_matrix in (True, False):
                chosen = [twin for _, twin in pairs if (twin.ndim > 1) == is_matrix]
                parts.append({"params": chosen, "peak": rate, "weight_decay": weight_decay * is_matrix})
        self.adam = torch.optim.AdamW(parts, betas=_BETAS, eps=epsilon, fused=True)

    @classmethod
    def for_tuning(cls, *groups: tuple[Iterable[Tensor], float], bias_correction: bool = True) -> "Optimiser":
        """As is usual for a pretrained encoder."""
        return cls(
            groups, warm_up=0.1, epsilon=1e-6, weight_decay=0.01, max_norm=1, bias_correction=bias_correction
        )

    @torch.no_grad()
    def step(self, number: int, total: int) -> None:
        """Take step `number` of `total`, counted from 0, and clear the gradients."""
        share = min((number + 1) / (self.warm_up * total), 1 - number / total)
        if not self.bias_correction:
            share *= (1 - _BETAS[0] ** (number + 1)) / (1 - _BETAS[1] ** (number + 1)) ** 0.5
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * share
        squares = []
        for weight, twin in self.twins:
            if weight.grad is None or twin.grad is None or weight.dtype == twin.dtype:
                twin.grad = None if weight.grad is None else weight.grad.float()
            else:
                twin.grad.copy_(weight.grad)  # Fresh memory for every step would cost more than the step.
            if self.max_norm and twin.grad is not None:
                squares.append(twin.grad.flatten().dot(twin.grad.flatten()))
            weight.grad = None
        if self.max_norm:
            # The fused step divides by this as it reads, which spares clipping a pass of its own.
            self.adam.grad_scale = (torch.stack(squares).sum().sqrt() / self.max_norm).clamp(min=1)  # type: ignore[attr-defined]
        self.adam.step()
        for weight, twin in self.twins:
            if weight.dtype != twin.dtype:
                weight.copy_(twin)
