"""From annotated documents to a trained SpERT."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn import functional

from mlcore.data import NA, Document, Relation
from mlcore.models.checkpoint import Checkpoint
from mlcore.models.descent import Descent, seeded
from mlcore.models.hardware import best_device, compute_dtype
from mlcore.models.loop import Validation, batches_by_length, fit
from mlcore.models.optimiser import Optimiser
from mlcore.models.pretrained_encoder import PretrainedEncoder
from mlcore.options import encoder_for
from mlcore.progress import Progress
from mlcore.ragged import offsets_of
from mlcore.spert.examples import ANY_TYPE, Example, examples_of
from mlcore.spert.model import Spert, with_places
from mlcore.spert.network import Encoded
from mlcore.spert.schema import Schema
from mlcore.spert.settings import SpertSettings

_CURVE_POINTS = 5
_DEV_DOCUMENTS = 500


def train_spert(
    name: str,
    documents: Sequence[Document],
    dev: Sequence[Document],
    relations: Sequence[Relation],
    settings: SpertSettings,
    checkpoint: Checkpoint,
    progress: Progress,
) -> Spert:
    """`dev` only draws the curve."""
    if settings.train_on_dev:
        documents, dev = [*documents, *dev], ()
    progress.step("Reading the annotations")
    schema = Schema.of(documents, relations)
    settings = replace(
        settings,
        encoder=encoder_for(settings.encoder, [one.text for one in documents]),
        max_width=settings.max_width or schema.max_width,
    )
    progress.step("Loading the encoder")
    with seeded(settings.seed):
        encoder = PretrainedEncoder(settings.encoder, compute_dtype(settings.precision, best_device()))
        if settings.pretrained != "all":
            encoder.forget(keep_embeddings=settings.pretrained == "embeddings")
        model = Spert(settings, schema, encoder)
        progress.step("Reading the text")
        examples = list(examples_of(documents, model.passages(documents), schema))
        _describe(model, documents, examples, progress)
        with encoder.tuning(
            np.concatenate([example.passage.subwords for example in examples]), settings.word_dropout
        ):
            _fit(model, examples, [one for one in dev if one.complete][:_DEV_DOCUMENTS], checkpoint, progress)
    return model


def _describe(
    model: Spert, documents: Sequence[Document], examples: list[Example], progress: Progress
) -> None:
    weights = model.encoder.model
    progress.log(f"Tuning {model.settings.encoder} on {weights.device} in {str(weights.dtype)[6:]}.")
    progress.log(
        f"Training on {len(examples):,} passages of {len(documents):,} documents, of which "
        f"{sum(document.complete for document in documents):,} are complete, with "
        f"{sum(len(document.mentions) for document in documents):,} mentions and "
        f"{sum(label.relation != NA for document in documents for label in document.labels):,} labels. "
        f"Mentions may have {model.settings.max_width} words, and related ones may be "
        f"{model.schema.sentence_range} sentences apart."
    )
    if not model.schema.finds_mentions:
        progress.log("No document is complete, so this model relates given mentions and finds none itself.")


def _fit(
    model: Spert, examples: list[Example], dev: list[Document], checkpoint: Checkpoint, progress: Progress
) -> None:
    settings = model.settings
    lengths = np.array([len(example.passage.subwords) for example in examples])
    epochs = settings.epochs_for(len(examples))

    def dev_f1(quiet: Progress) -> float:
        return model.evaluate(dev, quiet).relation_f1

    descent = Descent(
        nn.ModuleList([model.encoder, model.classifiers]),
        Optimiser.for_tuning(
            (model.encoder.parameters(), settings.learning_rate),
            (model.classifiers.parameters(), settings.head_learning_rate),
            bias_correction=settings.bias_correction,
        ),
        lambda rng: batches_by_length(lengths, settings.batch_size, rng),
        lambda chosen, rng: _loss(model, [examples[at].with_negatives(settings, rng) for at in chosen]),
    )
    fit(
        descent,
        epochs=epochs,
        seed=settings.seed,
        validation=Validation(dev_f1, every=math.ceil(epochs / _CURVE_POINTS)) if dev else None,
        checkpoint=checkpoint,
        progress=progress,
    )


def _loss(model: Spert, examples: list[Example]) -> Tensor:
    encoded = Encoded(model.encoder, [example.passage for example in examples])
    spans = with_places([example.spans for example in examples])
    vectors = model.classifiers.vectors(encoded, spans)
    logs = model.classifiers.span_logits(encoded, spans, vectors).log_softmax(dim=1)
    classes = torch.from_numpy(np.concatenate([example.classes for example in examples])).to(logs.device)
    own = logs.gather(1, classes.clamp(min=0)[:, None])[:, 0]
    loss = -torch.where(classes == ANY_TYPE, logs[:, 1:].logsumexp(dim=1), own).sum() / max(1, len(spans))

    firsts = offsets_of(np.array([len(example.spans) for example in examples]))
    pairs = np.concatenate([example.pairs + first for example, first in zip(examples, firsts, strict=False)])
    if len(pairs) and model.schema.relations:
        logits = model.classifiers.pair_logits(encoded, spans, vectors, pairs)
        targets = torch.from_numpy(np.concatenate([example.targets for example in examples])).to(logits)
        loss = loss + functional.binary_cross_entropy_with_logits(logits, targets)
    return loss
