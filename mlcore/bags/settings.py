"""What a user may set. Forms, the API schema and `--set` are made from these classes, so no torch here."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from mlcore import options
from mlcore.ranking import Ranker

BatchSize = Annotated[
    int, Meta(description="Most bags in one step. Small data gets smaller steps.", ge=1, le=4096)
]
MaxBag = Annotated[
    int, Meta(description="Most sentences drawn from one bag in a training step.", ge=1, le=1000)
]


class BagSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    epochs: options.Epochs = 0
    patience: Annotated[
        int, Meta(description="Stop after this many epochs in a row below the best dev AUC.", ge=1, le=1000)
    ] = 5
    hide_names: Annotated[
        bool, Meta(description="Blank out both mentions, to see how much a score owes to names.")
    ] = False
    filter: Annotated[
        Literal["none", Ranker], Meta(description="A ranker that drops each relation's least typical labels.")
    ] = "none"
    keep: Annotated[float, Meta(description="Share of them that the filter keeps.", ge=0.05, le=1)] = 0.9
    seed: options.Seed = 0

    def epochs_for(self, sentences: int) -> int:
        """Ten times the data gets half the passes: 29 for 300 sentences, 10 for 10,000 and 3 for 500,000."""
        return self.epochs or min(max(round(160 * sentences**-0.3), 3), 40)


class WordSettings(BagSettings, frozen=True, kw_only=True):
    """Of the models on word vectors. The layer sizes are those of Lin et al. (2016) and Li et al."""

    batch_size: BatchSize = 160
    learning_rate: Annotated[float, Meta(description="Adam's highest rate.", ge=1e-6, le=1)] = 0.004
    dropout: options.Dropout = 0.5
    word_dropout: Annotated[
        float, Meta(description="Share of words read as unknown in training.", ge=0, le=0.9)
    ] = 0.1
    filters: Annotated[int, Meta(description="Number of filters, or of GRU states.", ge=2, le=2048)] = 230
    window: Annotated[int, Meta(description="Tokens that a filter sees.", ge=1, le=9)] = 3
    heads: Annotated[int, Meta(description="Number of self-attention heads.", ge=1, le=32)] = 5
    residual: Annotated[bool, Meta(description="Add the self-attention's input to its output.")] = False
    tagger: Annotated[
        str,
        Meta(
            description="A Hugging Face entity tagger. Without one, the rows' own tags and types are used.",
            extra={"model": True},
        ),
    ] = ""
    word_size: Annotated[
        int, Meta(description="Size of word vectors. A vector file brings its own.", ge=1, le=1024)
    ] = 50
    position_size: Annotated[int, Meta(description="Size of each position or tag vector.", ge=1, le=64)] = 5
    vocabulary: Annotated[int, Meta(description="Most words that get a vector.", ge=10, le=2_000_000)] = (
        50_000
    )
    vectors: options.Vectors = ""
    max_length: options.MaxLength = 128
    max_bag: MaxBag = 32
    precision: options.Precision = "auto"


class TransformerSettings(BagSettings, frozen=True, kw_only=True):
    """The defaults are the preset `fast`."""

    encoder: options.Encoder = "small"
    aggregation: Annotated[
        Literal["max", "attention"],
        Meta(description="max learns from each sentence and takes a bag's best; attention learns from bags."),
    ] = "attention"
    batch_size: BatchSize = 16
    learning_rate: options.EncoderRate = 2e-4
    head_learning_rate: options.HeadRate = 1e-3
    dropout: options.Dropout = 0.1
    word_dropout: options.WordDropout = 0
    max_length: options.MaxLength = 128
    max_bag: MaxBag = 8
    precision: options.Precision = "auto"

    def epochs_for(self, sentences: int) -> int:
        """10 passes for 300 sentences, 3 for 6,000 and 1 from 50,000."""
        return self.epochs or min(max(round(100 * sentences**-0.4), 1), 20)


TRANSFORMER_PRESETS: dict[str, dict[str, Any]] = {
    "fast": {},
    "best": {"encoder": "strong", "learning_rate": 5e-5},
}


class FeatureSettings(BagSettings, frozen=True, kw_only=True):
    """Of the linear models on lexical features."""

    features: Annotated[int, Meta(description="Most features, the commonest first.", ge=10, le=1_000_000)] = (
        100_000
    )
    penalty: Annotated[float, Meta(description="Strength of the L2 penalty.", ge=1e-6, le=1e6)] = 0.1

    def epochs_for(self, sentences: int) -> int:
        return self.epochs or 8
