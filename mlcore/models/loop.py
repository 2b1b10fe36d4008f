"""The training loop of every model: epochs, early stopping and checkpoints. It needs no torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlcore.errors import InputError
from mlcore.models.checkpoint import Checkpoint, Position, State
from mlcore.progress import Part, Progress


class Learner(Protocol):
    """It knows examples by their numbers."""

    def batches(self, rng: np.random.Generator, /) -> list[np.ndarray]:
        """Those of one epoch. Every epoch has as many."""

    def step(self, chosen: np.ndarray, rng: np.random.Generator, number: int, total: int) -> float:
        """Learn from a batch, and return its loss."""

    def weights(self) -> State:
        """What prediction needs."""

    def memory(self) -> State:
        """What else the next step depends on."""

    def restore(self, weights: State, memory: State | None = None) -> None: ...


@dataclass(frozen=True, slots=True)
class Validation:
    """`score` rises with quality. One within `tolerance` of the best counts as a tie, and the later wins.

    Without `patience`, the scores only draw the curve, and the last weights are kept.
    """

    score: Callable[[Progress], float]
    tolerance: float = 0
    patience: int | None = None
    every: int = 1


def random_batches(count: int, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    return np.array_split(rng.permutation(count), math.ceil(count / size))


def batches_by_length(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Texts of about one length need little padding. The noise varies their company."""
    order = np.argsort(lengths * rng.uniform(0.92, 1.08, len(lengths)))
    groups = np.array_split(order, math.ceil(len(order) / size))
    return [groups[at] for at in rng.permutation(len(groups))]


def fit(
    learner: Learner,
    *,
    epochs: int,
    seed: int,
    validation: Validation | None,
    checkpoint: Checkpoint,
    progress: Progress,
) -> None:
    """Ends on the best weights. Each step has its own random numbers, so a resumed run is the same run."""
    at, kept = _resume(learner, checkpoint, progress)
    for epoch in range(len(at.curve) + 1, epochs + 1):
        drawn = learner.batches(np.random.default_rng([seed, epoch]))
        steps, total = len(drawn), epochs * len(drawn)
        if epoch == 1:
            progress.log(f"At most {epochs} epochs of {steps:,} step{'s' * (steps > 1)}.")
        for index in range(len(at.losses), steps):
            if checkpoint.is_due():
                checkpoint.write(at, weights=learner.weights(), memory=learner.memory(), kept=kept)
            number = (epoch - 1) * steps + index
            progress.step("Training", number, total)
            rng = np.random.default_rng([seed, epoch, index + 1])
            at.losses.append(learner.step(drawn[index], rng, number, total))
        loss, score = float(np.mean(at.losses)), None
        if not np.isfinite(loss):
            raise InputError(f"Training diverged in epoch {epoch}. Lower the learning rate.")
        if validation and (epochs - epoch) % validation.every == 0:
            score = validation.score(Part(progress, "Training", epoch * steps, 0, total))
        at.curve, at.losses = [*at.curve, (loss, score)], []
        progress.epoch(epoch, loss=loss, dev_score=score)
        if validation is None or score is None or validation.patience is None:
            continue
        if score >= max(earlier or 0 for _, earlier in at.curve) - validation.tolerance:
            at.kept_epoch, kept = epoch, {name: array.copy() for name, array in learner.weights().items()}
        elif epoch - at.kept_epoch >= validation.patience:
            break
    if kept:
        learner.restore(kept)
        progress.log(f"Kept the weights of epoch {at.kept_epoch}.")


def _resume(learner: Learner, checkpoint: Checkpoint, progress: Progress) -> tuple[Position, State]:
    found = checkpoint.read(start=learner.weights())
    if found is None:
        return Position(), {}
    at, states = found
    learner.restore(states["weights"], states["memory"])
    for epoch, (loss, score) in enumerate(at.curve, 1):
        progress.epoch(epoch, loss=loss, dev_score=score)
    progress.log(f"Resuming an interrupted run at step {len(at.losses) + 1:,} of epoch {len(at.curve) + 1}.")
    return at, states["kept"]
