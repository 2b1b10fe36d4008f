"""The spellings of "no relation"."""

from mlcore.data import NA
from mlcore.formats.report import RowError, Tally

_NO = ("no", "non", "not")
_RELATION = ("relation", "relationship", "related", "rel")
SPELLINGS = frozenset(
    {"na", "n/a", "n.a.", "none", "other", "unknown", "unrelated", "无关系", "没有关系", "未知"}
    | {no + joint + relation for no in _NO for joint in ("", "_", "-", " ") for relation in _RELATION}
)


def plain_relation(written: str) -> str:
    name = written.strip()
    return NA if name.lower() in SPELLINGS else name


def relation_name(written: str, tally: Tally, line: int) -> str:
    """The relation as written, or NA for any of its other spellings."""
    name = plain_relation(written)
    if not name:
        raise RowError("the relation is empty; write NA for no relation")
    if name == NA != written.strip():
        tally.add(f"the relation '{written.strip()}' was read as {NA}", line)
    return name
