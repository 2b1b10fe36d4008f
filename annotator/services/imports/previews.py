"""The first rows of an upload, through the same readers as its import."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from annotator.services.imports import importing
from mlcore import formats
from mlcore.errors import InputError
from mlcore.formats import folder, kb_layout, mapping, sentence_table, text

READS = 1_000
SHOWS = 8
MEANINGS = {
    "import": list(sentence_table.COLUMNS.names),
    "kb": [*kb_layout.TRIPLE.names, *kb_layout.NAMES.names],
}


@dataclass
class Preview:
    format: str = ""
    read: int = 0
    samples: dict[str, list[Any]] = field(default_factory=dict)
    bad_rows: list[formats.BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str = ""
    asks_for: str = ""  # the option that would settle the error
    table: mapping.Sample | None = None

    @property
    def partial(self) -> bool:
        return self.read >= READS

    def take(self, items: Iterable[Any]) -> None:
        for item in islice(items, READS):
            if isinstance(item, formats.Note):
                self.notes.append(item.message)
                continue
            self.read += 1
            if isinstance(item, formats.BadRow):
                self.bad_rows.append(item)
            elif len(shown := self.samples.setdefault(type(item).__name__, [])) < SHOWS:
                shown.append(item)


def preview(path: Path, kind: str, *, format: str = "", **reading: Any) -> Preview:
    found, options = Preview(), formats.ReadOptions.of(**reading)
    try:
        if kind == "relations":
            found.take(formats.read_relations(path))
        elif kind == "kb":
            found.take(formats.read_kb(path, options=options))
        else:
            found.format = format or formats.detect(path, options)
            if importing.is_archive(path, format):
                found.notes.append(
                    "A whole project, with its verdicts and history. It goes into an empty project."
                )
            else:
                found.take(formats.read(path, format=format or None, options=options))
    except InputError as error:
        found.error, found.asks_for = str(error), getattr(error, "option", "")
    if kind == "kb" or (kind == "import" and found.format in ("", "table", "nre")):
        with suppress(InputError):  # It is no table.
            assumed = replace(options, relation="any") if found.asks_for == "relation" else options
            found.table = _table(path, kind, assumed)
    return found


def _table(path: Path, kind: str, options: formats.ReadOptions) -> mapping.Sample | None:
    for source in folder.sources(path, options=options):
        if not source.head or folder.COMPANION.fullmatch(source.path.name):
            continue
        if text.is_rdf(source):
            return None
        layout_of = sentence_table.layout_of if kind == "import" else lambda table: kb_layout.of(table)[0]
        sample = mapping.sample(sentence_table.as_table(source), layout_of)
        return sample._replace(columns=[name.partition(":")[0] for name in sample.columns])
    return None
