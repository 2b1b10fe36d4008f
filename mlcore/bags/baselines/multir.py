"""An averaged perceptron whose sentences have hidden labels (Hoffmann et al. 2011)."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from mlcore.bags.baselines.linear import LinearModel, logits
from mlcore.bags.groups import Bags
from mlcore.bags.lessons import Labels
from mlcore.data import NA
from mlcore.models.checkpoint import State
from mlcore.models.loop import random_batches
from mlcore.ragged import firsts_of

_STEPS_PER_EPOCH = 500
_MAX_BAG = 100


class MultiR(LinearModel):
    def _start(self, features: sparse.csr_array, labels: Labels) -> State:
        self._features, self._labels = features, labels
        self._bags = Bags.group(np.arange(len(labels.pair)), labels.pair)
        self._is_na = np.array(self.relations) == NA
        # Each change times its step is all that the average over the steps needs.
        return {"current": np.zeros_like(self.matrix), "timed": np.zeros(self.matrix.shape)}

    def batches(self, rng: np.random.Generator, /) -> list[np.ndarray]:
        drawn = random_batches(len(self._bags), max(8, len(self._bags) // _STEPS_PER_EPOCH), rng)
        self._steps = len(drawn)
        return drawn

    def step(self, chosen: np.ndarray, rng: np.random.Generator, number: int, total: int) -> float:
        """Its loss is the share of bags that were labelled wrongly."""
        members, bag = self._bags.draw(chosen, _MAX_BAG, rng)
        features, labels = self._features[members], self._labels
        given, confirmed = labels.given[members].toarray(), labels.confirmed[members].toarray()
        allowed = np.where(confirmed.any(axis=1, keepdims=True), confirmed, given | self._is_na)
        scores = logits(features, self.state["current"])
        guessed, every, firsts = scores.argmax(axis=1), np.arange(len(bag)), firsts_of(bag)

        found = np.logical_or.reduceat(guessed[:, None] == np.arange(len(self.relations)), firsts)
        wrong = (np.logical_or.reduceat(given & allowed & ~self._is_na, firsts) & ~found).any(axis=1)
        wrong |= np.logical_or.reduceat(~allowed[every, guessed], firsts)
        wanted = _explanation(np.where(allowed, scores, -np.inf), given & allowed & ~self._is_na, bag)
        changed = np.flatnonzero(wrong[bag] & (wanted != guessed))
        entries = features[changed].tocoo()
        rows = np.concatenate([entries.col, np.full(len(changed), len(self.matrix) - 1)])
        owners = changed[np.concatenate([entries.row, np.arange(len(changed))])]
        values = np.concatenate([entries.data, np.full(len(changed), 0.1, np.float32)])
        for sign, classes in ((1, wanted), (-1, guessed)):
            np.add.at(self.state["current"], (rows, classes[owners]), sign * values)
            np.add.at(self.state["timed"], (rows, classes[owners]), sign * number * values.astype(float))
        if (number + 1) % self._steps == 0:
            self.matrix = (self.state["current"] - self.state["timed"] / (number + 1)).astype(np.float32)
        return float(wrong.mean())

    def _scores(self, evidence: sparse.csr_array, bag: np.ndarray) -> np.ndarray:
        """A perceptron has no probabilities. This is the best sentence's lead over any other relation."""
        scores = logits(evidence.astype(np.float64), self.matrix)
        second, first = np.partition(scores, -2, axis=1)[:, -2:].T
        lead = scores - np.where(scores == first[:, None], second[:, None], first[:, None])
        return expit(np.maximum.reduceat(lead, firsts_of(bag)))


def _explanation(scores: np.ndarray, facts: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """The best labels that use each fact of a bag: it goes to the free sentence that loses least by it."""
    labels, losses = scores.argmax(axis=1), scores.max(axis=1, keepdims=True) - scores
    free = np.ones(len(bag), bool)
    for relation in np.flatnonzero(facts.any(axis=0)):
        able = np.flatnonzero(facts[:, relation] & free)
        able = able[np.lexsort((losses[able, relation], bag[able]))]
        best = able[firsts_of(bag[able])]
        labels[best], free[best] = relation, False
    return labels
