"""Settings that several models have."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from mlcore.language import is_english

# For each size, the encoder of English text and that of any other.
ENCODERS = {
    "small": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "strong": ("MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "FacebookAI/xlm-roberta-base"),
}

Encoder = Annotated[
    str,
    Meta(
        description="A Hugging Face encoder, or small or strong for one that suits the language.",
        min_length=1,
        extra={"model": True},
    ),
]
Epochs = Annotated[int, Meta(description="Most passes over the data. 0 chooses by its size.", ge=0, le=1000)]
EncoderRate = Annotated[float, Meta(description="The encoder's highest rate.", ge=1e-7, le=1)]
HeadRate = Annotated[float, Meta(description="The highest rate of the layers on top.", ge=1e-7, le=1)]
Dropout = Annotated[float, Meta(description="Share of a classifier's input dropped.", ge=0, le=0.9)]
WordDropout = Annotated[
    float, Meta(description="Share of subwords masked in training, so that context counts.", ge=0, le=0.5)
]
Precision = Annotated[
    Literal["auto", "float32", "bfloat16"],
    Meta(description="Number format of the encoder. auto takes the fastest that the hardware has."),
]
MaxLength = Annotated[int, Meta(description="Longer text is cropped around both mentions.", ge=8, le=1024)]
Vectors = Annotated[str, Meta(description="A word2vec or GloVe file, if you have one.", extra={"path": True})]
Seed = Annotated[int, Meta(description="The same seed gives the same model.", ge=0, le=2**31 - 1)]


def encoder_for(name: str, texts: Sequence[str]) -> str:
    return ENCODERS[name][not is_english(texts)] if name in ENCODERS else name
