"""Bag aggregation: relation scores for each bag, from the vectors of its sentences.

The classifier is linear, so prediction mixes the sentences' logits in place of their much wider vectors.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.bags.segments import segment_argmax, segment_max, segment_softmax, segment_sum

_LABEL_SMOOTHING = 0.1  # distant labels are often wrong, so none is fitted to certainty
_RANK = 128
_GROUP = 5


class Encoded(NamedTuple):
    vectors: Tensor  # (n_sentences, width)
    names: tuple[Tensor, Tensor] | None = None  # the mean word vectors of head and tail


class Lesson(NamedTuple):
    """The bags of one training step."""

    bag: Tensor  # of each sentence
    given: Tensor  # (n_sentences, n_relations): its own labels
    label: Tensor  # of each bag, as are the next two
    holds: Tensor
    direct: Tensor


@dataclass(frozen=True, slots=True)
class Evidence:
    logits: Tensor  # (n_sentences, 1 or n_relations, n_relations): once, or as read for each relation
    keys: Tensor  # (n_sentences, any): what else the aggregation weighs a sentence by

    def __getitem__(self, chosen: Tensor | np.ndarray) -> "Evidence":
        return Evidence(self.logits[chosen], self.keys[chosen])


class Average(nn.Module):
    """AVE, and what the others share. They differ in how well a sentence matches its bag."""

    attends = False

    def __init__(self, *, width: int, word_size: int, n_relations: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(width, n_relations)

    def forward(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        """Training logits (n_bags, n_relations)."""
        return self.classifier(self.dropout(self.bag_vectors(encoded, lesson)))

    def bag_vectors(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        n_bags = len(lesson.label)
        weights = segment_softmax(self.training_match(encoded, lesson), lesson.bag, n_bags)
        return segment_sum(weights * encoded.vectors, lesson.bag, n_bags)

    def loss(self, logits: Tensor, lesson: Lesson) -> Tensor:
        losses = functional.cross_entropy(
            logits, lesson.label, label_smoothing=_LABEL_SMOOTHING, reduction="none"
        )
        if not lesson.holds.all():
            others = logits.scatter(1, lesson.label[:, None], -torch.inf).logsumexp(1)
            losses = torch.where(lesson.holds, losses, logits.logsumexp(1) - others)
        return losses.mean()

    def training_match(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        """(n_sentences, 1)"""
        return self.keys(encoded)

    def keys(self, encoded: Encoded) -> Tensor:
        return encoded.vectors.new_zeros(len(encoded.vectors), 1)

    def match(self, evidence: Evidence, bag: Tensor, n_bags: int) -> Tensor:
        """(n_sentences, 1 or n_relations)"""
        return evidence.keys

    def evidence(self, encoded: Encoded) -> Evidence:
        """In float64 the order of a sum, which varies with the batch, does not show in a float32 score."""
        weight, bias = self.classifier.weight.double(), self.classifier.bias.double()
        logits = functional.linear(encoded.vectors.double(), weight, bias)
        return Evidence(logits[:, None], self.keys(encoded))

    def weights(self, evidence: Evidence, bag: Tensor, n_bags: int) -> Tensor:
        """(n_sentences, n_relations): each sentence's share of its bag, for each relation."""
        weights = segment_softmax(self.match(evidence, bag, n_bags).double(), bag, n_bags)
        return weights.expand(-1, evidence.logits.shape[2])

    def alone(self, evidence: Evidence) -> Tensor:
        """Each sentence's scores as a bag of one."""
        scores = evidence.logits.softmax(2)
        return scores[:, 0] if scores.shape[1] == 1 else scores.diagonal(dim1=1, dim2=2)

    def scores(self, evidence: Evidence, bag: Tensor, n_bags: int) -> Tensor:
        """(n_bags, n_relations): the probability of each relation, under that relation's weights."""
        # Most bags hold one sentence, whose weight is 1 for every relation.
        scores = segment_sum(self.alone(evidence), bag, n_bags)
        shared = torch.bincount(bag, minlength=n_bags)[bag] > 1
        larger, bag = bag[shared].unique(return_inverse=True)
        evidence = evidence[shared]
        weights, logits = self.weights(evidence, bag, len(larger)), evidence.logits
        for relation in range(logits.shape[2]):
            read = logits[:, relation % logits.shape[1]]
            mixed = segment_sum(weights[:, relation, None] * read, bag, len(larger))
            scores[larger, relation] = mixed.softmax(1)[:, relation]
        return scores


class Best(Average):
    """ONE: a bag is its likeliest sentence (Zeng et al. 2015). On bags of one it is plain training."""

    def bag_vectors(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        return encoded.vectors.index_select(0, self._best(encoded, lesson))

    def scores(self, evidence: Evidence, bag: Tensor, n_bags: int) -> Tensor:
        return segment_max(self.alone(evidence), bag, n_bags)

    @torch.no_grad()
    def _best(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        own = self.classifier(encoded.vectors).log_softmax(1).gather(1, lesson.label[lesson.bag, None])
        return segment_argmax(own, lesson.bag, len(lesson.label))[:, 0]


class Selective(Average):
    """ATT: each relation weighs a bag's sentences with its own row of the classifier (Lin et al. 2016)."""

    attends = True

    def __init__(self, *, width: int, **sizes: Any) -> None:
        super().__init__(width=width, **sizes)
        self.diagonal = nn.Parameter(torch.ones(width))

    def training_match(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        queries = (self.classifier.weight * self.diagonal).index_select(0, lesson.label[lesson.bag])
        return (encoded.vectors * queries).sum(1, keepdim=True)

    def keys(self, encoded: Encoded) -> Tensor:
        return functional.linear(encoded.vectors.double(), (self.classifier.weight * self.diagonal).double())


class CrossBag(Selective):
    """BAG-ATT: bags with one label are weighed by their likeness to each other (Ye and Ling 2019).

    Half of the steps do without, since prediction has only single bags.
    """

    def bag_vectors(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        vectors = super().bag_vectors(encoded, lesson)
        if torch.rand(()) < 0.5:
            return vectors
        every = torch.arange(len(vectors), device=vectors.device)
        kind = torch.where(lesson.direct, -1 - every, lesson.label)
        alike = kind[:, None] == kind
        turn = alike.tril(-1).sum(1) // _GROUP
        together, unit = alike & (turn[:, None] == turn), functional.normalize(vectors)
        likeness = (unit @ unit.T * together).sum(1)
        return likeness.masked_fill(~together, -torch.inf).softmax(1) @ vectors


class Relevance(Best):
    """WN: sentences are weighed by their likeness to the bag's likeliest one (Yuan et al. 2019)."""

    attends = True
    bag_vectors, scores = Average.bag_vectors, Average.scores

    def training_match(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        unit = self.keys(encoded)
        return (unit * unit.index_select(0, self._best(encoded, lesson)[lesson.bag])).sum(1, keepdim=True)

    def keys(self, encoded: Encoded) -> Tensor:
        return functional.normalize(encoded.vectors)

    def match(self, evidence: Evidence, bag: Tensor, n_bags: int) -> Tensor:
        best, unit = segment_argmax(self.alone(evidence), bag, n_bags)[bag], evidence.keys
        return torch.stack([(unit * unit[column]).sum(1) for column in best.T], dim=1)


class EntityQuery(Average):
    """EATT: the query is a bilinear function of the two names, of low rank (Li et al.)."""

    attends = True

    def __init__(self, *, width: int, word_size: int, **sizes: Any) -> None:
        super().__init__(width=width, word_size=word_size, **sizes)
        self.head, self.tail = (nn.Linear(word_size, _RANK, bias=False) for _ in range(2))
        self.query = nn.Linear(_RANK, width)

    def keys(self, encoded: Encoded) -> Tensor:
        assert encoded.names
        query = self.query(self.head(encoded.names[0]) * self.tail(encoded.names[1])).tanh()
        return (encoded.vectors * query).sum(1, keepdim=True) / query.shape[1] ** 0.5


class EntityDifference(Average):
    """APCNN: a sentence is weighed beside head minus tail (Ji et al. 2017)."""

    attends = True

    def __init__(self, *, width: int, word_size: int, **sizes: Any) -> None:
        super().__init__(width=width, word_size=word_size, **sizes)
        self.weigh = nn.Linear(width + word_size, 1, bias=False)

    def keys(self, encoded: Encoded) -> Tensor:
        assert encoded.names
        return self.weigh(torch.cat([encoded.vectors, encoded.names[0] - encoded.names[1]], 1).tanh())


AGGREGATIONS: dict[str, type[Average]] = {
    "plain": Best,
    "one": Best,
    "ave": Average,
    "att": Selective,
    "cross-bag": CrossBag,
    "relevance": Relevance,
    "eatt": EntityQuery,
    "difference": EntityDifference,
}
