"""Plain text: a file is one document."""

import re
from collections.abc import Iterator

from mlcore.data import Document
from mlcore.formats.report import BadRow, Note, RowError
from mlcore.formats.source import Source
from mlcore.formats.table import looks_like_table

_JSON = re.compile(r"""\s*(\[\s*)*(\{\s*("[^"]*"|'[^']*')\s*:|\[\s*"[^"]*"\s*[,\]])""")
_RDF = re.compile(r"@prefix\s|@base\s|(?i:PREFIX \S*: *<|BASE <)|(<\w+:\S+>|_:\S+)\s+(<\S+>|a)\s")
_MARKUP = re.compile(r"\s*(<\?xml|<!doctype|<html|\{\\rtf)", re.IGNORECASE)
_MANY_LINES = 20


def recognise(source: Source) -> bool:
    return not why_not_prose(source)


def is_rdf(source: Source) -> bool:
    statements = [line[:1000].strip() for line in source.head if not line.startswith("#")]
    # The results of a query, and some tables, have IRIs in brackets too, but end in no full stop.
    return (
        any(_RDF.match(line) for line in statements[:10])
        and any(line.endswith((".", ";")) for line in statements)
        or source.name.lower().endswith((".nt", ".ttl"))
    )


def why_not_prose(source: Source) -> str:
    """What else the file is, as a sentence for the user, or nothing if it is prose."""
    start = " ".join(source.head)[:1000]
    if _JSON.match(start):
        return (
            'this looks like JSON, but of no format that is known here. Raw documents need a "text", '
            'and labelled rows a "sentence", "head", "tail" and "relation".'
        )
    if _MARKUP.match(start):
        return "this is HTML, XML or RTF. Save it as plain text first."
    if is_rdf(source):
        return "this looks like RDF, not a corpus. Import it as a knowledge base (relsift kb)."
    if looks_like_table(source):
        return (
            "this looks like a table, not a corpus. Import triples as a knowledge base (relsift kb); "
            "labelled rows need the columns head, tail, relation and sentence, or --columns to name them."
        )
    return ""


def read(source: Source) -> Iterator[Document | BadRow | Note]:
    found = whole(source)
    lines = found.text.strip().splitlines() if isinstance(found, Document) else []
    if len(lines) >= _MANY_LINES and all(map(str.strip, lines)):
        yield Note(
            "The whole file is one document. "
            "If each line is a text of its own, choose a document per line (--format lines)."
        )
    yield found


def whole(source: Source) -> Document | BadRow:
    text = source.text()
    try:
        source.check(text)
    except RowError:
        return _first_bad_line(source)
    return Document(text, source.name)


def _first_bad_line(source: Source) -> BadRow:
    for number, line in source.lines():
        try:
            source.check(line)
        except RowError as error:
            return BadRow(source.name, number, str(error))
    return BadRow(source.name, 1, "the file changed while it was read")
