"""Rows with words left out. Spaces take their place, so that no offset moves."""

from collections.abc import Iterable

from msgspec.structs import replace

from mlcore.data import Row, Span


def blanked(row: Row, spans: Iterable[Span]) -> Row:
    text = row.text
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    tokens = [token for token in row.tokens or () if not text[token[0] : token[1]].isspace()]
    return replace(row, text=text, tokens=tokens or None)


def nameless(row: Row) -> Row:
    """Not even the number of words in a name is left."""
    return blanked(row, (row.head.span, row.tail.span))
