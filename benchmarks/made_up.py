"""Any number of labelled sentences: real ones with other names and a few other words, a twentieth Chinese."""

import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from mlcore import formats

SOURCES = {"noise/nyt/distant.jsonl": 19, "sentence/deepke_zh/train.csv": 1}
LARGEST_BAG = 2_500


def rows(data: Path, seed: int = 0) -> Iterator[dict[str, Any]]:
    """Bag sizes and the entities' fame follow power laws. Three bags in four have one sentence."""
    draw, sources = random.Random(seed), []
    for name in SOURCES:
        real = [row for row in formats.read_rows(data / name) if row.head.end <= row.tail.start]
        by_relation = {row.relation: [] for row in real}
        for row in real:
            by_relation[row.relation].append(row)
        names = sorted({part for row in real for end in (row.head, row.tail) for part in end.name.split()})
        sources.append(
            (real, by_relation, names, sorted({word for row in real for word in row.text.split()[:3]}))
        )
    number = 0
    while True:
        [source] = draw.choices(range(len(sources)), SOURCES.values())
        real, by_relation, names, words = sources[source]
        relation, gap = draw.choice(real).relation, "" if source else " "
        ids = [int(3e6 * draw.random() ** 6) * 2 + end for end in range(2)]
        head, tail = (
            gap.join(names[(key * prime) % (len(names) - at)] for at, prime in enumerate((31, 7919)))
            for key in ids
        )
        for _ in range(min(int(draw.paretovariate(1.9)), LARGEST_BAG)):
            row, number = draw.choice(by_relation[relation]), number + 1
            before, between = row.text[: row.head.start], row.text[row.head.end : row.tail.start]
            before = before if source else f"{' '.join(draw.choices(words, k=2))} {before}"
            start = len(before) + len(head) + len(between)
            yield {
                "id": f"{seed}-{number}",
                "text": f"{before}{head}{between}{tail}{row.text[row.tail.end :]}",
                "h": {
                    "id": f"E{source}-{ids[0]}",
                    "name": head,
                    "pos": [len(before), len(before) + len(head)],
                },
                "t": {"id": f"E{source}-{ids[1]}", "name": tail, "pos": [start, start + len(tail)]},
                "relation": relation,
            }


def write(data: Path, count: int, path: Path, seed: int = 0) -> Path:
    with path.open("wb") as stream:
        stream.writelines(msgspec.json.encode(row) + b"\n" for row in islice(rows(data, seed), count))
    return path
