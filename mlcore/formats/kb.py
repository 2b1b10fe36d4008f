"""Knowledge bases: RDF, and tables of triples or of the names of entities."""

from collections.abc import Iterator
from pathlib import Path

from mlcore.formats import kb_layout, rdf_terms, table, text
from mlcore.formats.folder import read_files
from mlcore.formats.knowledge import Entity, Triple
from mlcore.formats.options import NO_OPTIONS, ReadOptions
from mlcore.formats.report import BadRow, Count, Note, RowError
from mlcore.formats.sentence_table import as_table
from mlcore.formats.source import Source
from mlcore.formats.table import Cells
from mlcore.progress import SILENT, Progress


def read_kb(
    path: Path, *, options: ReadOptions = NO_OPTIONS, progress: Progress = SILENT
) -> Iterator[Triple | Entity | BadRow | Note]:
    """Stream a file or a folder."""
    return read_files(path, _read, progress, options)


def _read(source: Source) -> Iterator[Triple | Entity | BadRow | Note | Count]:
    if text.is_rdf(source):
        from mlcore.formats import rdf

        yield from rdf.read(source)
        return
    source = as_table(source)
    layout, note = kb_layout.of(source)
    if note:
        yield Note(f"{source.name}: {note}")
    reader = _Rows(source.options, layout)
    for found in table.rows(source, layout, reader.triples if reader.has_triples else reader.entity):
        yield from found if isinstance(found, list) else [found]


class _Rows:
    def __init__(self, options: ReadOptions, layout: table.Layout) -> None:
        self.options = options
        roles = dict.fromkeys(name.removesuffix("_id").removesuffix("_aliases") for name in layout.columns)
        self.has_triples, self.has_tail = "head" in roles, "tail" in roles
        self.facts = [role for role in roles if role.startswith(kb_layout.FACT)]
        # Wikidata joins an entity's aliases by commas.
        self.by_commas = any(table.plain_heading(one).endswith("altlabel") for one in layout.header or ())

    def triples(self, cells: Cells, line: int) -> list[Triple | Entity | Count]:
        if (head := self._argument(cells, "head")) is None:
            raise RowError("the head is empty")
        tails = [(role.partition(":")[2], self._argument(cells, role)) for role in self.facts]
        if self.has_tail:
            tails.append((self._relation(cells), self._argument(cells, "tail")))
            if tails[-1][1] is None and not self.options.relation:
                raise RowError("the tail is empty")
        found: list[Triple | Entity | Count] = [Triple(head, name, tail) for name, tail in tails if tail]
        return found or [Count("Rows without a tail, which were skipped")]

    def entity(self, cells: Cells, line: int) -> list[Triple | Entity | Count]:
        aliases = self._aliases(cells.get("aliases", "")) + self._aliases(cells.get("alias", ""))
        if found := self._entity(cells.get("id", ""), cells.get("name", ""), aliases, cells.get("type", "")):
            return [found]
        raise RowError("there is neither an id nor a name")

    def _relation(self, cells: Cells) -> str:
        key, name = (rdf_terms.plain(cells.get(column, ""))[0] for column in ("relation_id", "relation"))
        name = name or key or self.options.relation
        if not name:
            raise RowError("the relation is empty")
        return rdf_terms.local_name(name) if rdf_terms.is_iri(name) else name

    def _argument(self, cells: Cells, role: str) -> Entity | None:
        name, aliases = cells.get(role, ""), cells.get(f"{role}_aliases", "")
        if name.count("\n") > 1:
            raise RowError(f"the {role} runs over several lines; is a quotation mark left open?")
        return self._entity(
            cells.get(f"{role}_id", ""), name, self._aliases(aliases), cells.get(f"{role}_type", "")
        )

    def _aliases(self, cell: str) -> tuple[str, ...]:
        if not cell:
            return ()
        cell = self._in_language(cell)
        return table.split_list(cell.replace(", ", "|") if self.by_commas else cell)

    def _in_language(self, cell: str) -> str:
        """A query has usually chosen the language already."""
        value, language = rdf_terms.plain(cell)
        return value if not self.options.language or rdf_terms.is_in(language, self.options.language) else ""

    def _entity(self, key: str, name: str, aliases: tuple[str, ...], kind: str) -> Entity | None:
        key = rdf_terms.plain(key or name)[0]
        name = self._in_language(name)
        if rdf_terms.is_iri(key):
            iri, key = key, rdf_terms.entity_id(key)
            name = rdf_terms.name_in(iri) if name in ("", iri, key) else name
        return Entity(key, name, aliases, kind) if key else None
