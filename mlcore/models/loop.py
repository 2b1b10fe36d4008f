"""The training loop of every neural model. It knows examples only by their numbers."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from mlcore.errors import InputError
from mlcore.models.optimiser import Optimiser
from mlcore.progress import Part, Progress


@dataclass(frozen=True, slots=True)
class Validation:
    """`score` rises with quality. One within `tolerance` of the best counts as a tie, and the later wins.

    Without `patience`, the scores only draw the curve, and the last weights are kept.
    """

    score: Callable[[Progress], float]
    tolerance: float = 0
    patience: int | None = None
    every: int = 1


def fit(
    network: nn.Module,
    loss: Callable[[np.ndarray], Tensor],
    *,
    batches: Callable[[], list[np.ndarray]],
    epochs: int,
    optimiser: Optimiser,
    validation: Validation | None,
    progress: Progress,
) -> None:
    """Minimise `loss` over `batches`, which are drawn anew for each epoch. Ends on the best weights."""
    best, kept_epoch, kept_weights = -math.inf, 0, None
    for epoch in range(1, epochs + 1):
        drawn = batches()
        steps, total = len(drawn), epochs * len(drawn)
        if epoch == 1:
            size = max(map(len, drawn))
            progress.log(f"At most {epochs} epochs of {steps:,} steps, with up to {size} examples a step.")
        network.train()
        losses = []
        for step, chosen in enumerate(drawn, (epoch - 1) * steps):
            progress.step("Training", step, total)
            value = loss(chosen)
            value.backward()
            optimiser.step(step, total)
            losses.append(value.item())
        if not np.isfinite(losses).all():
            raise InputError(f"Training diverged in epoch {epoch}. Lower the learning rate.")
        score = None
        if validation and (epochs - epoch) % validation.every == 0:
            score = validation.score(Part(progress, "Training", epoch * steps, 0, total))
        progress.epoch(epoch, loss=float(np.mean(losses)), dev_score=score)
        if validation is None or score is None or validation.patience is None:
            continue
        best = max(best, score)
        if score >= best - validation.tolerance:
            kept_epoch, kept_weights = epoch, deepcopy(network.state_dict())
        elif epoch - kept_epoch >= validation.patience:
            break
    if kept_weights is not None:
        network.load_state_dict(kept_weights)
        progress.log(f"Kept the weights of epoch {kept_epoch}.")
