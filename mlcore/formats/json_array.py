"""What the formats with one JSON array of objects have in common."""

import json
import re
from collections.abc import Iterator

from mlcore.errors import InputError
from mlcore.formats.json_lines import Record, parse_record
from mlcore.formats.report import RowError
from mlcore.formats.source import Source, is_fence

_SPACE = re.compile(r"\s*")
_scan = json.JSONDecoder().raw_decode


def whole_text(source: Source) -> str:
    return "\n".join("" if is_remark(line) else line for _, line in source.lines())


def start(source: Source) -> str:
    """Enough to recognise a format by."""
    return "\n".join(line for line in source.head if not is_remark(line))


def is_remark(line: str) -> bool:
    """No line of JSON starts like a code fence or a comment."""
    return is_fence(line) or line.lstrip().startswith(("//", "#"))


def records(source: Source) -> Iterator[tuple[int, int, Record | RowError]]:
    """Each object with its place in the array and its line. Broken JSON ends the reading."""
    text = whole_text(source)

    def after_space(at: int) -> int:
        return _SPACE.match(text, at).end()  # type: ignore[union-attr]

    at, counted, line, place = after_space(0), 0, 1, 0
    try:
        if not text.startswith("[", at):
            raise json.JSONDecodeError("Expecting '['", text, at)
        while not text.startswith("]", at := after_space(at + 1)):
            line, counted, place = line + text.count("\n", counted, at), at, place + 1
            end = _scan(text, at)[1]
            try:
                yield place, line, parse_record(source, text[at:end])
            except RowError as error:
                yield place, line, error
            if text.startswith("]", at := after_space(end)):
                break
            if not text.startswith(",", at):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
        if after_space(at + 1) < len(text):
            raise json.JSONDecodeError("There is more after the array", text, after_space(at + 1))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}:{error.lineno}: not valid JSON: {error.msg} (column {error.colno})."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{source.name}:{line}: a value is nested too deeply, or too long.") from None
