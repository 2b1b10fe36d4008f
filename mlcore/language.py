from collections.abc import Sequence

_COMMONEST = frozenset(
    {"the", "of", "and", "to", "with", "that", "for", "by", "from", "at", "his", "her", "is", "was"}
)


def is_english(texts: Sequence[str]) -> bool:
    """English text has its commonest words nearly everywhere."""
    sample = [text[:500] for text in texts[:: len(texts) // 500 + 1]]
    english = sum(
        len(_COMMONEST.intersection(text.lower().split())) >= min(2, 1 + len(text) // 120) for text in sample
    )
    return english >= 0.7 * len(sample)
