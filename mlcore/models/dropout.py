"""Dropout for processors, where drawing a random number for every value takes a fifth of a step."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_STARTS = 2**21


class QuickDropout(TorchFunctionMode):
    """Inside it, each dropout mask is a stretch of one long mask, from a random start."""

    def __init__(self) -> None:
        super().__init__()
        self.masks: dict[tuple[float, torch.dtype], Tensor] = {}

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        return (self.drop if func is functional.dropout else func)(*args, **(kwargs or {}))

    def drop(self, values: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
        if not training or not p or not values.is_cpu:
            return functional.dropout(values, p, training)
        key, size = (p, values.dtype), values.numel()
        if len(self.masks.get(key, ())) < _STARTS + size:
            # A longer mask starts like a shorter one, so a step does not depend on the sizes before it.
            kept = np.random.default_rng(0).random(_STARTS + 2 * size, np.float32) >= p
            self.masks[key] = (torch.from_numpy(kept) / (1 - p)).to(values.dtype)
        start = int(torch.randint(_STARTS, ()))
        return values * self.masks[key][start : start + size].view(values.shape)
