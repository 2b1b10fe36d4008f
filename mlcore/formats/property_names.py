"""The file beside DocRED's and FewRel's data that says what P17 and the like mean."""

from collections.abc import Collection, Iterator

from mlcore.data import Relation
from mlcore.errors import InputError
from mlcore.flags.wordings import wording_from_name
from mlcore.formats import json_records
from mlcore.formats.report import Note
from mlcore.formats.source import Source

_FILES = ("rel_info.json", "pid2name.json")


def described(source: Source, used: Collection[str]) -> Iterator[Relation | Note]:
    """The relations keep their ids as names, and get a wording and a guideline."""
    if (file := next(filter(None, map(source.beside, _FILES)), None)) is None:
        if any(name[:1] == "P" and name[1:].isdecimal() for name in used):
            yield Note(f"To give the relations wordings, put {' or '.join(_FILES)} beside {source.name}.")
        return
    try:
        known = json_records.whole(file)
    except InputError as error:
        yield Note(f"{error} The relations have no wordings.")
        return
    for name in used:
        entry = known.get(name) or ""
        title, *more = map(str, entry if isinstance(entry, list) else [entry])
        if title:
            yield Relation(name, wording_from_name(title), guideline=": ".join([title, *more]))
