from typing import Annotated

from msgspec import Meta, Struct


class FlagSettings(Struct, frozen=True, forbid_unknown_fields=True):
    entailment: Annotated[
        bool, Meta(description="Ask language models whether each sentence states its relation's wording.")
    ] = True
    cross_check: Annotated[
        bool, Meta(description="When asked to flag, first check complete documents with SpERT.")
    ] = True
    models: Annotated[
        tuple[str, ...],
        Meta(
            description="Up to three entailment models by their Hugging Face names, the slowest last. "
            "Leave empty to choose by the language.",
            max_length=3,
            extra={"model": True},
        ),
    ] = ()
    retrain_every: Annotated[
        int,
        Meta(description="Retrain the newest run after this many verdicts. 0 never does.", ge=0, le=10**6),
    ] = 0
