"""A faster forward pass for DeBERTa-v3 classifiers, on batches of equal length.

The library's own scores every token against all 512 relative positions and then gathers. This one takes
only the distances that occur, reads them by strides, and computes the last layer for the first token only.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position


def supports(config: Any) -> bool:
    return (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", 0) > 0
        and not getattr(config, "conv_kernel_size", 0)
        and not config.type_vocab_size
        and set(config.pos_att_type) == {"c2p", "p2c"}
    )


class FastDeberta:
    def __init__(self, model: Any, longest: int) -> None:
        self.model, self.longest = model, longest
        self.heads = model.config.num_attention_heads
        encoder = model.deberta.encoder
        self.scale = (3 * model.config.hidden_size / self.heads) ** -0.5
        distances = torch.arange(1 - longest, longest)
        buckets = make_log_bucket_position(
            distances, encoder.position_buckets, encoder.max_relative_positions
        )
        rows = (buckets.long() + encoder.position_buckets).clamp(0, 2 * encoder.position_buckets - 1)
        table = encoder.get_rel_embedding()[rows]
        # For each layer, (heads, size, distances): falling distances for queries, rising ones for keys.
        self.positions = [
            (
                self._by_head(own.key_proj(table.flip(0))).mT * self.scale,
                self._by_head(own.query_proj(table)).mT * self.scale,
            )
            for own in (layer.attention.self for layer in encoder.layer)
        ]

    def __call__(self, ids: Tensor) -> Tensor:
        """From (batch, length) to the logits."""
        batch, length = ids.shape
        states = self.model.deberta.embeddings(input_ids=ids)
        near = slice(self.longest - length, self.longest + length - 1)
        layers = self.model.deberta.encoder.layer
        for layer, (for_queries, for_keys) in zip(layers, self.positions, strict=True):
            own = layer.attention.self
            query, key, value = (
                self._by_head(project(states)) for project in (own.query_proj, own.key_proj, own.value_proj)
            )
            bias = _skew(query @ for_queries[..., near], length) + _skew(key @ for_keys[..., near], length).mT
            query, key, value = (part.unflatten(1, (batch, length)) for part in (query, key, value))
            mixed = scaled_dot_product_attention(query, key, value, attn_mask=bias, scale=self.scale)
            mixed = mixed.permute(1, 2, 0, 3).flatten(2)
            if layer is layers[-1]:
                mixed, states = mixed[:, :1], states[:, :1]
            states = layer.attention.output(mixed, states)
            states = layer.output(layer.intermediate(states), states)
        return self.model.classifier(self.model.pooler(states))

    def _by_head(self, states: Tensor) -> Tensor:
        """From (..., width) to (heads, tokens, size)."""
        return states.reshape(-1, self.heads, states.shape[-1] // self.heads).transpose(0, 1)


def _skew(scores: Tensor, length: int) -> Tensor:
    """From (heads, batch * length, distances) to (heads, batch, i, j), taking column j - i + length - 1."""
    heads, tokens, distances = scores.shape
    strides = (tokens * distances, length * distances, distances - 1, 1)
    return scores.contiguous().as_strided((heads, tokens // length, length, length), strides, length - 1)
