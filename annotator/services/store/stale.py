"""Edits that were made on values which someone else has changed since."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from mlcore.errors import InputError

Values = Mapping[str, Any]


class Versions(NamedTuple):
    what: str
    theirs: Any
    yours: Any


class Conflict(InputError):
    def __init__(self, versions: Sequence[Versions], who: str = "Someone") -> None:
        both = " ".join(f"{what} is now {theirs}; yours: {yours}." for what, theirs, yours in versions)
        super().__init__(f"{who} has changed it in the meantime. {both}")
        self.versions = versions


def merged(now: Values, wanted: Values, was: Values | None) -> dict[str, Any]:
    """What to save. `was` is what the user saw; what they left as it was keeps what others made of it."""
    if was is None:
        return dict(wanted)
    changed = {name: value for name, value in wanted.items() if name not in was or _differ(value, was[name])}
    if versions := [
        Versions(name, now[name], value)
        for name, value in changed.items()
        if name in was and name in now and _differ(now[name], was[name]) and _differ(now[name], value)
    ]:
        raise Conflict(versions)
    return changed


def _differ(first: Any, second: Any) -> bool:
    def plain(value: Any) -> Any:
        return (
            value.replace("\r\n", "\n").strip()
            if isinstance(value, str)
            else msgspec.json.decode(msgspec.json.encode(value))
        )

    return plain(first) != plain(second)
