"""A raw corpus as JSON Lines: a text, with an optional id and optional linked mentions."""

from collections.abc import Iterator

from msgspec import Struct

from mlcore.data import Document, Mention
from mlcore.formats.json_lines import Record, convert, first_keys, records
from mlcore.formats.report import BadRow, Note, RowError, Tally, quote
from mlcore.formats.source import Source

_FIELDS = frozenset({"text", "id", "mentions", "entities"})
_FIELDS_NAMED = 20


class _Mention(Struct, gc=False):
    start: int
    end: int
    entity: str | int | None = None
    id: str | int | None = None
    name: str | None = None
    text: str | None = None
    type: str | None = None
    label: str | None = None


class _Document(Struct, gc=False):
    text: str
    id: str | int | float | None = None
    mentions: list[_Mention] | None = None
    entities: list[_Mention] | None = None


def recognise(source: Source) -> bool:
    return any("text" in keys for keys in first_keys(source))


def read(source: Source) -> Iterator[Document | BadRow | Note]:
    tally = Tally(source.name)
    ignored: set[str] = set()
    for entry in records(source):
        if isinstance(entry, BadRow):
            yield entry
            continue
        line, record = entry
        if len(ignored) < _FIELDS_NAMED:
            ignored |= record.keys() - _FIELDS
        try:
            document = _document(record, f"{source.name}:{line}")
        except RowError as error:
            yield BadRow(source.name, line, str(error))
            continue
        if document.text.strip():
            yield document
        else:
            tally.add("a document with no text was skipped", line)
    yield from tally.notes()
    if ignored:
        yield Note(
            f"{source.name}: ignored the fields {', '.join(map(quote, sorted(ignored)[:_FIELDS_NAMED]))}."
        )


def _document(record: Record, place: str) -> Document:
    found = convert(record, _Document)
    mentions = tuple(_mention(mention, found.text) for mention in found.mentions or found.entities or ())
    return Document(found.text, place if found.id in (None, "") else str(found.id), mentions)


def _mention(found: _Mention, text: str) -> Mention:
    start, end = found.start, found.end
    if not 0 <= start < end <= len(text):
        raise RowError(f"a mention runs from {start} to {end}, but the text has {len(text)} characters")
    if found.text is not None and found.text != text[start:end]:
        raise RowError(
            f"the mention {quote(found.text)} has offsets that point at {quote(text[start:end])}; "
            "they must count code points and leave out the end"
        )
    entity = next((str(value) for value in (found.entity, found.id) if value is not None), "")
    return Mention(start, end, entity, found.name or text[start:end], found.type or found.label or "")
