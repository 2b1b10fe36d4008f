"""Keeping a file's bad rows out of an import, and telling the user about each."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from annotator.services.running.jobs import JobFailed
from annotator.services.running.work import Work
from mlcore.formats import BadRow, Note

Item = TypeVar("Item")
SHOWN = 50


class Screen:
    def __init__(self, work: Work, *, skip_bad_rows: bool) -> None:
        self.skip_bad_rows = skip_bad_rows
        self.path = work.job.bad_rows
        self.rows = 0
        self.bad_count = 0
        self.bad_rows: list[str] = []
        self.notes: list[str] = []

    def good(self, items: Iterable[Item | BadRow | Note]) -> Iterator[Item]:
        """After a bad row that is not to be skipped, it reads on only to list the others."""
        with self.path.open("a", encoding="utf-8") as listing:
            for item in items:
                if isinstance(item, Note):
                    self.note(item.message)
                elif isinstance(item, BadRow):
                    self.bad_count += 1
                    print(item, file=listing)
                    if self.bad_count <= SHOWN:
                        self.bad_rows.append(str(item))
                else:
                    self.rows += 1
                    if self.skip_bad_rows or not self.bad_count:
                        yield item

    def note(self, message: str) -> None:
        if len(self.notes) < SHOWN and message not in self.notes:
            self.notes.append(message)

    def verify(self, paths: Iterable[str]) -> None:
        if self.bad_count and not (self.skip_bad_rows and self.rows):
            rows = "row is" if self.bad_count == 1 else "rows are"
            raise JobFailed(f"Nothing was imported: {self.bad_count:,} {rows} bad.", **self.report())
        if not self.rows:
            names = ", ".join(Path(path).name for path in paths)
            raise JobFailed(f"Nothing was imported: {names} holds no rows.", **self.report())

    def report(self) -> dict[str, Any]:
        report = {
            "rows": self.rows,
            "bad_row_count": self.bad_count,
            "bad_rows": self.bad_rows,
            "notes": self.notes,
        }
        return report | ({"listing": str(self.path)} if self.bad_count > SHOWN else {})
