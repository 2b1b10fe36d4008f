"""What a user may set. The defaults are the preset `fast`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# For each size, the encoder of English text and that of any other.
ENCODERS = {
    "small": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "strong": ("MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "FacebookAI/xlm-roberta-base"),
}


class SpertSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    encoder: Annotated[
        str,
        Meta(
            description="A Hugging Face encoder, or small or strong for one that suits the language.",
            min_length=1,
            extra={"model": True},
        ),
    ] = "small"
    epochs: Annotated[
        int, Meta(description="Passes over the data. 0 chooses by its size.", ge=0, le=1000)
    ] = 0
    train_on_dev: Annotated[bool, Meta(description="Train on the dev split as well.")] = False
    batch_size: Annotated[int, Meta(description="Passages in one step.", ge=1, le=256)] = 8
    learning_rate: Annotated[float, Meta(description="The encoder's highest rate.", ge=1e-7, le=1)] = 2e-4
    head_learning_rate: Annotated[
        float, Meta(description="The classifiers' highest rate.", ge=1e-7, le=1)
    ] = 1e-3
    bias_correction: Annotated[bool, Meta(description="Use Adam's bias correction.")] = True
    dropout: Annotated[float, Meta(description="Share of the classifiers' input dropped.", ge=0, le=0.9)] = (
        0.1
    )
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
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"],
        Meta(description="Number format of the encoder. auto takes the fastest that the hardware has."),
    ] = "auto"
    seed: Annotated[int, Meta(description="The same seed gives the same model.", ge=0, le=2**31 - 1)] = 0


PRESETS: dict[str, dict[str, Any]] = {
    "fast": {},
    "best": {"encoder": "strong", "learning_rate": 5e-5, "threshold": 0.5},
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
