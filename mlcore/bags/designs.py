"""The models on word vectors: each is a choice of inputs, encoder, word attention and bag aggregation."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Design:
    title: str
    aggregation: Literal["plain", "one", "ave", "att", "eatt", "difference", "cross-bag", "relevance"]
    encoder: Literal["cnn", "pcnn", "gru"] = "pcnn"
    words: Literal["none", "self", "label", "shared"] = "none"
    entity_inputs: bool = False

    @property
    def unused_settings(self) -> frozenset[str]:
        used = {
            "heads": self.words == "self",
            "residual": self.words == "self",
            "tagger": self.entity_inputs,
            "window": self.encoder != "gru",
            "precision": self.encoder != "gru",
            "max_bag": self.aggregation != "plain",
        }
        return frozenset(name for name in used if not used[name])


LIN = {
    "pcnn-att": Design("PCNN with selective attention", "att"),
    "pcnn-ave": Design("PCNN with the average of a bag", "ave"),
    "pcnn-one": Design("PCNN with the best sentence of a bag", "one"),
    "pcnn": Design("PCNN on single sentences", "plain"),
    "cnn-att": Design("CNN with selective attention", "att", "cnn"),
    "cnn-ave": Design("CNN with the average of a bag", "ave", "cnn"),
    "cnn-one": Design("CNN with the best sentence of a bag", "one", "cnn"),
    "cnn": Design("CNN on single sentences", "plain", "cnn"),
}
EMSA = {
    "emsa-pcnn": Design("EMSA-PCNN", "eatt", words="self", entity_inputs=True),
    "e-pcnn-one": Design("E+PCNN+ONE: entity inputs", "one", entity_inputs=True),
    "e-pcnn-att": Design("E+PCNN+ATT: entity inputs", "att", entity_inputs=True),
    "wa-pcnn-att": Design("WA+PCNN+ATT: word attention by relation", "att", words="label"),
    "msa-pcnn": Design("MSA-PCNN: self-attention", "att", words="self"),
    "pcnn-eatt": Design("PCNN+EATT: a query from both entities", "eatt"),
    "apcnn": Design("APCNN: a query from the entities' difference", "difference"),
    "bgwa": Design("BGWA: a GRU with word attention", "att", "gru", words="shared"),
    "pcnn-bag-att": Design("PCNN+BAG-ATT: attention across bags", "cross-bag"),
    "pcnn-wn": Design("PCNN+WN: weights by likeness to the best sentence", "relevance"),
}
DESIGNS = LIN | EMSA
