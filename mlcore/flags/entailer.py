"""Asking a natural-language inference model whether a text entails a claim. It loads torch."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from mlcore.flags import deberta
from mlcore.flags.questions import Question
from mlcore.models.hardware import best_device, compute_dtype
from mlcore.pretrained import SAFELY, loading

_LONGEST = 256
_TOKENS_A_BATCH = {"cpu": 1_500, "cuda": 16_000}


class Entailer:
    def __init__(self, name: str) -> None:
        self.device = best_device()
        with loading("entailment model", name):
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = AutoModelForSequenceClassification.from_pretrained(
                name, dtype=compute_dtype("auto", self.device), **SAFELY
            )
            self.entailment = _entailment_class(model.config.id2label)
        self.model = model.to(self.device).eval().requires_grad_(False)
        self.longest = min(_LONGEST, model.config.max_position_embeddings - 2)

    @cached_property
    def fast(self) -> deberta.FastDeberta | None:
        return deberta.FastDeberta(self.model, self.longest) if deberta.supports(self.model.config) else None

    def encode(self, questions: Sequence[Question]) -> Any:
        texts, claims = map(list, zip(*questions, strict=True))
        return self.tokenizer(texts, claims, truncation=True, max_length=self.longest)

    def odds(self, logits: torch.Tensor) -> torch.Tensor:
        before, own, after = logits.float().tensor_split([self.entailment, self.entailment + 1], dim=1)
        return own[:, 0] - torch.cat([before, after], dim=1).logsumexp(dim=1)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @torch.inference_mode()
    def ask(self, questions: Sequence[Question], tick: Callable[[], None] = lambda: None) -> np.ndarray:
        """The log odds that each text entails its claim. `tick` is called after each batch."""
        encoded = self.encode(questions)
        by_length = defaultdict(list)  # Equal lengths need no padding.
        for index, ids in enumerate(encoded["input_ids"]):
            by_length[len(ids)].append(index)
        odds = np.empty(len(questions), np.float32)
        for length, group in by_length.items():
            for batch in np.array_split(group, -(-len(group) * length // _TOKENS_A_BATCH[self.device.type])):
                inputs = {
                    key: torch.tensor([rows[at] for at in batch], device=self.device)
                    for key, rows in encoded.items()
                }
                logits = self.fast(inputs["input_ids"]) if self.fast else self.model(**inputs).logits
                odds[batch] = self.odds(logits).cpu().numpy()
                tick()
        return odds


def _entailment_class(names: dict[int, Any]) -> int:
    for index, name in names.items():
        if str(name).lower().startswith("entail") and len(names) > 1:
            return int(index)
    raise ValueError("none of its classes is called entailment")
