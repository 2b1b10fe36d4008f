"""Bag aggregation: relation scores for each bag, from the vectors of its sentences."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.models.segments import segment_softmax, segment_sum


class SelectiveAttention(nn.Module):
    """Each relation weighs a bag's sentences with its own row of the classifier (Lin et al. 2016).

    `bag` gives the bag of each sentence. Prediction has two steps, so that a bag of any size can be
    encoded in parts: `evidence` for each sentence, then `scores` or `weights` over all of it.
    """

    def __init__(self, *, width: int, n_relations: int, dropout: float) -> None:
        super().__init__()
        self.diagonal = nn.Parameter(torch.ones(width))
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(width, n_relations)

    def forward(self, sentences: Tensor, bag: Tensor, labels: Tensor) -> Tensor:
        """Training logits (n_bags, n_relations), with each bag's label as the query."""
        queries = (self.classifier.weight * self.diagonal).index_select(0, labels[bag])
        weights = segment_softmax((sentences * queries).sum(1, keepdim=True), bag, len(labels))
        return self.classifier(self.dropout(segment_sum(weights * sentences, bag, len(labels))))

    def evidence(self, sentences: Tensor) -> Tensor:
        """(n_sentences, 2, n_relations): the match with each query, and the sentence's own logits.

        In float64 the order of a sum, which varies with the batch, does not show in a float32 score.
        """
        sentences, weight = sentences.double(), self.classifier.weight.double()
        matches = functional.linear(sentences, weight * self.diagonal)
        return torch.stack([matches, functional.linear(sentences, weight) + self.classifier.bias], dim=1)

    def weights(self, evidence: Tensor, bag: Tensor, n_bags: int) -> Tensor:
        """(n_sentences, n_relations): each sentence's share of its bag under each query."""
        return segment_softmax(evidence[:, 0], bag, n_bags)

    def scores(self, evidence: Tensor, bag: Tensor, n_bags: int) -> Tensor:
        """(n_bags, n_relations): the probability of each relation, under that relation's query."""
        logits = evidence[:, 1]
        # Most bags hold one sentence, whose weight is 1 under every query.
        scores = segment_sum(logits, bag, n_bags).softmax(1)
        shared = torch.bincount(bag, minlength=n_bags)[bag] > 1
        larger, bag = bag[shared].unique(return_inverse=True)
        weights, logits = self.weights(evidence[shared], bag, len(larger)), logits[shared]
        # The classifier is linear, so the weights can mix logits in place of the much wider vectors.
        for relation in range(logits.shape[1]):
            mixed = segment_sum(weights[:, relation, None] * logits, bag, len(larger))
            scores[larger, relation] = mixed.softmax(1)[:, relation]
        return scores
