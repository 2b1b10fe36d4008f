"""What a user may say about a file, where the file leaves it open."""

import re
from typing import Any, Literal

from msgspec import Struct

from mlcore.errors import InputError


class ReadOptions(Struct, frozen=True, kw_only=True):
    """`columns` holds each column's meaning in order, or some as meaning=heading."""

    columns: tuple[str, ...] = ()
    header: bool = False
    relation: str = ""
    language: str = ""
    offsets: Literal["", "code-points", "utf-16"] = ""

    @classmethod
    def of(cls, columns: str = "", **others: Any) -> "ReadOptions":
        """As they are typed, with commas between the columns."""
        return cls(columns=tuple(re.split("[,，]", columns)) if columns else (), **others)


class Unclear(InputError):
    """A file can be read in several ways, and `option` settles it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


NO_OPTIONS = ReadOptions()
