"""What the columns of a table of triples, or of names, mean."""

from collections.abc import Collection

from msgspec.structs import replace

from mlcore.formats import mapping, table
from mlcore.formats.kb_order import guess_order
from mlcore.formats.options import Unclear
from mlcore.formats.report import quote
from mlcore.formats.source import Source
from mlcore.formats.table import Columns, Layout

# A column of tails, whose heading is their relation.
FACT = "fact"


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


TRIPLE = Columns(
    {
        **_headings(
            "head",
            "subject",
            "item",
            "subj",
            "sub",
            "source",
            "from",
            "h",
            "s",
            "e1",
            "entity1",
            "头实体",
            "实体1",
        ),
        **_headings(
            "tail", "object", "value", "obj", "target", "to", "t", "o", "e2", "entity2", "尾实体", "实体2"
        ),
        "relation": [
            word + ending
            for word in (
                "relation",
                "relationship",
                "predicate",
                "property",
                "prop",
                "rel",
                "pred",
                "r",
                "p",
                "关系",
            )
            for ending in ("", "name", "label", "type")
        ],
        "relation_id": ("property id", "predicate id", "pid"),
        FACT: (),
    }
)
NAMES = Columns(
    {
        "id": ("entity id", "qid", "uri", "iri"),
        "name": ("label", "entity name", "title"),
        "aliases": ("synonyms", "alt labels", "alt label", "other names", "also known as"),
        "alias": ("synonym",),
        "type": ("entity type",),
    }
)
_HINT = "Name the columns in their order, as in --columns head,relation,tail."


def of(source: Source) -> tuple[Layout, str]:
    """The layout, and a note if it took more than reading the header."""
    layout, note = _given(source) if source.options.columns else _found(source)
    layout, roles = _with_labels(layout), _roles(layout.columns)
    if {"head", "tail"} <= roles and "relation" not in roles and not source.options.relation:
        example = next(
            (
                one
                for one, name in zip(layout.header or (), layout.columns, strict=False)
                if name == "tail_id"
            ),
            "NAME",
        )
        raise Unclear(
            f"{source.name}: no column is the relation. Name it, as in --relation {example.lstrip('?')}.",
            "relation",
        )
    if not ("head" in roles and roles & {"tail", FACT}) and not _holds_names(layout.columns):
        raise Unclear("--columns must name head, relation and tail, or else id and name.", "columns")
    if FACT in roles and not layout.header:
        raise Unclear(
            f"{source.name}: a column of facts takes its relation from a header. Add --header.", "header"
        )
    return layout, note


def _roles(names: Collection[str]) -> set[str]:
    return {name.removesuffix("_id") for name in names}


def _holds_triples(names: Collection[str]) -> bool:
    return {"head", "relation", "tail"} <= _roles(names)


def _holds_names(names: Collection[str]) -> bool:
    known = set(names) & set(NAMES.names)
    return len(known) > 1 and bool(known & {"id", "name"})


def _given(source: Source) -> tuple[Layout, str]:
    meanings = [entry.partition("=")[0] for entry in source.options.columns]
    columns = NAMES if _holds_names(NAMES.of(meanings)) and not any(TRIPLE.of(meanings)) else TRIPLE
    layout = mapping.given(source, columns, lambda first, _: _is_header(first))
    if layout.header:
        return layout, ""
    first = layout.separator.join(mapping.start(source)[1])
    return layout, f"the first row, {quote(first)}, was read as data. If it is a header, add --header."


def _found(source: Source) -> tuple[Layout, str]:
    if layout := table.find_header(source, TRIPLE, _holds_triples):
        return layout, ""
    if names := table.find_header(source, NAMES, _holds_names):
        return names, ""
    layout, first = mapping.start(source)
    width, known, shown = len(layout.columns), TRIPLE.of(first), quote(layout.separator.join(first))
    if _labelled(first):
        return _of_query(source, replace(layout, header=first))
    if width == 3 and sorted(known) == ["", "", "relation"] and len(first[known.index("relation")]) > 1:
        roles = iter(("head", "tail"))
        columns = [name or next(roles) for name in known]
        return replace(
            layout, columns=columns, header=first
        ), f"the columns were read as {', '.join(columns)}."
    if {"head", "tail"} <= _roles(known) and (source.options.relation or width == 2):
        return replace(layout, columns=known, header=first), ""
    if _is_header(first):
        raise Unclear(
            f"{source.name}: the header {shown} does not name a head, a relation and a tail, "
            f"nor an id and a name. {_HINT}",
            "columns",
        )
    order = guess_order(source, layout.separator, width) if width > 2 else None
    if order is None:
        raise Unclear(
            f"{source.name}: there is no header, and the order of the columns is unclear. {_HINT}", "columns"
        )
    rest = "; the others were ignored" if width > 3 else ""
    return replace(
        layout, columns=[*order, *[""] * (width - 3)], header=first if source.options.header else None
    ), (
        f"there is no header. Going by their values, the columns were read as {', '.join(order)}{rest}. "
        f"The first triple is {shown}."
    )


def _labelled(header: list[str]) -> list[int]:
    """The columns x that have a column xLabel, as the results of a Wikidata query do."""
    headings = list(map(table.plain_heading, header))
    return [at for at, heading in enumerate(headings) if heading and f"{heading}label" in headings]


def _of_query(source: Source, layout: Layout) -> tuple[Layout, str]:
    header = layout.header or []
    names = [name if name == "relation" else "" for name in TRIPLE.of(header)]
    ends = [at for at in _labelled(header) if not names[at]]
    if len(ends) > 2:
        headings = [header[at].lstrip("?") for at in ends]
        subject = header[0].lstrip("?")
        facts = ",".join(f"{FACT}={heading}" for heading in headings if heading != subject)
        raise Unclear(
            f"{source.name}: no column is the relation, and several could be the tail. Name the head and the "
            f"columns whose headings are relations, as in --columns head={subject},{facts}.",
            "columns",
        )
    if len(ends) < 2 and "relation" in names:
        raise Unclear(
            f"{source.name}: it is unclear which columns are the head and the tail. {_HINT}", "columns"
        )
    for at, role in zip(ends, ["head", "tail"] if len(ends) == 2 else ["id"], strict=False):
        names[at] = role
    note = (
        f"{quote(header[ends[0]])} was read as the head, and {quote(header[ends[1]])} as the tail."
        if len(ends) == 2
        else ""
    )
    return replace(layout, columns=names), note


def _with_labels(layout: Layout) -> Layout:
    """Whichever of x and xLabel was named, x is the id, xLabel the name, and xAltLabel the aliases."""
    header, names = layout.header or [], list(layout.columns)
    names += [""] * (len(header) - len(names))
    headings = list(map(table.plain_heading, header))
    for at, heading in enumerate(header):
        if names[at] == FACT:
            names[at] = f"{FACT}:{heading.lstrip('?').removesuffix('Label')}"
    for at in _labelled(header):
        label = headings.index(f"{headings[at]}label")
        role = (names[at] or names[label]).removesuffix("_id")
        if role in ("head", "tail", "relation", "id") or role.startswith(FACT):
            own = ("id", "name", "aliases") if role == "id" else (f"{role}_id", role, f"{role}_aliases")
            names[at], names[label] = own[:2]
            if f"{headings[at]}altlabel" in headings:
                names[headings.index(f"{headings[at]}altlabel")] = own[2]
    return replace(layout, columns=names)


def _is_header(cells: list[str]) -> bool:
    known = [
        cell for cell, *names in zip(cells, TRIPLE.of(cells), NAMES.of(cells), strict=True) if any(names)
    ]
    return (
        len(known) > 1
        or any(cell.lower() in ("relation", "predicate") for cell in known)
        or bool(_labelled(cells))
    )
