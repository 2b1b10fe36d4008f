"""JSON objects one after another: a line each, in an array, or spread over lines. All are streamed."""

import json
import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO, TypeVar

import msgspec

from mlcore.errors import InputError
from mlcore.formats import limits
from mlcore.formats.report import BadRow, RowError, Tally
from mlcore.formats.source import Source, is_fence

T = TypeVar("T")
Record = dict[str, Any]

_CHUNK = 2**20
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode
_scan = json.JSONDecoder(strict=False).raw_decode
_ESCAPED_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")
_KEY = re.compile(r'[{,]\s*"([^"\\]{1,80})"\s*:')
_OPENS = re.compile(r"""\s*(\[\s*)?(\{\s*["'}]|(?<=\[)\s*\]\s*$)""")
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff]++|(?://|#|```)[^\n]*+)*+")
_NOT_A_NUMBER = re.compile(r"[:,\[]\s*-?(NaN|Infinity)\s*[,}\]]")
_TOO_DEEP = f"it is nested more than {limits.JSON_DEPTH} levels deep"


def parse_object(line: str) -> Record | None:
    try:
        value = _decode(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _is_remark(line: str) -> bool:
    """No line of JSON starts like a code fence or a comment."""
    return is_fence(line) or line.lstrip().startswith(("//", "#"))


def start(source: Source) -> str:
    """Enough to recognise a format by. It is empty unless the file is JSON."""
    head = [line for line in source.head if not _is_remark(line)]
    text = "\n".join(head)
    return text if _OPENS.match(text) or 2 * sum(line[0] == "{" for line in head) > len(head) else ""


def first_keys(source: Source) -> frozenset[str]:
    """Those near the start of the file, at any depth."""
    return _keys_in(source.opening) if start(source) else frozenset()


@lru_cache(maxsize=1)
def _keys_in(text: str) -> frozenset[str]:
    return frozenset(_KEY.findall(text))


def records(source: Source) -> Iterator[tuple[int, Record] | BadRow]:
    """Each with its line."""
    first = start(source).lstrip().partition("\n")
    by_line = not first[0].startswith("[") and (
        not first[2] or any(line[:1] == "{" and line.rstrip().endswith("}") for line in source.head[:5])
    )
    for number, text in source.lines() if by_line else _objects(source):
        if text and not text.isspace() and not (by_line and _is_remark(text)):
            try:
                yield number, parse_record(source, text)
            except RowError as error:
                yield BadRow(source.name, number, str(error))


def each(
    source: Source, build: Callable[[Record, int, str], Iterable[T]], tally: Tally | None = None
) -> Iterator[T | BadRow]:
    """What `build` makes of each record, its line, and an id by its place. It may raise a `RowError`."""
    last = 0
    for place, entry in enumerate(records(source), 1):
        if isinstance(entry, BadRow):
            yield entry
            continue
        line, record = entry
        if tally:
            tally.item = place
        try:
            yield from list(build(record, line, f"{source.name}:{place}"))
        except RowError as error:
            # In a file of one long line, the line says too little.
            yield BadRow(source.name, line, f"item {place}: {error}" if line == last else str(error))
        last = line


def whole(source: Source) -> Record:
    """A file that is one object."""
    found = next(_objects(source), (1, "{}"))
    try:
        return parse_record(source, found[1])
    except RowError as error:
        raise InputError(f"{source.name}:{found[0]}: {error}.") from None


def _objects(source: Source) -> Iterator[tuple[int, str]]:
    """Broken JSON ends the reading, since nothing says where the next object starts."""
    chunks, text, at, line, depth = source.chunks(_CHUNK), "", 0, 1, 0

    def read_more() -> bool:
        nonlocal text, at
        parts = [text[at:]]
        if len(parts[0]) > limits.LINE_CHARACTERS:
            raise InputError(f"{source.name}:{line}: an item has over {limits.LINE_CHARACTERS:,} characters.")
        parts += (chunk for _, chunk in zip(range(1 + len(parts[0]) // _CHUNK), chunks, strict=False))
        text, at = "".join(parts), 0
        return len(parts) > 1

    while True:
        first = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        try:
            end = _scan(text, first)[1]
        except json.JSONDecodeError as error:
            cut_off = error.pos > len(text) - 20 or error.msg.startswith("Unterminated")
            fault, rest = line + text.count("\n", at, error.pos), text[at:first]
            at_end = first == len(text)
            if cut_off and read_more():
                continue
            if at_end and depth + rest.count("[") <= rest.count("]"):
                return
            cause = "the file ends too early" if cut_off else error.msg
            raise InputError(f"{source.name}:{fault}: not valid JSON: {cause}.") from None
        except (RecursionError, ValueError):
            raise InputError(f"{source.name}:{line}: a value is nested too deeply, or too long.") from None
        line += text.count("\n", at, first)
        depth += text.count("[", at, first) - text.count("]", at, first)
        yield line, text[first:end]
        line, at = line + text.count("\n", first, end), end


def write_lines(records: Iterable[Record], stream: BinaryIO) -> None:
    for record in records:
        line = _encode(record)
        if not line.isascii():  # Readers that use `splitlines` would break the line at these three.
            for character in "\x85\u2028\u2029":
                line = line.replace(character.encode(), b"\\u%04x" % ord(character))
        stream.write(line + b"\n")


def write_array(records: Iterable[Record], stream: BinaryIO) -> None:
    stream.write(b"[")
    for place, record in enumerate(records):
        stream.write((b",\n" if place else b"\n") + _encode(record))
    stream.write(b"\n]\n")


def others(record: Record, known: Container[str]) -> Record | None:
    """The fields that ride along."""
    return {key: value for key, value in record.items() if key not in known} or None


def convert(record: Record, shape: type[T]) -> T:
    """Check a record against a Struct. An offset may be written as 4.0 or "4"."""
    try:
        return msgspec.convert(record, shape, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace("Object missing required field", "there is no field")
        raise RowError(cause[0].lower() + cause[1:]) from None


def parse_record(source: Source, line: str) -> Record:
    source.check(line)
    try:
        record = _decode(line)
    except RecursionError:
        raise RowError(_TOO_DEEP) from None
    except ValueError as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        if _NOT_A_NUMBER.search(line):
            cause += "; JSON has no NaN or Infinity, so write null"
        elif line.lstrip().startswith("{'"):
            cause += "; JSON needs double quotes"
        raise RowError(f"not valid JSON: {cause}") from None
    if not isinstance(record, dict):
        raise RowError("expected a JSON object, {...}")
    if "\\u0000" in line and _ESCAPED_NUL.search(line):
        raise RowError("there is a NUL character in it")
    if line.count("[") + line.count("{") > limits.JSON_DEPTH and _too_deep(record):
        raise RowError(_TOO_DEEP)
    return record


def _too_deep(record: Record) -> bool:
    level: list[Any] = [record]
    for _ in range(limits.JSON_DEPTH):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    return bool(level)
