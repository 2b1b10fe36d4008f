"""Plain text: each line is a document."""

from collections.abc import Iterator

from mlcore.data import Document
from mlcore.formats.report import BadRow, RowError
from mlcore.formats.source import Source


def recognise(source: Source) -> bool:
    """Nothing tells such a file from a document with line breaks, so the user has to ask for it."""
    return False


def read(source: Source) -> Iterator[Document | BadRow]:
    for number, line in source.lines():
        if not line.strip():
            continue
        try:
            source.check(line)
        except RowError as error:
            yield BadRow(source.name, number, str(error))
        else:
            yield Document(line, f"{source.name}:{number}")
