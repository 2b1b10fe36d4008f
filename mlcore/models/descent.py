"""Gradient descent, as the training loop takes it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from mlcore.errors import InputError
from mlcore.models.checkpoint import State
from mlcore.models.optimiser import Optimiser


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The caller's own random numbers go on afterwards as if nothing had happened."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


@dataclass
class Descent:
    network: nn.Module
    optimiser: Optimiser
    batches: Callable[[np.random.Generator], list[np.ndarray]]
    loss: Callable[[np.ndarray, np.random.Generator], Tensor]
    at_once: int = sys.maxsize  # examples, until the memory runs out

    def step(self, chosen: np.ndarray, rng: np.random.Generator, number: int, total: int) -> float:
        self.network.train()
        gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
        for generator in (torch.default_generator, *gpus):
            generator.manual_seed(int(rng.integers(2**62)))
        while (value := self._gradients(chosen, rng)) is None:
            if min(self.at_once, len(chosen)) == 1:
                raise InputError(
                    "The GPU ran out of memory even on a single example. Choose a smaller encoder or a "
                    "shorter max_length, or stop what else uses the GPU."
                )
            self.at_once = (min(self.at_once, len(chosen)) + 1) // 2
            self.network.zero_grad()
            torch.cuda.empty_cache()
        self.optimiser.step(number, total)
        return value

    def _gradients(self, chosen: np.ndarray, rng: np.random.Generator) -> float | None:
        """Add them up over the parts of a batch, and return its loss. None if the memory ran out."""
        total = 0.0
        try:
            for part in np.array_split(chosen, -(-len(chosen) // self.at_once)):
                value = self.loss(part, rng) * (len(part) / len(chosen))
                value.backward()
                total += value.item()
        except torch.OutOfMemoryError:
            return None
        return total

    def weights(self) -> State:
        return {str(at): twin.cpu().numpy() for at, (_, twin) in enumerate(self.optimiser.twins)}

    def memory(self) -> State:
        moments = self.optimiser.adam.state_dict()["state"]
        return {f"{at} {name}": part.cpu().numpy() for at in moments for name, part in moments[at].items()}

    @torch.no_grad()
    def restore(self, weights: State, memory: State | None = None) -> None:
        for at, (weight, twin) in enumerate(self.optimiser.twins):
            weight.copy_(twin.copy_(torch.from_numpy(weights[str(at)])))
        if memory:
            moments: dict[int, dict[str, Tensor]] = {}
            for key, part in memory.items():
                place, name = key.split()
                moments.setdefault(int(place), {})[name] = torch.from_numpy(part)
            self.optimiser.adam.load_state_dict(self.optimiser.adam.state_dict() | {"state": moments})
