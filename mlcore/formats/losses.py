"""What a format may be unable to hold. Each entry says what becomes of it, and counts it in one item."""

from collections.abc import Callable, Iterable
from typing import Any

from mlcore.data import NA, Document, Mention, Row

UNTYPED = "Entity"

Losses = dict[str, Callable[[Any], int]]


def _mentions(item: Document | Row) -> Iterable[Mention]:
    return (item.head, item.tail) if isinstance(item, Row) else item.mentions


GAPS: Losses = {
    "Discontinuous mentions, which are written with their gaps filled": lambda item: sum(
        bool(one.gaps) for one in _mentions(item)
    )
}
TYPES: Losses = {
    f"Mentions without a type, which get the type “{UNTYPED}”": lambda item: sum(
        not one.type for one in _mentions(item)
    )
}
LINKS: Losses = {
    "Links from mentions to entities, which are left out": lambda item: sum(
        one.entity not in ("", one.name) for one in _mentions(item)
    )
}
NA_LABELS: Losses = {
    "NA labels, which are left out": lambda document: sum(label.relation == NA for label in document.labels)
}
INCOMPLETE: Losses = {
    "Documents that are not complete, which other tools cannot tell": lambda document: not document.complete
}
LABEL_FIELDS: Losses = {
    "Labels with further fields, which are left out": lambda document: sum(
        bool(one.extra) for one in document.labels
    )
}
FIELDS: Losses = {
    "Documents with further fields, which are left out": lambda document: bool(
        (document.extra or {}).keys() - {"split"}
    )
}
