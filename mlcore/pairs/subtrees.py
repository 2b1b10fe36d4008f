"""Subtree vectors (Gupta et al. 2019): c = tanh(Σ W[label] · [x; c] + b) over a word's children."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mlcore.pairs.forest import Forest
from mlcore.ragged import firsts_of, offsets_of, owners


class Level(NamedTuple):
    """The nodes of one height."""

    nodes: slice
    children: Tensor
    parents: Tensor  # of those, counted within the level
    groups: list[tuple[int, slice]]  # the nodes of each label


class Branches(NamedTuple):
    """The subtrees that hang off some paths. Their nodes are numbered by height, and then by label."""

    words: np.ndarray
    labels: np.ndarray
    heights: np.ndarray
    children: np.ndarray  # nodes, in the order of their parents
    parents: np.ndarray
    tops: np.ndarray  # the nodes that hang on a path,
    steps: np.ndarray  # and the step that each hangs on

    @classmethod
    def off(cls, forest: Forest, labels: np.ndarray, items: np.ndarray, lengths: np.ndarray) -> "Branches":
        steps = np.flatnonzero(items >= 0)
        tops, place = forest.children(items[steps])
        keys = owners(lengths)[steps] * len(forest.words)
        aside = ~np.isin(keys[place] + tops, keys + items[steps])
        tops, steps = tops[aside], steps[place[aside]]
        found = [np.unique(tops)]
        while len(found[-1]):
            found.append(forest.children(found[-1])[0])
        distinct = np.unique(np.concatenate(found))
        order = np.lexsort((labels[distinct], forest.height[distinct]))
        words, node = distinct[order], np.argsort(order)
        children, parents = forest.children(words)
        children, tops = (node[np.searchsorted(distinct, some)] for some in (children, tops))
        return cls(words, labels[words], forest.height[words], children, parents, tops, steps)

    def levels(self, device: torch.device) -> Iterator[Level]:
        for first, last in pairwise(offsets_of(np.bincount(self.heights)).tolist()):
            own = slice(*np.searchsorted(self.parents, [first, last]))
            edges = [*(first + firsts_of(self.labels[first:last])).tolist(), last]
            yield Level(
                slice(first, last),
                torch.from_numpy(self.children[own]).to(device),
                torch.from_numpy(self.parents[own] - first).to(device),
                [(int(self.labels[start]), slice(start, end)) for start, end in pairwise(edges)],
            )


class Subtrees(nn.Module):
    def __init__(self, word_size: int, size: int, n_labels: int) -> None:
        super().__init__()
        # The labels start alike, so that a rare one does no harm.
        start = torch.randn(word_size + size, size) * 0.5 * (word_size + size) ** -0.5
        self.matrices = nn.Parameter(start.repeat(n_labels, 1, 1))
        self.bias, self.leaf = nn.Parameter(torch.zeros(size)), nn.Parameter(torch.zeros(size))

    def forward(self, branches: Branches, vectors: Tensor, n_steps: int) -> Tensor:
        """From the word vectors of the nodes to c for each step of the paths."""
        levels = list(branches.levels(vectors.device))
        messages = _Messages.apply(vectors, self.matrices, self.bias, self.leaf, levels)
        tops, steps = (torch.from_numpy(part).to(vectors.device) for part in (branches.tops, branches.steps))
        sums = self.bias.expand(n_steps, -1).index_add(0, steps, messages.index_select(0, tops))
        return torch.where(torch.bincount(steps, minlength=n_steps)[:, None] > 0, sums.tanh(), self.leaf)


class _Messages(torch.autograd.Function):
    """W[label] · [x; c] for every node, a level at a time.

    Autograd would make a gradient the size of a matrix for each of a hundred small products. Here they
    add up in place.
    """

    @staticmethod
    def forward(
        ctx: Any, vectors: Tensor, matrices: Tensor, bias: Tensor, leaf: Tensor, levels: list[Level]
    ) -> Tensor:
        inputs = torch.cat([vectors, leaf.expand(len(vectors), -1)], dim=1)
        messages, by_label = vectors.new_empty(len(vectors), len(leaf)), matrices.unbind()
        for level in levels:
            if len(level.children):
                sums = bias.repeat(level.nodes.stop - level.nodes.start, 1)
                inputs[level.nodes, -len(leaf) :] = sums.index_add_(
                    0, level.parents, messages[level.children]
                ).tanh_()
            for label, nodes in level.groups:
                torch.mm(inputs[nodes], by_label[label], out=messages[nodes])
        ctx.save_for_backward(inputs, matrices)
        ctx.levels = levels
        return messages

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, matrices = ctx.saved_tensors
        size, of_messages = gradient.shape[1], gradient.clone()
        of_inputs, of_bias, of_leaf = torch.empty_like(inputs), *gradient.new_zeros(2, size)
        transposed = matrices.mT.unbind()
        for level in reversed(ctx.levels):
            for label, nodes in level.groups:
                torch.mm(of_messages[nodes], transposed[label], out=of_inputs[nodes])
            of_subtrees = of_inputs[level.nodes, -size:]
            if len(level.children):
                of_sums = of_subtrees * (1 - inputs[level.nodes, -size:] ** 2)
                of_messages.index_add_(0, level.children, of_sums[level.parents])
                of_bias += of_sums.sum(dim=0)
            else:
                of_leaf += of_subtrees.sum(dim=0)
        of_matrices = torch.zeros_like(matrices)
        sums = of_matrices.unbind()
        for level in ctx.levels:
            for label, nodes in level.groups:
                sums[label].addmm_(inputs[nodes].T, of_messages[nodes])
        return of_inputs[:, :-size], of_matrices, of_bias, of_leaf, None
