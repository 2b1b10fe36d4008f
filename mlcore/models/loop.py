"""The training loop of every neural model. It knows examples only by their numbers."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from mlcore.errors import InputError
from mlcore.progress import Progress

_WARM_UP = 0.05
_EPSILON = 1e-4  # at Adam's usual 1e-8, one sentence moves a rare word's vector by a full step


@dataclass(frozen=True, slots=True)
class Validation:
    """`score` rises with quality. One within `tolerance` of the best counts as a tie, and the later wins."""

    score: Callable[[Progress], float]
    tolerance: float
    patience: int


class _Paused(Progress):
    """Keeps the training's own bar in place during validation, and the work open to cancelling."""

    def __init__(self, progress: Progress, done: int, total: int) -> None:
        self._repeat = lambda: progress.step("Training", done, total)

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        self._repeat()


def fit(
    network: nn.Module,
    loss: Callable[[np.ndarray], Tensor],
    *,
    n_examples: int,
    batch_size: int,
    epochs: int,
    learning_rate: float,
    validation: Validation | None,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    """Minimise `loss` with Adam, at a rate that warms up and then falls to 0. Ends on the best weights."""
    steps = math.ceil(n_examples / batch_size)
    total = epochs * steps
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, eps=_EPSILON, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * total), 1 - step / total)
    )
    progress.log(f"At most {epochs} epochs of {steps:,} steps, with up to {batch_size} examples a step.")
    best, kept_epoch, kept_weights = -math.inf, 0, None
    for epoch in range(1, epochs + 1):
        network.train()
        losses = []
        for step, chosen in enumerate(np.array_split(rng.permutation(n_examples), steps)):
            progress.step("Training", (epoch - 1) * steps + step, total)
            value = loss(chosen)
            value.backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(value.item())
        if not np.isfinite(losses).all():
            raise InputError(f"Training diverged in epoch {epoch}. Lower the learning rate.")
        score = validation.score(_Paused(progress, epoch * steps, total)) if validation else None
        progress.epoch(epoch, loss=float(np.mean(losses)), dev_auc=score)
        if validation is None or score is None:
            continue
        best = max(best, score)
        if score >= best - validation.tolerance:
            kept_epoch, kept_weights = epoch, deepcopy(network.state_dict())
        elif epoch - kept_epoch >= validation.patience:
            break
    if kept_weights is not None:
        network.load_state_dict(kept_weights)
        progress.log(f"Kept the weights of epoch {kept_epoch}.")
