"""Stores a small project the ways this release does: python -m tests.stored.make VERSION

Run it once for each release that changes a format. The folders of earlier releases never change.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.live import ROOT, Server

DEMO = ROOT / "annotator/demo"
TINY = ("epochs=2", "word_size=8", "filters=8")


def contents(server, folder):
    """What must stay the same."""
    server.command("export", "p", "--format", "opennre", "-o", folder / "rows.jsonl")
    stats = server.report("stats", "p")
    return {
        "totals": {name: stats[name] for name in ("documents", "triples", "labels", "verdicts", "reviewed")},
        "rows": [json.loads(line) for line in (folder / "rows.jsonl").read_bytes().splitlines()],
    }


def predictions(server):
    return [json.loads(line) for line in server.command("predict", "p", "--split", "test").splitlines()]


def store(target, folder):
    server = Server(folder / "home", team=False, RELSIFT_ENTAILMENT_MODELS="")
    (folder / "corpus.jsonl").write_bytes(
        b"".join((DEMO / "corpus.jsonl").read_bytes().splitlines(True)[:20])
    )
    server.command("import", "p", folder / "corpus.jsonl")
    server.command("kb", "p", DEMO / "names.csv", DEMO / "triples.csv")
    server.command("relations", "p", DEMO / "relations.csv")
    server.command("align", "p")
    ids = [json.loads(line)["id"] for line in server.command("queue", "p", "--limit", 3).splitlines()]
    verdicts = [f"{one},{kind}" for one, kind in zip(ids, ("right", "wrong", "unsure"), strict=True)]
    (folder / "verdicts.csv").write_text("\n".join(["id,verdict", *verdicts]))
    server.command("review", "p", folder / "verdicts.csv")
    server.command("train", "p", "--model", "pcnn-att", *(f"--set={one}" for one in TINY))

    with closing(
        sqlite3.connect(server.home / "relsift.sqlite3")
    ) as database:  # Without this machine's paths.
        database.executescript("UPDATE annotator_job SET arguments = '{}' WHERE kind != 'train'; VACUUM")
    target.mkdir()
    server.command("backup", target / "backup.zip")
    server.command("export", "p", "--format", "relsift", "-o", target / "project.jsonl")
    for name in ("secret-key", "hardware.json"):
        (server.home / name).unlink()
    shutil.make_archive(target / "home", "zip", server.home)
    expected = contents(server, folder) | {"predictions": predictions(server)}
    (target / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        store(Path(__file__).parent / sys.argv[1], Path(temporary))
