"""The formats that can be written."""

import json
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from mlcore.data import NA, Relation
from mlcore.formats.losses import Losses

NUMBERS = {"sentences_apart": int, "confidence": float}


class Contents(Struct):
    """What a writer may need to know beforehand, of all the splits together."""

    relations: list[Relation] = []  # without NA
    types: list[str] = []
    fields: list[str] = []  # that ride along
    numbers: list[str] = []  # those of NUMBERS that hold nothing else

    def numbered(self, no_relation: str = NA) -> bytes:
        names = [no_relation, *sorted(relation.name for relation in self.relations)]
        return json.dumps({name: number for number, name in enumerate(names)}, indent=1).encode()


class Output(Struct, frozen=True):
    """Its module has `write(items, stream, contents)`, and may have `LOSSES` and `companions(contents)`.

    One without a suffix writes into a folder instead of a stream.
    """

    title: str
    module: str
    unit: Literal["rows", "documents", "triples"]
    suffix: str
    function: str = "write"

    def _part(self, name: str, default: Any = None) -> Any:
        return getattr(import_module(f"mlcore.formats.{self.module}"), name, default)

    @property
    def losses(self) -> Losses:
        return self._part("LOSSES", {}) if self.unit != "triples" else {}

    @property
    def companions(self) -> Callable[[Contents], dict[str, bytes]]:
        return self._part("companions", lambda contents: {})

    def write(self, items: Iterable[Any], path: Path, contents: Contents) -> None:
        if not self.suffix:
            path.mkdir(exist_ok=True)
            self._part(self.function)(items, path, contents)
            return
        with path.open("wb") as stream:
            self._part(self.function)(items, stream, contents)


OUTPUTS = {
    "opennre": Output("OpenNRE JSON Lines", "opennre", "rows", ".jsonl"),
    "tacred": Output("TACRED JSON", "tacred", "rows", ".json"),
    "csv": Output("CSV, for spreadsheets", "table_output", "rows", ".csv", "write_csv"),
    "parquet": Output(
        "Parquet, for Hugging Face datasets", "table_output", "rows", ".parquet", "write_parquet"
    ),
    "spert": Output("SpERT JSON", "spert", "documents", ".json"),
    "docred": Output("DocRED JSON", "docred", "documents", ".json"),
    "brat": Output("brat standoff", "brat_output", "documents", ""),
    "doccano": Output("doccano JSON Lines", "doccano", "documents", ".jsonl"),
    "labelstudio": Output("Label Studio JSON", "label_studio", "documents", ".json"),
    "spacy": Output("spaCy DocBin", "docbin", "documents", ".spacy"),
    "triples": Output("Triples as CSV", "table_output", "triples", ".csv", "write_triples"),
    "ntriples": Output("N-Triples", "rdf", "triples", ".nt"),
}
