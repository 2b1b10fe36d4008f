"""iDepNN over the shortest path, with or without subtrees, and i-biRNN over the running text."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn import functional

from mlcore import arrays
from mlcore.bags.vocabulary import Vocabulary
from mlcore.models.checkpoint import Checkpoint
from mlcore.models.descent import Descent, seeded
from mlcore.models.hardware import best_device
from mlcore.models.loop import Validation, fit, random_batches
from mlcore.models.optimiser import Optimiser
from mlcore.models.saved import WEIGHTS
from mlcore.options import encoder_for
from mlcore.pairs.candidates import Pairs
from mlcore.pairs.forest import MARKERS, Forest
from mlcore.pairs.lexicon import starting_vectors
from mlcore.pairs.model import DevScore, PairModel
from mlcore.pairs.network import Inputs, Inventory, Network
from mlcore.pairs.settings import RecurrentSettings
from mlcore.progress import SILENT, Progress
from mlcore.tokens import hash_words

_RARE = 20
_MATRIX_RATE = 0.1
_MOST_TUNED = 5000
_PAIRS_AT_ONCE = 512
_CURVE_POINTS = 5


class Recurrent(PairModel):
    settings: RecurrentSettings
    vocabulary: Vocabulary
    inventory: Inventory

    def start(self, pairs: Pairs, progress: Progress) -> Inputs:
        """Build the network for these training pairs."""
        forest = Forest(pairs)
        texts = [one.text for one in pairs.documents]
        self.settings = replace(self.settings, encoder=encoder_for(self.settings.encoder, texts))
        self.vocabulary, vectors = starting_vectors(forest.words, self.settings, progress)
        numbers = Counter(self.vocabulary.numbers(hash_words(forest.words)).tolist())
        self.inventory = Inventory(
            [number for number, count in numbers.most_common(_MOST_TUNED) if number and count > 2],
            sorted(set(forest.tags)),
            sorted(set(forest.types)),
            sorted(name for name, count in Counter(forest.labels).items() if count >= _RARE),
        )
        self._build(vectors)
        return self.inputs(forest, progress)

    def inputs(self, forest: Forest, progress: Progress) -> Inputs:
        def numbered(values: Sequence[object], known: Sequence[object]) -> np.ndarray:
            number = {value: at for at, value in enumerate(known, 1)}
            return np.array([number.get(value, 0) for value in values] + [0] * len(MARKERS))

        known = self.inventory
        read = forest.running_text if self.name == "i-birnn" else forest.paths
        word = self.vocabulary.numbers(hash_words(forest.words))
        tuned = numbered(word.tolist(), known.tuned)
        tuned[-len(MARKERS) :] = len(known.tuned) + 1 + np.arange(len(MARKERS))
        return Inputs(
            forest,
            read(progress, markers=self.settings.markers),
            forest.closeness(),
            np.pad(word.astype(np.int64), (0, len(MARKERS))),
            tuned,
            numbered(forest.tags, known.tags),
            numbered(forest.types, known.types),
            numbered(forest.labels, known.labels),
        )

    def batches(self, inputs: Inputs, targets: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        chosen = self.drawn(inputs.forest.pairs, targets, rng)
        return [chosen[batch] for batch in random_batches(len(chosen), self.settings.batch_size, rng)]

    def optimiser(self) -> Optimiser:
        rate, named = self.settings.learning_rate, dict(self.network.named_parameters())
        # At the full rate, so many matrices would learn the training sentences by heart.
        matrices = [named.pop("subtrees.matrices")] if self.network.subtrees else []
        rates = [(named.values(), rate), (matrices, rate * _MATRIX_RATE)]
        return Optimiser(rates, warm_up=0.05, epsilon=1e-6, weight_decay=0.01, max_norm=1)

    def _build(self, vectors: np.ndarray) -> None:
        self.network = Network(
            self.settings, self.inventory, vectors, len(self.schema.names), subtrees=self.name == "idepnn-adp"
        ).to(best_device())

    def _fit(
        self,
        pairs: Pairs,
        targets: np.ndarray,
        dev_score: DevScore | None,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> None:
        settings = self.settings
        with seeded(settings.seed):
            inputs = self.start(pairs, progress)
            # A pair with several relations shares its probability among them.
            shares = torch.from_numpy(targets / targets.sum(axis=1, keepdims=True)).float()

            def loss(chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
                logits = self._logits(inputs, pairs, chosen)
                return functional.cross_entropy(logits, shares[chosen].to(logits))

            epochs = settings.epochs_for(len(self.drawn(pairs, targets, np.random.default_rng(0))))
            fit(
                Descent(self.network, self.optimiser(), partial(self.batches, inputs, targets), loss),
                epochs=epochs,
                seed=settings.seed,
                validation=dev_score and Validation(dev_score, every=math.ceil(epochs / _CURVE_POINTS)),
                checkpoint=checkpoint,
                progress=progress,
            )

    def _logits(self, inputs: Inputs, pairs: Pairs, chosen: np.ndarray) -> Tensor:
        logits = self.network(inputs, chosen)
        return logits.masked_fill(torch.from_numpy(~pairs.allowed[chosen]).to(logits.device), -1e4)

    @torch.inference_mode()
    def _probabilities(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        self.network.eval()
        inputs, found = self.inputs(Forest(pairs), SILENT), []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            progress.step("", start, len(pairs))
            chosen = np.arange(start, min(start + _PAIRS_AT_ONCE, len(pairs)))
            found.append(self._logits(inputs, pairs, chosen).softmax(dim=1).cpu().numpy())
        return np.concatenate(found)

    def _save(self, folder: Path) -> None:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        names = {"vocabulary": self.vocabulary.words, "inventory": arrays.as_json(self.inventory)}
        arrays.save(weights | names, folder / WEIGHTS)

    def _load(self, folder: Path) -> None:
        stored = arrays.load(folder / WEIGHTS)
        self.vocabulary = Vocabulary(stored.pop("vocabulary"))
        self.inventory = arrays.from_json(stored.pop("inventory"), Inventory)
        self._build(stored["vectors"])
        self.network.load_state_dict({name: torch.from_numpy(array) for name, array in stored.items()})
