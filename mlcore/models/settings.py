"""What a user may set. Forms, the API schema and `--set` are made from these classes, so no torch here."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class BagSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Settings of a neural bag model. The layer sizes are those of Lin et al. (2016)."""

    epochs: Annotated[
        int, Meta(description="Most passes over the data. 0 chooses by its size.", ge=0, le=1000)
    ] = 0
    patience: Annotated[
        int, Meta(description="Stop after this many epochs in a row below the best dev AUC.", ge=1, le=1000)
    ] = 5
    batch_size: Annotated[
        int, Meta(description="Most bags in one step. Small data gets smaller steps.", ge=1, le=4096)
    ] = 160
    learning_rate: Annotated[float, Meta(description="Adam's highest rate.", ge=1e-6, le=1)] = 0.004
    dropout: Annotated[float, Meta(description="Share of a bag's vector dropped.", ge=0, le=0.9)] = 0.5
    word_dropout: Annotated[
        float, Meta(description="Share of words read as unknown in training.", ge=0, le=0.9)
    ] = 0.1
    filters: Annotated[int, Meta(description="Number of convolution filters.", ge=1, le=2048)] = 230
    window: Annotated[int, Meta(description="Tokens that a filter sees.", ge=1, le=9)] = 3
    word_size: Annotated[
        int, Meta(description="Size of word vectors. A vector file brings its own.", ge=1, le=1024)
    ] = 50
    position_size: Annotated[int, Meta(description="Size of each position vector.", ge=1, le=64)] = 5
    vocabulary: Annotated[int, Meta(description="Most words that get a vector.", ge=10, le=2_000_000)] = (
        50_000
    )
    vectors: Annotated[
        str,
        Meta(
            description="A word2vec or GloVe file. Leave empty to train word vectors on the corpus.",
            extra={"path": True},
        ),
    ] = ""
    max_length: Annotated[
        int, Meta(description="Longer sentences are cropped around both mentions.", ge=8, le=1024)
    ] = 128
    max_bag: Annotated[
        int, Meta(description="Most sentences drawn from one bag in a training step.", ge=1, le=1000)
    ] = 32
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"],
        Meta(description="Number format of the encoder. auto takes bfloat16 where the hardware has it."),
    ] = "auto"
    seed: Annotated[int, Meta(description="The same seed gives the same model.", ge=0, le=2**31 - 1)] = 0
