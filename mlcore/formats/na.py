"""The spellings of "no relation"."""

from mlcore.data import NA
from mlcore.formats.report import RowError, Tally

SPELLINGS = frozenset(
    {"na", "n/a", "n.a.", "none", "other", "unknown", "unrelated"}
    | {"no_relation", "no relation", "no-relation", "norelation", "no_rel"}
)


def relation_name(written: str, tally: Tally, line: int) -> str:
    """The relation as written, or NA for any of its other spellings."""
    name = written.strip()
    if not name:
        raise RowError("the relation is empty; write NA for no relation")
    if name != NA and name.lower() in SPELLINGS:
        tally.add(f"the relation '{name}' was read as {NA}", line)
        return NA
    return name
