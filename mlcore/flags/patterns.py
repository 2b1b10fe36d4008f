"""A candidate's pattern: the wording between its mentions, without their names."""

import re

from mlcore.data import Row

# Scripts without spaces count a character as a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:['’][^\W{UNSPACED}]+)?|'s\b|\S")
_SPACE_WITHIN = re.compile(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
_NUMBER = re.compile(r"\d+")
_LONGEST = 5
_ENDS = 2


def between(row: Row) -> str:
    return row.text[min(row.head.end, row.tail.end) : max(row.head.start, row.tail.start)]


def pattern(row: Row) -> str:
    """Such as "{head} was born in {tail}". A long one keeps only the words beside each mention."""
    first, second = ("{head}", "{tail}") if row.head.start <= row.tail.start else ("{tail}", "{head}")
    words = WORD.findall(_NUMBER.sub("0", between(row).lower()))
    if len(words) > _LONGEST:
        words = [*words[:_ENDS], "…", *words[-_ENDS:]]
    return _SPACE_WITHIN.sub("", " ".join([first, *words, second]))
