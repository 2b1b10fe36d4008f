"""Knowledge bases as tables: of triples, or of the names of entities."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from mlcore.errors import InputError
from mlcore.formats import table
from mlcore.formats.folder import read_files
from mlcore.formats.kb_order import guess_order
from mlcore.formats.report import BadRow, Note, RowError, WrongKind, quote
from mlcore.formats.source import Source
from mlcore.formats.table import Cells, Columns, Layout
from mlcore.progress import SILENT, Progress


class Entity(Struct, frozen=True, gc=False):
    """`name` is empty when the file gave only an id."""

    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()
    type: str = ""


class Triple(Struct, frozen=True, gc=False):
    head: Entity
    predicate: str
    tail: Entity


def _headings(role: str, *synonyms: str) -> dict[str, list[str]]:
    suffixes = {
        "": ("", "name", "label", "entity", "text"),
        "_id": ("id", "qid", "uri", "iri"),
        "_aliases": ("aliases", "alias", "synonyms", "alt label"),
        "_type": ("type",),
    }
    return {
        role + column: [word + ending for word in (role, *synonyms) for ending in endings]
        for column, endings in suffixes.items()
    }


_TRIPLE = Columns(
    {
        **_headings(
            "head", "subject", "subj", "sub", "source", "from", "h", "s", "e1", "entity1", "头实体", "实体1"
        ),
        **_headings("tail", "object", "obj", "target", "to", "t", "o", "e2", "entity2", "尾实体", "实体2"),
        "relation": [
            word + ending
            for word in ("relation", "relationship", "predicate", "property", "rel", "pred", "r", "p", "关系")
            for ending in ("", "name", "label", "type")
        ],
    }
)
_NAMES = Columns(
    {
        "id": ("entity id", "qid", "uri", "iri"),
        "name": ("label", "entity name", "title"),
        "aliases": ("synonyms", "alt labels", "alt label", "other names", "also known as"),
        "alias": ("synonym",),
        "type": ("entity type",),
    }
)
_IGNORE = ("", "-", "_")
_HINT = "Name the columns in their order, as in --columns head,relation,tail."


def read_kb(
    path: Path, *, columns: Sequence[str] | None = None, progress: Progress = SILENT
) -> Iterator[Triple | Entity | BadRow | Note]:
    """Stream a table or a folder of them. `columns` names the columns in order, with "-" to ignore one."""

    def read_one(source: Source) -> Iterator[Triple | Entity | BadRow | Note]:
        layout, note = _given_layout(source, columns) if columns else _layout(source)
        if note:
            yield Note(f"{source.name}: {note}")
        if "relation" in layout.columns:
            yield from table.rows(source, layout, _triple)
        else:
            yield from table.rows(source, layout, _named_entity)

    return read_files(path, read_one, progress)


def _holds_triples(names: Collection[str]) -> bool:
    return "relation" in names and all(role in names or f"{role}_id" in names for role in ("head", "tail"))


def _holds_names(names: Collection[str]) -> bool:
    known = set(names) - {""}
    return len(known) > 1 and bool(known & {"id", "name"})


def _layout(source: Source) -> tuple[Layout, str]:
    """The layout, and a note if it took more than reading the header."""
    if layout := table.find_header(source, _TRIPLE, _holds_triples) or table.find_header(
        source, _NAMES, _holds_names
    ):
        return layout, ""
    separator, width, above, first = _first_row(source)
    known = _TRIPLE.of(first)
    if width == 3 and sorted(known) == ["", "", "relation"] and len(first[known.index("relation")]) > 1:
        roles = iter(("head", "tail"))
        names = [name or next(roles) for name in known]
        return Layout(separator, names, first, above), f"the columns were read as {', '.join(names)}."
    if _is_header(first):
        raise InputError(
            f"{source.name}: the header {quote(separator.join(first))} does not name a head, a relation "
            f"and a tail, nor an id and a name. {_HINT}"
        )
    order = guess_order(source, separator, width)
    if order is None:
        raise InputError(
            f"{source.name}: there is no header, and the order of the columns is unclear. {_HINT}"
        )
    rest = "; the others were ignored" if width > 3 else ""
    return Layout(separator, [*order, *[""] * (width - 3)], None, above), (
        f"there is no header. Going by their values, the columns were read as {', '.join(order)}{rest}. "
        f"The first triple is {quote(separator.join(first))}."
    )


def _given_layout(source: Source, given: Sequence[str]) -> tuple[Layout, str]:
    names = _TRIPLE.of(given) if _holds_triples(_TRIPLE.of(given)) else _NAMES.of(given)
    if not _holds_triples(names) and not _holds_names(names):
        raise InputError("--columns must name head, relation and tail, or else id and name.")
    for heading, name in zip(given, names, strict=True):
        if not name and heading.strip() not in _IGNORE:
            choices = ", ".join(_TRIPLE.names if "relation" in names else _NAMES.names)
            raise InputError(
                f"--columns has the unknown column {quote(heading)}. Use {choices}, or - to ignore one."
            )
    separator, width, above, first = _first_row(source)
    names += [""] * (width - len(names))
    if _is_header(first):
        return Layout(separator, names, first, above), ""
    note = f"the first row, {quote(separator.join(first))}, was read as data. If it is a header, remove it."
    return Layout(separator, names, None, above), note


def _first_row(source: Source) -> tuple[str, int, int, list[str]]:
    """The separator and width of a table, the number of titles above it, and its first row."""
    separator, width, share = table.usual_shape(source)
    if share < 0.3 or source.head[0].lstrip().startswith(("{", "[{", "<?xml", "@prefix")):
        raise WrongKind(
            f"{source.name}: expected a CSV or TSV table, but it starts with {quote(source.head[0])}."
        )
    rows = table.preview(source, separator)
    above = next(index for index, cells in enumerate(rows) if len(cells) > 1)
    return separator, max(width, len(rows[above])), above, rows[above]


def _is_header(cells: list[str]) -> bool:
    known = [
        cell for cell, *names in zip(cells, _TRIPLE.of(cells), _NAMES.of(cells), strict=True) if any(names)
    ]
    return len(known) > 1 or any(cell.lower() in ("relation", "predicate") for cell in known)


def _triple(cells: Cells, line: int) -> Triple:
    if not cells["relation"]:
        raise RowError("the relation is empty")
    return Triple(_argument(cells, "head"), cells["relation"], _argument(cells, "tail"))


def _argument(cells: Cells, role: str) -> Entity:
    name = cells.get(role, "")
    entity_id = cells.get(f"{role}_id") or name
    if not entity_id:
        raise RowError(f"the {role} is empty")
    if name.count("\n") > 1:
        raise RowError(f"the {role} runs over several lines; is a quotation mark left open?")
    return Entity(
        entity_id, name, table.split_list(cells.get(f"{role}_aliases", "")), cells.get(f"{role}_type", "")
    )


def _named_entity(cells: Cells, line: int) -> Entity:
    name = cells.get("name", "")
    entity_id = cells.get("id") or name
    if not entity_id:
        raise RowError("there is neither an id nor a name")
    aliases = table.split_list(cells.get("aliases", "")) + table.split_list(cells.get("alias", ""))
    return Entity(entity_id, name, aliases, cells.get("type", ""))
