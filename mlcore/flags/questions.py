"""Turning a label into a text and a claim for an entailment model."""

import re
from collections.abc import Sequence

from mlcore.data import Row
from mlcore.flags.patterns import UNSPACED
from mlcore.language import is_english

Question = tuple[str, str]  # text, claim

ENGLISH_MODELS = (
    "cross-encoder/nli-deberta-v3-xsmall",
    "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33",
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
)
MULTILINGUAL_MODELS = ("MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",)

# Words kept before the first mention and after the second, and at each end of a long gap between them.
_MARGIN = 8
_GAP = 30
_CHARACTERS_A_WORD = 16
_UNSPACED = re.compile(f"[{UNSPACED}]")
_PLACEHOLDER = re.compile(r"\{head\}|\{tail\}")


def models_for(texts: Sequence[str]) -> tuple[str, ...]:
    return ENGLISH_MODELS if is_english(texts) else MULTILINGUAL_MODELS


def question(row: Row, wording: str, *, reverse: bool = False) -> Question:
    """The text is cut to the mentions' surroundings, which is faster and no less accurate."""
    text = row.text
    first, second = (row.head, row.tail) if row.head.start <= row.tail.start else (row.tail, row.head)
    # The models know names by their capitals, which some corpora have lost.
    recase = str.title if text.islower() and not _UNSPACED.search(text) else str
    head, tail = (recase(text[m.start : m.end].replace("_", " ")) for m in (row.head, row.tail))
    if second.start < first.end:
        middle = text[first.start : max(first.end, second.end)]
    else:
        names = (head, tail) if first is row.head else (tail, head)
        middle = _shorten(text[first.end : second.start]).join(names)
    end = max(first.end, second.end)
    premise = _last_words(text[: first.start], _MARGIN) + middle + _first_words(text[end:], _MARGIN)
    if reverse:
        head, tail = tail, head
    return premise, _PLACEHOLDER.sub(lambda found: head if found[0] == "{head}" else tail, wording)


def _shorten(gap: str) -> str:
    start, end = _first_words(gap, _GAP), _last_words(gap, _GAP)
    return gap if len(start) + len(end) >= len(gap) else f"{start} ... {end}"


def _first_words(text: str, count: int) -> str:
    kept = " ".join(text[: count * _CHARACTERS_A_WORD].split(" ")[: count + 1])
    return kept[: 3 * count] if _UNSPACED.search(kept) else kept


def _last_words(text: str, count: int) -> str:
    kept = " ".join(text[-count * _CHARACTERS_A_WORD :].split(" ")[-count - 1 :])
    return kept[-3 * count :] if _UNSPACED.search(kept) else kept
