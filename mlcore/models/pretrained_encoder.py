"""A Hugging Face encoder with its tokenizer: words in, a vector for each subword out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from mlcore.models.dropout import QuickDropout
from mlcore.pretrained import SAFELY, loading

SUBWORDS_AT_ONCE = {"cpu": 600, "cuda": 16_000}
_MOST_PIECES = 12  # of one word; only things like hashes and addresses have more


def rows_of(table: Tensor, places: np.ndarray) -> Tensor:
    return table.index_select(0, torch.from_numpy(places).to(table.device))


def expect(model: Any, longest: int) -> None:
    """DeBERTa scores every token against all its relative positions. Leave it those that can occur."""
    config = model.config
    if config.model_type == "deberta-v2" and (middle := getattr(config, "position_buckets", 0)) > 0:
        stack, near = model.encoder, min(longest, middle)
        for layer in stack.layer:
            layer.attention.self.pos_ebd_size = near
        stack.get_rel_embedding = lambda: type(stack).get_rel_embedding(stack)[middle - near : middle + near]


class PretrainedEncoder(nn.Module):
    def __init__(self, name: str, dtype: torch.dtype) -> None:
        super().__init__()
        with loading("encoder", name, "Give the hub name or the folder of one with safetensors weights."):
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.model: Any = AutoModel.from_pretrained(name, dtype=dtype, **SAFELY)
            if self.model.config.is_encoder_decoder:
                raise ValueError("it has a decoder too")
            probe = self.tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.equal(probe["special_tokens_mask"], 0))
        self.prefix, self.suffix = probe["input_ids"][: plain[0]], probe["input_ids"][plain[-1] + 1 :]
        self.size: int = self.model.config.hidden_size
        # RoBERTa and its kin keep two positions for themselves.
        positions = min(
            getattr(self.model.config, "max_position_embeddings", 512), self.tokenizer.model_max_length + 2
        )
        self.capacity: int = positions - 2 - len(self.prefix) - len(self.suffix)
        self.mask: int = self.tokenizer.mask_token_id or self.tokenizer.unk_token_id or 0
        self.word_dropout = 0.0
        self.tuned: _TunedRows | None = None

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        """The subwords of each word, which starts with a space if one stands before it. Never none."""
        found = self.tokenizer(list(words), add_special_tokens=False, split_special_tokens=True)["input_ids"]
        return [ids[:_MOST_PIECES] or [self.tokenizer.unk_token_id or 0] for ids in found]

    def forward(self, texts: Sequence[np.ndarray]) -> Tensor:
        """From each text's subwords to (texts, longest, size). The special tokens are added here."""
        if self.training and self.word_dropout:
            texts = [
                np.where(torch.rand(len(text)).numpy() < self.word_dropout, self.mask, text) for text in texts
            ]
        rows = [np.concatenate([self.prefix, text, self.suffix]) for text in texts]
        lengths = np.array([len(row) for row in rows])
        filled = np.arange(lengths.max()) < lengths[:, None]
        padded = np.zeros(filled.shape, np.int64)
        padded[filled] = np.concatenate(rows)
        ids, mask = (torch.from_numpy(part).to(self.model.device) for part in (padded, filled))
        if self.training:
            expect(self.model, ids.shape[1])
        vectors = self.model.get_input_embeddings()(ids)
        if self.tuned:
            vectors = self.tuned(ids, vectors)
        return self.model(inputs_embeds=vectors, attention_mask=mask.long()).last_hidden_state

    def last_attention(self, text: np.ndarray) -> Tensor:
        """(n_heads, n_subwords, n_subwords), without the special tokens."""
        ids = torch.from_numpy(np.concatenate([self.prefix, text, self.suffix]).astype(np.int64))
        expect(self.model, len(ids))
        with self._attending("eager"):
            weights = self.model(input_ids=ids[None].to(self.model.device), output_attentions=True).attentions
        own = slice(len(self.prefix), len(self.prefix) + len(text))
        return weights[-1][0, :, own, own].float()

    @contextmanager
    def _attending(self, implementation: str) -> Iterator[None]:
        usual = self.model.config._attn_implementation
        self.model.set_attn_implementation(implementation)
        try:
            yield
        finally:
            self.model.set_attn_implementation(usual)

    @contextmanager
    def tuning(self, subwords: np.ndarray, word_dropout: float = 0) -> Iterator[None]:
        """Train the vectors of these subwords alone. The others get no gradient, but would cost as much."""
        table = self.model.get_input_embeddings().weight.requires_grad_(False)
        self.word_dropout = word_dropout
        used = torch.from_numpy(
            np.union1d(subwords, [*self.prefix, *self.suffix, self.mask]).astype(np.int64)
        )
        self.tuned = _TunedRows(table, used.to(table.device))
        # On a processor, the fused kernel has no dropout.
        with self._attending("eager") if table.is_cpu else nullcontext(), QuickDropout():
            yield
        table[used] = self.tuned.rows.detach()
        self.tuned = None

    def forget(self, *, keep_embeddings: bool) -> None:
        """Start from random weights, to measure what pre-training is worth."""
        fresh = AutoModel.from_config(self.model.config, dtype=self.model.dtype)
        if keep_embeddings:
            learned = {key: value for key, value in self.model.state_dict().items() if "embeddings" in key}
            fresh.load_state_dict(learned, strict=False)
        self.model = fresh

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


class _TunedRows(nn.Module):
    def __init__(self, table: Tensor, used: Tensor) -> None:
        super().__init__()
        self.rows = nn.Parameter(table[used])
        self.slots = torch.full((len(table),), -1, device=table.device)
        self.slots[used] = torch.arange(len(used), device=table.device)

    def forward(self, ids: Tensor, frozen: Tensor) -> Tensor:
        slots = self.slots[ids]
        return torch.where(
            slots[..., None] < 0, frozen, nn.functional.embedding(slots.clamp(min=0), self.rows)
        )
