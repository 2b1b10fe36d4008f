"""Gradient descent, as the training loop takes it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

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

    def step(self, chosen: np.ndarray, rng: np.random.Generator, number: int, total: int) -> float:
        self.network.train()
        gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
        for generator in (torch.default_generator, *gpus):
            generator.manual_seed(int(rng.integers(2**62)))
        value = self.loss(chosen, rng)
        value.backward()
        self.optimiser.step(number, total)
        return value.item()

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
