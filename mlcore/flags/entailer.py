"""Asking a natural-language inference model whether a text entails a claim. It loads torch."""

from collections import defaultdict
from collections.abc import Callable, Sequence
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
        self.fast = deberta.FastDeberta(self.model, self.longest) if deberta.supports(model.config) else None

    @torch.inference_mode()
    def ask(self, questions: Sequence[Question], tick: Callable[[], None] = lambda: None) -> np.ndarray:
        """The log odds that each text entails its claim. `tick` is called after each batch."""
        texts, claims = map(list, zip(*questions, strict=True))
        encoded = self.tokenizer(texts, claims, truncation=True, max_length=self.longest)
        by_length = defaultdict(list)  # Equal lengths need no padding.
        for index, ids in enumerate(encoded["input_ids"]):
            by_length[len(ids)].append(index)
        odds = np.empty(len(texts), np.float32)
        for length, group in by_length.items():
            for batch in np.array_split(group, -(-len(group) * length // _TOKENS_A_BATCH[self.device.type])):
                inputs = {
                    key: torch.tensor([rows[at] for at in batch], device=self.device)
                    for key, rows in encoded.items()
                }
                logits = (
                    (self.fast(inputs["input_ids"]) if self.fast else self.model(**inputs).logits)
                    .float()
                    .cpu()
                )
                others = torch.cat([logits[:, : self.entailment], logits[:, self.entailment + 1 :]], dim=1)
                odds[batch] = (logits[:, self.entailment] - others.logsumexp(dim=1)).numpy()
                tick()
        return odds


def _entailment_class(names: dict[int, Any]) -> int:
    for index, name in names.items():
        if str(name).lower().startswith("entail") and len(names) > 1:
            return int(index)
    raise ValueError("none of its classes is called entailment")
