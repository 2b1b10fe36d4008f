"""What a reader tells the user, beside the data."""

from collections.abc import Iterator

from msgspec import Struct

from mlcore.errors import InputError


class BadRow(Struct, frozen=True):
    """A row that cannot be read. Reading goes on after it."""

    file: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


class Note(Struct, frozen=True):
    """How something in a file was resolved."""

    message: str

    def __str__(self) -> str:
        return self.message


class Count(Struct, frozen=True):
    """How often something was met. The counts of all files are added up into one note."""

    what: str
    times: int = 1


class RowError(Exception):
    """Carries the cause of a bad row up to the loop that knows its file and line."""


class WrongKind(InputError):
    """A file holds something other than what is being read. In a folder, it is skipped."""


class Tally:
    """Counts the rows that a rule was applied to, so that a file gets one note for each rule."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._rules: dict[str, tuple[int, int, tuple[int, int]]] = {}
        self.item = 0  # tells apart the rows of one line

    def add(self, rule: str, line: int) -> None:
        count, first, last = self._rules.get(rule, (0, line, None))
        self._rules[rule] = count + ((line, self.item) != last), first, (line, self.item)

    def notes(self) -> Iterator[Note]:
        for rule, (count, first, _) in self._rules.items():
            where = f"line {first}" if count == 1 else f"{count:,} rows, the first on line {first}"
            yield Note(f"{self._file}: {rule} ({where}).")


def quote(value: object) -> str:
    """Show a value from a file in a message: short, on one line, and safe to store."""
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:60]}…")
