"""A second opinion on pairs within a sentence, from an entailment model tuned on them. It loads torch."""

from functools import partial

import numpy as np
import torch
from scipy.special import expit, logit
from torch import Tensor, nn

from mlcore.flags.entailer import Entailer
from mlcore.flags.questions import Question, models_for, question
from mlcore.flags.wordings import wording_from_name
from mlcore.models.checkpoint import Checkpoint
from mlcore.models.descent import Descent
from mlcore.models.dropout import QuickDropout
from mlcore.models.loop import batches_by_length, fit
from mlcore.models.optimiser import Optimiser
from mlcore.models.pretrained_encoder import expect
from mlcore.pairs.candidates import Pairs, Schema, as_rows
from mlcore.pairs.settings import MOST_CLAIMS, PairSettings
from mlcore.progress import Part, Progress

_WORTH_ASKING = 0.02
_EPOCHS, _BATCH, _RATE = 2, 8, 3e-5


def tuned(
    schema: Schema,
    pairs: Pairs,
    targets: np.ndarray,
    settings: PairSettings,
    checkpoint: Checkpoint,
    progress: Progress,
) -> tuple[Entailer, float] | None:
    """With the log odds that undo its sampling. None unless sentences hold both true and false claims."""
    possible = pairs.allowed[:, 1:] & (pairs.distance == 0)[:, None]
    rng = np.random.default_rng(settings.seed)
    true, false = (rng.permutation(np.argwhere(possible & (targets[:, 1:] == side))) for side in (1, 0))
    if not (len(true) and len(false)):
        return None
    some_true = true[: MOST_CLAIMS // 3]
    some_false = false[: min(settings.negatives * len(some_true), MOST_CLAIMS - len(some_true))]
    progress.step("Loading the entailment model")
    entailer = Entailer(models_for([one.text[:500] for one in pairs.documents[:200]])[-1])
    questions = _questions(schema, pairs, np.concatenate([some_true, some_false]))
    progress.log(
        f"Tuning the entailment model on {len(some_true):,} true and {len(some_false):,} false claims."
    )
    _tune(
        entailer, questions, np.arange(len(questions)) < len(some_true), settings.seed, checkpoint, progress
    )
    return entailer, float(np.log(len(some_false) / len(false) * len(true) / len(some_true)))


def _tune(
    entailer: Entailer,
    questions: list[Question],
    holds: np.ndarray,
    seed: int,
    checkpoint: Checkpoint,
    progress: Progress,
) -> None:
    """Its layers and its classifier learn, but not its embeddings."""
    model, encoded = entailer.model, entailer.encode(questions)
    layers = next(part for part in model.base_model.modules() if isinstance(part, nn.ModuleList))
    model.requires_grad_(True).base_model.requires_grad_(False)
    layers.requires_grad_(True)

    def loss(chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
        rows = {key: [values[at] for at in chosen] for key, values in encoded.items()}
        inputs = entailer.tokenizer.pad(rows, return_tensors="pt").to(entailer.device)
        expect(model.base_model, inputs["input_ids"].shape[1])
        odds = entailer.odds(model(**inputs).logits)
        return nn.functional.binary_cross_entropy_with_logits(odds, torch.from_numpy(holds[chosen]).to(odds))

    batches = partial(batches_by_length, np.array(list(map(len, encoded["input_ids"]))), _BATCH)
    learner = Descent(model, Optimiser.for_tuning((model.parameters(), _RATE)), batches, loss)
    with QuickDropout():
        part = Part(progress, "Tuning the entailment model", 0, 1, 1)  # Its epochs are not the run's.
        fit(learner, epochs=_EPOCHS, seed=seed, validation=None, checkpoint=checkpoint, progress=part)
    expect(model.base_model, model.config.max_position_embeddings)
    model.eval().requires_grad_(False)


def blend(
    entailer: Entailer, schema: Schema, pairs: Pairs, scores: np.ndarray, weight: float, progress: Progress
) -> None:
    """Move the log odds of the likely `scores` towards its own."""
    related = scores[:, 1:]
    asked = (related > _WORTH_ASKING) & (pairs.distance == 0)[:, None]
    if asked.any():
        questions = _questions(schema, pairs, np.argwhere(asked))
        odds = entailer.ask(questions, lambda: progress.step("Asking the entailment model"))
        own = logit(related[asked].clip(max=0.9999))
        related[asked] = expit((1 - weight) * own + weight * (odds + schema.entailment_offset))


def _questions(schema: Schema, pairs: Pairs, cells: np.ndarray) -> list[Question]:
    """Each cell is the place of a pair and of a relation."""
    wordings = [one.wording or wording_from_name(one.name) for one in schema.relations]
    return [
        question(row, wordings[at]) for row, at in zip(as_rows(pairs[cells[:, 0]]), cells[:, 1], strict=True)
    ]
