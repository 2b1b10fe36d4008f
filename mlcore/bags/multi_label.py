"""Aggregations with a sigmoid for each relation, so that a pair's relations do not compete."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.bags.aggregation import Average, Encoded, Evidence, Lesson
from mlcore.bags.segments import segment_max, segment_softmax, segment_sum


class MultiLabelMaximum(Average):
    """It is trained on bags of one, and a larger bag scores as its best sentence."""

    def __init__(self, *, n_relations: int, **sizes: Any) -> None:
        super().__init__(n_relations=n_relations, **sizes)
        nn.init.constant_(self.classifier.bias, -math.log(n_relations - 1))  # one relation holds, on average

    def loss(self, logits: Tensor, lesson: Lesson) -> Tensor:
        targets = _held(lesson).to(logits)
        losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return torch.where(lesson.direct, losses.gather(1, lesson.label[:, None])[:, 0], losses.sum(1)).mean()

    def alone(self, evidence: Evidence) -> Tensor:
        return evidence.logits[:, 0].sigmoid()

    def scores(self, evidence: Evidence, bag: Tensor, n_bags: int) -> Tensor:
        return segment_max(self.alone(evidence), bag, n_bags)


class MultiLabelAttention(MultiLabelMaximum):
    """Each relation has its own query, in training as in prediction."""

    attends = True

    def __init__(self, *, width: int, n_relations: int, **sizes: Any) -> None:
        super().__init__(width=width, n_relations=n_relations, **sizes)
        self.diagonal = nn.Parameter(torch.ones(width))

    def forward(self, encoded: Encoded, lesson: Lesson) -> Tensor:
        n_bags = len(lesson.label)
        # A sentence that lacks one of its bag's relations is no evidence for it.
        match = self.keys(encoded).masked_fill(_held(lesson)[lesson.bag] & ~lesson.given, -torch.inf)
        logits = self.classifier(self.dropout(encoded.vectors))
        return segment_sum(segment_softmax(match, lesson.bag, n_bags) * logits, lesson.bag, n_bags)

    def keys(self, encoded: Encoded) -> Tensor:
        return functional.linear(encoded.vectors, self.classifier.weight * self.diagonal)

    def scores(self, evidence: Evidence, bag: Tensor, n_bags: int) -> Tensor:
        return segment_sum(self.weights(evidence, bag, n_bags) * evidence.logits[:, 0], bag, n_bags).sigmoid()


def _held(lesson: Lesson) -> Tensor:
    """(n_bags, n_relations): whether any sentence of the bag has the label."""
    return segment_sum(lesson.given.float(), lesson.bag, len(lesson.label)) > 0
