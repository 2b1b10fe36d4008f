"""What a user may set."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from mlcore import options
from mlcore.bags.settings import TransformerSettings
from mlcore.parses.parser import DEFAULT

WIDEST_RANGE = 20
MOST_CLAIMS = 1500  # on which an entailment model is tuned

SentenceRange = Annotated[int, Meta(ge=0, le=WIDEST_RANGE)] | None
Parser = Annotated[
    str,
    Meta(
        description="The spaCy pipeline that parses documents which came without a parse.",
        min_length=1,
        max_length=1000,
        extra={"model": True},
    ),
]
Penalty = Annotated[float, Meta(description="Strength of the SVM's L2 penalty.", ge=1e-6, le=1e6)]


class PairSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    sentence_range: Annotated[
        SentenceRange,
        Meta(description="How many sentences apart mentions may be. Empty: the project's, or by the labels."),
    ] = None
    threshold: Annotated[
        Annotated[float, Meta(ge=0.01, le=0.99)] | None,
        Meta(
            description="The probability at which a relation is predicted. Empty takes the best one on dev."
        ),
    ] = None
    entailment: Annotated[
        float,
        Meta(description="Weight of a tuned entailment model, such as 0.4. It is slow.", ge=0, le=1),
    ] = 0
    negatives: Annotated[
        int,
        Meta(description="Most unrelated pairs for each related one at the same distance.", ge=1, le=1000),
    ] = 5
    seed: options.Seed = 0


class PathSettings(PairSettings, frozen=True, kw_only=True):
    parser: Parser = DEFAULT
    markers: Annotated[bool, Meta(description="Show where the two mentions stand.")] = True
    types: Annotated[bool, Meta(description="Show the types of mentions.")] = True
    part_of_speech: Annotated[bool, Meta(description="Show each word's part of speech.")] = True
    closeness: Annotated[
        bool, Meta(description="Show how near the mentions are, and how many others are nearer.")
    ] = True


class SvmSettings(PathSettings, frozen=True, kw_only=True):
    penalty: Penalty = 4


class RecurrentSettings(PathSettings, frozen=True, kw_only=True):
    """The sizes are those of Gupta et al. (2019)."""

    epochs: options.Epochs = 0
    batch_size: Annotated[int, Meta(description="Pairs in one step.", ge=1, le=4096)] = 32
    learning_rate: Annotated[float, Meta(description="Adam's highest rate.", ge=1e-6, le=1)] = 0.001
    dropout: options.Dropout = 0.5
    word_dropout: Annotated[
        float, Meta(description="Share of words read as unknown in training.", ge=0, le=0.9)
    ] = 0.4
    cell: Annotated[Literal["tanh", "lstm"], Meta(description="The recurrent cell.")] = "tanh"
    hidden_size: Annotated[int, Meta(description="Size of the recurrent states.", ge=1, le=1024)] = 100
    subtree_size: Annotated[int, Meta(description="Size of the subtree vectors.", ge=1, le=512)] = 100
    tag_size: Annotated[int, Meta(description="Size of each type or tag vector.", ge=1, le=128)] = 5
    word_size: Annotated[
        int, Meta(description="Size of word vectors. A vector file brings its own.", ge=1, le=1024)
    ] = 200
    vectors: options.Vectors = ""
    encoder: Annotated[
        options.Encoder,
        Meta(description="Without a vector file, words start from this encoder's.", extra={"model": True}),
    ] = "small"

    def epochs_for(self, pairs: int) -> int:
        """7 passes for 1,000 pairs, and 3 from 10,000."""
        return self.epochs or min(max(round(55 * pairs**-0.3), 3), 40)


class EnsembleSettings(RecurrentSettings, frozen=True, kw_only=True):
    penalty: Penalty = 4
    vote: Annotated[
        Literal["mean", "any"],
        Meta(description="Accept a pair if the members' mean reaches the threshold, or if any one does."),
    ] = "mean"


class PairTransformerSettings(PairSettings, frozen=True, kw_only=True):
    """The defaults are the preset `fast`."""

    encoder: options.Encoder = "small"
    epochs: options.Epochs = 0
    batch_size: Annotated[int, Meta(description="Pairs in one step.", ge=1, le=4096)] = 16
    learning_rate: options.EncoderRate = 2e-4
    head_learning_rate: options.HeadRate = 1e-3
    dropout: options.Dropout = 0.1
    word_dropout: options.WordDropout = 0
    max_length: options.MaxLength = 128
    precision: options.Precision = "auto"

    def epochs_for(self, pairs: int) -> int:
        return self.epochs or TransformerSettings().epochs_for(pairs)
