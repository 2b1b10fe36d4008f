from typing import Annotated, Literal

from msgspec import Meta, Struct

MOST_ROUNDS = 50  # without a decision in between


class BootstrapSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    mentions: Annotated[
        Literal["names", "tagger", "linked", "spert"],
        Meta(description="As in alignment. With few known names, take a tagger or SpERT."),
    ] = "names"
    method: Annotated[
        Literal["espresso", "espresso-vectors"],
        Meta(description="espresso-vectors prefers pairs whose names are related as those so far are."),
    ] = "espresso-vectors"
    guard: Annotated[
        bool, Meta(description="Against drift: pass over pairs whose sentences an entailment model doubts.")
    ] = False
    pairs: Annotated[int, Meta(description="New pairs in each round.", ge=1, le=100)] = 10
    patterns: Annotated[
        int, Meta(description="New patterns in each round; twice that in the first.", ge=1, le=50)
    ] = 5
    vectors: Annotated[
        str,
        Meta(
            description="A word2vec or GloVe file. Empty trains vectors on the corpus.", extra={"path": True}
        ),
    ] = ""
