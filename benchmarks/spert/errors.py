"""How many errors that are planted in CoNLL04 come to the top of the review queue."""

import json
import random
import tempfile
from pathlib import Path

from tests.live import Server

SHARE = 0.025  # of the relations, for each kind of error
KINDS = ("removed", "reversed", "relabelled", "invented")


def plant(documents: list[dict], rng: random.Random) -> dict[tuple, str]:
    """At most one in a document. An invented relation joins types that it really joins elsewhere."""
    relations = [(one, relation) for one in documents for relation in one["relations"]]
    by_types = {
        tuple(one["entities"][relation[end]]["type"] for end in ("head", "tail")): relation["type"]
        for one, relation in relations
    }
    planted, waiting = {}, [*KINDS] * round(SHARE * len(relations))
    for one in rng.sample(documents, len(documents)):
        if not waiting:
            break
        kind, own, entities = waiting[-1], one["relations"], one["entities"]
        relation = rng.choice(own)
        if kind == "removed":
            own.remove(relation)
        elif kind == "reversed":
            relation["head"], relation["tail"] = relation["tail"], relation["head"]
        elif kind == "relabelled":
            relation["type"] = rng.choice(sorted(set(by_types.values()) - {relation["type"]}))
        else:
            taken = [{other["head"], other["tail"]} for other in own]
            free = [
                {"type": by_types[head["type"], tail["type"]], "head": a, "tail": b}
                for a, head in enumerate(entities)
                for b, tail in enumerate(entities)
                if a != b and {a, b} not in taken and (head["type"], tail["type"]) in by_types
            ]
            if not free:
                continue
            own.append(relation := rng.choice(free))
        starts = (
            len(" ".join([*one["tokens"][: entities[relation[end]]["start"]], ""]))
            for end in ("head", "tail")
        )
        planted[" ".join(one["tokens"]), *starts] = waiting.pop()
    return planted


def report(data: Path) -> None:
    documents = json.loads((data / "conll04_train.json").read_text())
    planted = plant(documents, random.Random(0))
    top = sum(len(one["relations"]) for one in documents) // 5
    print(f"{len(planted)} errors. Found among the first {top} of the queue, a fifth of the labels:")
    print("| Flags |", " | ".join(KINDS), "| All |\n|" + "---|" * 6)
    with tempfile.TemporaryDirectory() as folder:
        relsift, path = Server(folder).command, Path(folder, "planted.json")
        path.write_text(json.dumps(documents))
        relsift("import", "p", path, "--split", "train")
        for checked in (False, True):
            relsift("flag", "p", "--set", f"cross_check={checked}")
            lines = map(json.loads, relsift("queue", "p", "--order", "suspect", "--limit", top).splitlines())
            keys = {(line["text"], line["h"]["pos"][0], line["t"]["pos"][0]) for line in lines}
            found = [kind for key, kind in planted.items() if key in keys]
            shares = [*(found.count(kind) * len(KINDS) for kind in KINDS), len(found)]
            cells = " | ".join(f"{share / len(planted):.0%}" for share in shares)
            print(f"| {'with' if checked else 'without'} the cross-check | {cells} |", flush=True)
