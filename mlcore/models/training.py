"""From labelled rows to a trained bag model."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn import functional

from mlcore.candidates import Candidates, distinct_candidates
from mlcore.data import NA, Relation, Row, pair_fraction
from mlcore.errors import InputError
from mlcore.metrics import facts_of, held_out
from mlcore.models.bag_model import BagModel
from mlcore.models.bags import Bags
from mlcore.models.loop import Validation, fit
from mlcore.models.network import NETWORKS
from mlcore.models.optimiser import Optimiser
from mlcore.models.sentences import Sentences, pack
from mlcore.models.settings import BagSettings
from mlcore.models.word_vectors import starting_vectors
from mlcore.progress import Progress

_HELD_OUT_SHARE = 0.1
_HELD_OUT_ROWS = 30_000
_HELD_OUT_FACTS = 100  # with fewer, the choice of epoch is noise and the rows are better spent on training
_STEPS_PER_EPOCH = 32
_EPSILON = 1e-4  # at Adam's usual 1e-8, one sentence moves a rare word's vector by a full step
_LABEL_SMOOTHING = 0.1  # distant labels are often wrong, so none is fitted to certainty


def train_bag_model(
    name: str,
    rows: Sequence[Row],
    dev: Sequence[Row],
    declared: Sequence[Relation],
    settings: BagSettings,
    progress: Progress,
) -> BagModel:
    """If `dev` holds no fact, pairs of `rows` may be held out to stop early on."""
    relations = _relations(rows)
    if not facts_of(dev):
        rows, dev = _hold_out(rows, progress)
    rng = np.random.default_rng(settings.seed)
    candidates = distinct_candidates(rows, progress)
    bags, labels = _labelled_bags(rows, candidates, relations)
    sentences = pack(candidates.rows, max_length=settings.max_length, progress=progress)
    vocabulary, vectors = starting_vectors(sentences, settings, rng, progress)
    sentences = sentences.numbered(vocabulary, progress)
    settings = replace(settings, word_size=vectors.shape[1])

    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        network = NETWORKS[name](settings, n_words=len(vocabulary), n_relations=len(relations))
        network.inputs.words.data.copy_(torch.from_numpy(vectors))
        model = BagModel(name, settings, relations, vocabulary, network)
        progress.log(f"Computing on {model.device} in {str(model.dtype).removeprefix('torch.')}.")
        progress.log(
            f"Training on {len(sentences):,} sentences in {len(bags):,} bags, with {len(relations):,} "
            f"relations and {len(vocabulary.words):,} words. "
            f"{sentences.cropped:,} sentences were cropped to {settings.max_length} tokens."
        )
        _fit(model, sentences, bags, labels, _validation(model, dev, progress), rng, progress)
    return model


def _relations(rows: Sequence[Row]) -> list[str]:
    relations = sorted({row.relation for row in rows})
    if not relations:
        raise InputError("There are no labels to train on. Import or align some data first.")
    if relations == [NA]:
        raise InputError("Every training label is NA. Add labels that have a relation, or more triples.")
    if len(relations) == 1:
        raise InputError(
            f"Every training label is {relations[0]}, so there is nothing to tell it from. "
            "Add NA labels or another relation, or reject some wrong labels."
        )
    return relations


def _hold_out(rows: Sequence[Row], progress: Progress) -> tuple[Sequence[Row], Sequence[Row]]:
    """Split off dev rows by unordered pair, if there are enough facts for that."""
    share = min(_HELD_OUT_SHARE, _HELD_OUT_ROWS / len(rows))
    kept: list[Row] = []
    dev: list[Row] = []
    for done, row in enumerate(rows):
        if done % 20_000 == 0:
            progress.step("Holding out dev pairs", done, len(rows))
        (dev if pair_fraction(*row.pair, purpose="early stopping") < share else kept).append(row)
    if len(facts_of(dev)) < _HELD_OUT_FACTS:
        progress.log("There are too few facts to hold some out, so training will not stop early.")
        return rows, ()
    progress.log(f"No dev facts were given, so {len(dev):,} of {len(rows):,} labels are held out by pair.")
    return kept, dev


def _labelled_bags(
    rows: Sequence[Row], candidates: Candidates, relations: list[str]
) -> tuple[Bags, np.ndarray]:
    """One training bag for each pair and relation, and the number of that relation."""
    numbers = {relation: number for number, relation in enumerate(relations)}
    n = len(relations)
    distinct = np.unique(candidates.of_row * n + np.array([numbers[row.relation] for row in rows]))
    sentence, relation = np.divmod(distinct, n)
    keys, bag = np.unique(candidates.pair[sentence] * n + relation, return_inverse=True)
    return Bags.group(sentence, bag), keys % n


def _validation(model: BagModel, dev: Sequence[Row], progress: Progress) -> Validation | None:
    if not dev:
        return None
    prepared = model.prepare(dev, progress)
    gold = [row for row in dev if row.relation != NA]
    return Validation(
        score=lambda quiet: held_out(model.predict_prepared(prepared, quiet), gold).auc,
        tolerance=1 / len(facts_of(gold)),
        patience=model.settings.patience,
    )


def _epochs_for(sentences: int) -> int:
    """Ten times the data gets half the passes: 29 for 300 sentences, 10 for 10,000 and 3 for 500,000."""
    return int(np.clip(round(160 * sentences**-0.3), 3, 40))


def _fit(
    model: BagModel,
    sentences: Sentences,
    bags: Bags,
    labels: np.ndarray,
    validation: Validation | None,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    settings, network, device = model.settings, model.network, model.device

    def loss(chosen: np.ndarray) -> Tensor:
        members, bag = bags.draw(chosen, settings.max_bag, rng)
        targets = torch.from_numpy(labels[chosen]).to(device)
        vectors = network(sentences.batch(members, device), model.dtype)
        logits = network.aggregation(vectors, torch.from_numpy(bag).to(device), targets)
        return functional.cross_entropy(logits, targets, label_smoothing=_LABEL_SMOOTHING)

    batch_size = min(settings.batch_size, max(8, math.ceil(len(bags) / _STEPS_PER_EPOCH)))
    fit(
        network,
        loss,
        batches=lambda: np.array_split(rng.permutation(len(bags)), math.ceil(len(bags) / batch_size)),
        epochs=settings.epochs or _epochs_for(len(sentences)),
        optimiser=Optimiser([(network.parameters(), settings.learning_rate)], warm_up=0.05, epsilon=_EPSILON),
        validation=validation,
        progress=progress,
    )
