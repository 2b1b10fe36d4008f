"""The choices that a user has about alignment."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class AlignSettings(Struct, frozen=True, forbid_unknown_fields=True):
    mentions: Annotated[
        Literal["names", "tagger", "linked", "spert"],
        Meta(
            description="Where mentions come from: the knowledge base's names and aliases, "
            "a named-entity tagger, those that the corpus brought or people drew, "
            "or those and the active SpERT run's."
        ),
    ] = "names"
    case_sensitive: Annotated[
        bool, Meta(description="Match names only in their own case, so that “US” does not find “us”.")
    ] = True
    na_rate: Annotated[
        float,
        Meta(description="Share of the unrelated pairs in a sentence that are kept as NA.", ge=0, le=1),
    ] = 0.15
    banned: Annotated[
        tuple[str, ...], Meta(description="Names that are never matched.", max_length=100_000)
    ] = ()
    tagger: Annotated[
        str,
        Meta(
            description="The tagger: a Hugging Face token-classification model, by hub name or folder.",
            min_length=1,
            max_length=1000,
            extra={"model": True},
        ),
    ] = "dslim/bert-base-NER"
