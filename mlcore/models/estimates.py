"""How long training will take, and which model is the best that takes little enough."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from mlcore.bags.designs import DESIGNS
from mlcore.language import is_english
from mlcore.models import MODELS
from mlcore.pairs.settings import MOST_CLAIMS
from mlcore.tokens import word_spans

PATIENCE_SECONDS = 30 * 60
_START_SECONDS = 3
_GIGAFLOPS_A_CLAIM = 50
_STRONGEST_FIRST = {
    "bag": (("transformer", "best"), ("transformer", "fast"), ("pcnn-att", "")),
    "pair": (("idepnn-ensemble", ""), ("svm", "")),
}
_PAIR_COSTS = {"svm": 3, "idepnn-sdp": 2, "i-birnn": 4, "idepnn-adp": 5, "idepnn-ensemble": 12}


class Hardware(Struct, frozen=True):
    name: str = "an ordinary laptop"
    gflops: float = 200


class Workload(Struct, frozen=True):
    texts: int
    words_each: float
    english: bool

    @classmethod
    def of(cls, texts: int, sample: Sequence[str]) -> "Workload":
        words = sum(len(word_spans(text)) for text in sample)
        return cls(texts, words / max(1, len(sample)), is_english(sample))


def seconds(name: str, settings: Any, work: Workload, hardware: Hardware) -> float:
    """If it runs all its epochs."""
    words = work.texts * min(work.words_each, getattr(settings, "max_length", work.words_each))
    passages = work.texts if MODELS[name].kind != "span" else max(work.texts, words / 30)
    epochs = settings.epochs_for(max(1, passages)) if hasattr(settings, "epochs") else 1
    gigaflops = epochs * words * _cost(name, settings, work) / 1000
    # Only a pretrained encoder keeps a fast machine busy.
    speed = hardware.gflops if hasattr(settings, "head_learning_rate") else min(hardware.gflops, 1000)
    claims = min(MOST_CLAIMS, 10 * work.texts) * bool(getattr(settings, "entailment", 0))
    return _START_SECONDS + gigaflops / speed + claims * _GIGAFLOPS_A_CLAIM / hardware.gflops


def recommended(work: Workload, hardware: Hardware, kind: str = "bag") -> tuple[str, str]:
    """A model and its preset."""
    if kind == "pair" and not work.english:  # The usual parser reads only English.
        return "transformer-pairs", "fast"
    for name, preset in _STRONGEST_FIRST[kind]:
        entry = MODELS[name]
        if seconds(name, entry.settings(**entry.presets.get(preset, {})), work, hardware) <= PATIENCE_SECONDS:
            break
    return name, preset


def _cost(name: str, settings: Any, work: Workload) -> float:
    """The time that a word takes in one epoch, as millions of operations. Fitted to the benchmarks."""
    if design := DESIGNS.get(name):
        return 11 if design.encoder == "gru" else {"none": 0.8, "self": 4}.get(design.words, 1.5)
    if not hasattr(settings, "head_learning_rate"):
        return _PAIR_COSTS.get(name, 0.2)
    # An encoder that is named outright is taken to be of base size.
    return 1100 if settings.encoder != "small" else 170 if work.english else 300
