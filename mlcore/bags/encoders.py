"""The encoder of the models on word vectors: inputs, context, word attention and pooling."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.bags.aggregation import Encoded
from mlcore.bags.batches import Batch
from mlcore.bags.contexts import BidirectionalGru, Convolution
from mlcore.bags.designs import Design
from mlcore.bags.inputs import Inputs, mention_means
from mlcore.bags.segments import segment_max
from mlcore.bags.settings import WordSettings
from mlcore.bags.word_attention import QueryAttention, SelfAttention


class Swish(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.beta = nn.Parameter(torch.ones(()))

    def forward(self, values: Tensor) -> Tensor:
        return values * torch.sigmoid(self.beta * values)


class WordEncoder(nn.Module):
    """Only the context and the word attention compute in `dtype`."""

    def __init__(
        self, design: Design, settings: WordSettings, *, n_words: int, n_relations: int, dtype: torch.dtype
    ) -> None:
        super().__init__()
        self.design, self.dtype = design, torch.float32 if design.encoder == "gru" else dtype
        self.inputs = Inputs(settings, n_words=n_words, tags=design.entity_inputs)
        self.context = (
            BidirectionalGru(input_width=self.inputs.width, width=settings.filters)
            if design.encoder == "gru"
            else Convolution(input_width=self.inputs.width, filters=settings.filters, window=settings.window)
        )
        size = self.context.width
        self.bias = nn.Parameter(torch.zeros(size))
        # Head minus tail is the same at every position, so the filters need to see it only once.
        self.difference = nn.Linear(settings.word_size, size, bias=False) if design.entity_inputs else None
        self.activation = Swish() if design.words == "self" else nn.Tanh()
        self.n_views = n_relations if design.words == "label" else 1
        self.attention = (
            None
            if design.words == "none"
            else SelfAttention(width=size, heads=settings.heads, residual=settings.residual)
            if design.words == "self"
            else QueryAttention(width=size, n_queries=self.n_views)
        )
        self.pieces = 1 if design.encoder == "cnn" else 3
        self.width = self.pieces * size

    def forward(self, batch: Batch, labels: Tensor) -> Encoded:
        """For training. `labels` has that of each sentence's bag."""
        if self.n_views > 1:
            # A query that was always right would tell the classifier the answer, so half are another bag's.
            shuffled = labels[torch.randperm(len(labels), device=labels.device)]
            labels = torch.where(torch.rand(len(labels), device=labels.device) < 0.5, labels, shuffled)
        return self._pool(*self._read(batch), batch, labels)

    def views(self, batch: Batch) -> Iterator[Encoded]:
        """For prediction. Where word attention asks for the label, it is given each relation in turn."""
        read = self._read(batch)
        for relation in range(self.n_views):
            yield self._pool(*read, batch, batch.sentence.new_full((batch.size,), relation))

    def focus(self, batch: Batch, label: Tensor) -> Tensor:
        """(n_heads, n_tokens): the word weights of a single sentence."""
        if self.attention is None:
            return torch.empty(0, len(batch.word))
        return self.attention.focus(self._read(batch)[0], batch, label)

    def _read(self, batch: Batch) -> tuple[Tensor, Tensor | None, tuple[Tensor, Tensor] | None]:
        """The tokens' states, what is still to be added to a sentence's, and the names' vectors."""
        tokens, names = self.inputs(batch), None
        if self.difference or self.design.aggregation in ("eatt", "difference"):
            head, tail = mention_means(tokens, batch)
            names = head[:, : self.inputs.word_size], tail[:, : self.inputs.word_size]
        states, shift = self.context(tokens.to(self.dtype), batch), self.bias[None]
        if self.difference and names:
            shift = shift + self.difference(names[0] - names[1])
        if self.attention is None:
            return states, shift, names
        shift = shift.to(states.dtype)
        if self.difference:
            shift = shift.index_select(0, functional.pad(batch.sentence, (0, len(states) - len(tokens))))
        states = states + shift
        return self.activation(states) if self.design.words == "self" else states, None, names

    def _pool(
        self,
        states: Tensor,
        shift: Tensor | None,
        names: tuple[Tensor, Tensor] | None,
        batch: Batch,
        labels: Tensor,
    ) -> Encoded:
        """A maximum over the sentence, or before, between and after the mentions (Zeng et al. 2015)."""
        if self.attention:
            states = self.attention(states, batch, labels)
        count = self.pieces * batch.size
        segment = batch.sentence if self.pieces == 1 else 3 * batch.sentence + batch.piece
        segment = functional.pad(segment, (0, len(states) - len(segment)), value=count)  # the spare rows
        maxima = segment_max(states, segment, count + 1)[:count].float().view(batch.size, self.pieces, -1)
        filled = (torch.bincount(segment, minlength=count)[:count] > 0).view(batch.size, self.pieces, 1)
        vectors = self.activation(maxima if shift is None else maxima + shift[:, None]) * filled
        return Encoded(vectors.flatten(1), names)
