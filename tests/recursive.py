"""iDepNN's equations as the paper writes them: one pair at a time, with recursion over the trees."""

from functools import lru_cache

import torch

from mlcore.pairs.network import CLOSENESS_GAIN


def logits(network, inputs, chosen):
    """What `network(inputs, chosen)` gives without dropout."""
    matrices = network.subtrees and network.subtrees.matrices.unbind()
    # A gradient for one row of a table would cost as much as the whole table.
    children, changes = _children(inputs.forest), network.changes.unbind()
    with network.changes.device:
        return torch.stack([_one(network, inputs, pair, matrices, children, changes) for pair in chosen])


@lru_cache(maxsize=1)
def _children(forest):
    children = {}
    for word, parent in enumerate(forest.parent.tolist()):
        children.setdefault(parent, []).append(word)
    return children


def _one(network, inputs, pair, matrices, children, changes):
    sequences, chains = inputs.sequences, network.chains
    path = sequences.items[sequences.offsets[pair] : sequences.offsets[pair + 1]].tolist()

    def x(word):
        return network.vectors[inputs.word[word]] + changes[inputs.tuned[word]]

    def c(word, but=()):
        below = [child for child in children.get(word, ()) if child not in but] if word >= 0 else []
        if not below:
            return network.subtrees.leaf
        messages = (torch.cat([x(child), c(child)]) @ matrices[inputs.label[child]] for child in below)
        return torch.tanh(sum(messages) + network.subtrees.bias)

    def i(word):
        parts = [x(word), c(word, but=path)] if matrices else [x(word)]
        tables = (network.tags, inputs.tag[word]), (network.types, inputs.type[word])
        return torch.cat(parts + [table.weight[number] for table, number in tables if table])

    def chain(steps):
        state = memory = torch.zeros(len(chains.recurrent))
        for step in steps:
            sums = step + state @ chains.recurrent
            if network.settings.cell == "tanh":
                state = torch.tanh(sums)
            else:
                take, keep, give, content = sums.chunk(4)
                memory = keep.sigmoid() * memory + take.sigmoid() * content.tanh()
                state = give.sigmoid() * memory.tanh()
            yield state

    steps = [chains.inputs(i(word)) for word in path]
    forwards, backwards = list(chain(steps)), list(chain(steps[::-1]))[::-1]
    *_, last = chain(chains.sums(one + other) for one, other in zip(forwards, backwards, strict=True))
    if network.closeness is None:
        return network.classifier(last)
    return (
        network.classifier(last)
        + CLOSENESS_GAIN * torch.as_tensor(inputs.closeness[pair]) @ network.closeness
    )
