"""How much of the knowledge base an alignment found in the text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from mlcore.data import NA
from mlcore.formats import Entity, table_output

Fact = tuple[str, str, str]  # head id, relation, tail id
UNMATCHED_FILE = "triples-without-sentence.csv"
SHOWN = 20


def report(
    facts: Sequence[Fact], found: Counter[Fact], entities: Mapping[str, Entity], folder: Path
) -> dict[str, Any]:
    triples = Counter(relation for _, relation, _ in facts)
    matched = Counter(fact[1] for fact in facts if fact in found)
    labels: Counter[str] = Counter()
    for (_, relation, _), count in found.items():
        labels[relation] += count
    unmatched = [
        (head, entities[head].name, relation, tail, entities[tail].name)
        for head, relation, tail in facts
        if (head, relation, tail) not in found
    ]
    with (folder / UNMATCHED_FILE).open("wb") as stream:
        write_triples(unmatched, stream)
    return {
        "file": UNMATCHED_FILE,
        "na_labels": labels[NA],
        "triples": len(facts),
        "coverage": [
            {"relation": relation, "triples": count, "matched": matched[relation], "labels": labels[relation]}
            for relation, count in triples.most_common()
        ],
        "unmatched_count": len(unmatched),
        "unmatched": [
            (name or head, relation, other or tail) for head, name, relation, tail, other in unmatched[:SHOWN]
        ],
    }


def write_triples(rows: Iterable[Sequence[str]], stream: BinaryIO) -> None:
    table_output.write_rows([("head_id", "head", "relation", "tail_id", "tail"), *rows], stream)
