"""What the formats with one JSON object a line have in common."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from mlcore.formats import limits
from mlcore.formats.report import BadRow, RowError
from mlcore.formats.source import Source, is_fence

T = TypeVar("T")
Record = dict[str, Any]

_decode = msgspec.json.Decoder().decode
_ESCAPED_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")
_KEY = re.compile(r'[{,]\s*"(\w+)"\s*:')
_NOT_A_NUMBER = re.compile(r"[:,\[] *-?(NaN|Infinity) *[,}\]]")
_TOO_DEEP = f"it is nested more than {limits.JSON_DEPTH} levels deep"


def parse_object(line: str) -> Record | None:
    try:
        value = _decode(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def first_keys(source: Source) -> list[set[str]]:
    """The keys of each of the first objects. Prose that merely quotes some JSON has none."""
    head = [line for line in source.head if not is_fence(line)] or source.head
    objects = [record for line in head if (record := parse_object(line))]
    opens_an_object = head[0].lstrip().startswith("{")
    if opens_an_object and len(head) == 1 and not objects:
        # One line that is broken, or too long to be seen whole.
        return [set(_KEY.findall(head[0]))]
    return [set(record) for record in objects] if opens_an_object or 2 * len(objects) > len(head) else []


def records(source: Source) -> Iterator[tuple[int, Record] | BadRow]:
    for number, line in source.lines():
        if line and not line.isspace() and not is_fence(line):
            try:
                yield number, parse_record(source, line)
            except RowError as error:
                yield BadRow(source.name, number, str(error))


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
