"""What a user may set. The defaults are the preset `fast`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from mlcore import options


class SpertSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    encoder: options.Encoder = "small"
    epochs: options.Epochs = 0
    train_on_dev: Annotated[bool, Meta(description="Train on the dev split as well.")] = False
    batch_size: Annotated[int, Meta(description="Passages in one step.", ge=1, le=256)] = 8
    learning_rate: options.EncoderRate = 2e-4
    head_learning_rate: options.HeadRate = 1e-3
    bias_correction: Annotated[bool, Meta(description="Use Adam's bias correction.")] = True
    dropout: options.Dropout = 0.1
    word_dropout: options.WordDropout = 0
    max_width: Annotated[
        int, Meta(description="Most words in a mention. 0 chooses by the training mentions.", ge=0, le=64)
    ] = 0
    width_size: Annotated[int, Meta(description="Size of the width vectors.", ge=1, le=512)] = 25
    hidden_size: Annotated[
        int, Meta(description="Size of each classifier's hidden layer. 0 makes them linear.", ge=0, le=4096)
    ] = 256
    edges: Annotated[bool, Meta(description="Show the span classifier a span's first and last word.")] = True
    constrain: Annotated[
        bool, Meta(description="Predict overlaps and pairings of types only if training had them.")
    ] = True
    pooling: Annotated[
        Literal["max", "sum", "mean"], Meta(description="How a span's vectors become one.")
    ] = "max"
    context: Annotated[
        Literal["between", "sentence", "cls"], Meta(description="What the relation classifier reads.")
    ] = "between"
    negative_spans: Annotated[
        int, Meta(description="Spans that are no mention, drawn from each passage.", ge=0, le=2000)
    ] = 100
    negative_pairs: Annotated[
        int, Meta(description="Pairs with no relation, drawn from each passage.", ge=0, le=2000)
    ] = 100
    negatives: Annotated[
        Literal["strong", "weak"], Meta(description="Draw those pairs from mentions, or from any spans.")
    ] = "strong"
    pretrained: Annotated[
        Literal["all", "embeddings", "none"], Meta(description="The encoder's weights that are kept.")
    ] = "all"
    threshold: Annotated[
        float, Meta(description="The score at which a relation is predicted.", ge=0.01, le=0.99)
    ] = 0.4
    window: Annotated[
        int, Meta(description="Most subwords read at once. Longer text is read in windows.", ge=16, le=4096)
    ] = 256
    precision: options.Precision = "auto"
    seed: options.Seed = 0

    def epochs_for(self, passages: int) -> int:
        """Ten times the data gets a third of the passes: 30 for 100 passages and 10 for 1,000.

        Masked words slow the fitting, so they get more.
        """
        return self.epochs or min(max(round(270 * (1 + 4 * self.word_dropout) * passages**-0.477), 3), 100)


PRESETS: dict[str, dict[str, Any]] = {
    "fast": {},
    "best": {"encoder": "strong", "learning_rate": 5e-5, "word_dropout": 0.15, "threshold": 0.5},
    "paper": {
        "encoder": "google-bert/bert-base-cased",
        "epochs": 20,
        "learning_rate": 5e-5,
        "head_learning_rate": 5e-5,
        "bias_correction": False,
        "max_width": 10,
        "hidden_size": 0,
        "edges": False,
        "constrain": False,
    },
}
