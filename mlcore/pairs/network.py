"""From the words of a path, or of running text, to a score for each relation."""

from dataclasses import dataclass

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor, nn

from mlcore.models.dropout import QuickDropout
from mlcore.pairs.chains import Chains
from mlcore.pairs.forest import CLOSENESS_SIZE, MARKERS, Forest, Sequences
from mlcore.pairs.settings import RecurrentSettings
from mlcore.pairs.subtrees import Branches, Subtrees

# Adam moves every weight at one pace, and these few have much further to go than the others.
CLOSENESS_GAIN = 10


class Inventory(Struct):
    """What has a vector or a matrix of its own. All else shares number 0."""

    tuned: list[int]  # the words' numbers in the vocabulary
    tags: list[str]
    types: list[str]
    labels: list[str]


@dataclass(frozen=True, slots=True)
class Inputs:
    """Numbers for each word of a forest. The markers' come last, where negative items find them."""

    forest: Forest
    sequences: Sequences
    closeness: np.ndarray
    word: np.ndarray
    tuned: np.ndarray
    tag: np.ndarray
    type: np.ndarray
    label: np.ndarray


class Network(nn.Module):
    def __init__(
        self,
        settings: RecurrentSettings,
        inventory: Inventory,
        vectors: np.ndarray,
        n_classes: int,
        *,
        subtrees: bool,
    ) -> None:
        super().__init__()
        self.settings, size = settings, vectors.shape[1]
        self.vectors = nn.Buffer(torch.from_numpy(vectors))
        # What training adds to the commonest words' vectors. The markers have nothing else.
        self.changes = nn.Parameter(torch.zeros(1 + len(inventory.tuned) + len(MARKERS), size))
        nn.init.normal_(self.changes.data[-len(MARKERS) :], std=0.5)
        self.tags, self.types = (
            nn.Embedding(len(names) + 1, settings.tag_size) if shown else None
            for names, shown in ((inventory.tags, settings.part_of_speech), (inventory.types, settings.types))
        )
        self.subtrees = Subtrees(size, settings.subtree_size, len(inventory.labels) + 1) if subtrees else None
        size += (
            subtrees * settings.subtree_size + (settings.part_of_speech + settings.types) * settings.tag_size
        )
        self.chains = Chains(size, settings.hidden_size, settings.cell)
        self.dropout = QuickDropout()
        self.classifier = nn.Linear(settings.hidden_size, n_classes)
        self.closeness = nn.Parameter(torch.zeros(CLOSENESS_SIZE, n_classes)) if settings.closeness else None

    def forward(self, inputs: Inputs, chosen: np.ndarray) -> Tensor:
        items, lengths = inputs.sequences.of(chosen)
        if self.subtrees:
            branches = Branches.off(inputs.forest, inputs.label, items, lengths)
            words = self.word_vectors(inputs, np.concatenate([items, branches.words]))
            own, nodes = words.split([len(items), len(branches.words)])
            parts = [own, self.subtrees(branches, nodes, len(items))]
        else:
            parts = [self.word_vectors(inputs, items)]
        parts = [self.dropout.drop(torch.cat(parts, dim=1), self.settings.dropout, self.training)]
        tables = (self.tags, inputs.tag[items]), (self.types, inputs.type[items])
        parts += [table(self._tensor(numbers)) for table, numbers in tables if table]
        last = self.chains(torch.cat(parts, dim=1), lengths)
        logits = self.classifier(self.dropout.drop(last, self.settings.dropout, self.training))
        if self.closeness is None:
            return logits
        return logits.addmm(self._tensor(inputs.closeness[chosen]), self.closeness, alpha=CLOSENESS_GAIN)

    def word_vectors(self, inputs: Inputs, items: np.ndarray) -> Tensor:
        kept = (items < 0) | (
            torch.rand(len(items)).numpy() >= self.settings.word_dropout if self.training else True
        )
        word, tuned = (self._tensor(numbers[items] * kept) for numbers in (inputs.word, inputs.tuned))
        return self.vectors.index_select(0, word) + nn.functional.embedding(tuned, self.changes)

    def _tensor(self, numbers: np.ndarray) -> Tensor:
        return torch.from_numpy(numbers).to(self.vectors.device)
