"""Mentions from a named-entity tagger. Importing this module loads torch."""

from collections.abc import Iterator

from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from mlcore import sentences
from mlcore.data import Mention, Span
from mlcore.models.hardware import best_device, compute_dtype
from mlcore.pretrained import SAFELY, loading

_WINDOW_TOKENS = 512
_PASSAGE_CHARACTERS = 1200


class Tagger:
    def __init__(self, name: str) -> None:
        advice = "Give the hub name or the folder of a token-classification model with safetensors weights."
        with loading("tagger", name, advice):
            device = best_device()
            model, report = AutoModelForTokenClassification.from_pretrained(
                name, output_loading_info=True, dtype=compute_dtype("auto", device), **SAFELY
            )
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if report["missing_keys"]:
                raise ValueError("it was not trained to tag tokens")
            # RoBERTa and its kin keep two positions for themselves.
            positions = getattr(model.config, "max_position_embeddings", _WINDOW_TOKENS) - 2
            tokenizer.model_max_length = min(tokenizer.model_max_length, positions, _WINDOW_TOKENS)
            self._pipeline = pipeline(
                "token-classification",
                model=model,
                tokenizer=tokenizer,
                aggregation_strategy="first",
                stride=tokenizer.model_max_length // 4,
                device=device,
            )

    def mentions(self, text: str) -> list[Mention]:
        """Passages go through the model alone, since padding would let a batch change close calls."""
        return [
            Mention(offset + int(found["start"]), offset + int(found["end"]), type=found["entity_group"])
            for offset, end in _passages(text)
            for found in self._pipeline(text[offset:end])
        ]


def _passages(text: str) -> Iterator[Span]:
    """Runs of sentences that mostly fit the model. The pipeline slides a window over those that do not."""
    first = last = 0
    for start, end in sentences.split(text):
        if last and end - first > _PASSAGE_CHARACTERS:
            yield first, last
            first = start
        last = end
    if last:
        yield first, last
