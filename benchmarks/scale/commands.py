"""The jobs, through the command line and with its start-up."""

import csv
import json
import os
import random
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from tests.live import PASSWORD, RELSIFT, USER, Server

VERDICTS = 10_000
SAMPLE = 300


class Steps:
    def __init__(self, server: Server, folder: Path, size: int, *, remember: bool) -> None:
        self.server, self.folder, self.size, self.path = server, folder, size, folder / "steps.json"
        self.remember = remember
        self.known = json.loads(self.path.read_text()) if remember and self.path.exists() else {}

    def __call__(self, *arguments: object, program: str = RELSIFT) -> None:
        name = " ".join(one.name if isinstance(one, Path) else str(one) for one in arguments)
        if name not in self.known:
            start = time.perf_counter()
            process = subprocess.Popen(
                [program, *map(str, arguments)], env=self.server.env, stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, name
            self.known[name] = time.perf_counter() - start, usage.ru_maxrss / 1000
            if self.remember:
                self.path.write_text(json.dumps(self.known))
        seconds, megabytes = self.known[name]
        print(
            f"{seconds:8.2f} s {self.size / seconds:10,.0f} a second {megabytes:6,.0f} MB  {name[:80]}",
            flush=True,
        )


def loop(step: Steps, rows: Path) -> None:
    step("account", USER, "--password", PASSWORD)
    step("import", "p", rows)
    step("-m", __name__, step.size, program=sys.executable)
    step("flag", "p")
    step("train", "p", "--model", "pcnn-att", "--set", "epochs=1")
    step("export", "p", "--format", "opennre", "-o", step.folder / "out.jsonl")
    for command in (["--help"], ["stats", "p"], ["queue", "p"]):
        step(*command)


def others(step: Steps, rows: Path) -> None:
    out = step.folder / "out"
    write_raw(rows, step.folder / "raw.jsonl", step.folder / "kb.csv")
    (step.folder / "verdicts.csv").write_text(
        "id,verdict\n" + "".join(f"0-{n},right\n" for n in range(1, 101))
    )
    step("import", "raw", step.folder / "raw.jsonl")
    step("kb", "raw", step.folder / "kb.csv")
    step("align", "raw")
    step("review", "p", step.folder / "verdicts.csv")
    step("evaluate", "p")
    step("predict", "p", "--split", "test")
    step("seeds", "p", "--relation", "/people/person/place_lived", "--method", "hits")
    step("export", "p", "--format", "csv", "--labels", "cleaned", "-o", out)
    for format in ("spert", "relsift"):
        step("export", "p", "--format", format, "-o", out)
    for command in ("patterns", "facts", "agreement", "team", "sentences", "runs", "snapshots"):
        step(command, "p")
    step("audit", "p", "--labels", 150)
    step("diff", "p", 1)
    step("backup", out)
    step("delete", "raw", "--corpus", "raw.jsonl", "--yes")


def write_raw(rows: Path, corpus: Path, triples: Path) -> None:
    with rows.open() as lines, corpus.open("w") as texts, triples.open("w") as stream:
        table = csv.writer(stream)
        table.writerow(["head_id", "head", "relation", "tail_id", "tail"])
        for row in map(json.loads, lines):
            print(json.dumps({"text": row["text"]}), file=texts)
            if row["relation"] != "NA":
                head, tail = row["h"], row["t"]
                table.writerow([head["id"], head["name"], row["relation"], tail["id"], tail["name"]])


def samples(path: Path, size: int) -> None:
    """These would take hours, so their pace is taken from a few sentences."""
    from mlcore import formats, models
    from mlcore.data import Document, Row
    from mlcore.parses import parser

    rows = list(
        islice((row for row in formats.read(path) if isinstance(row, Row) and row.text.isascii()), SAMPLE)
    )
    settings, documents = models.entry("transformer").settings(epochs=1), [Document(row.text) for row in rows]
    model = models.train("transformer", rows[:50], settings=settings)  # Loading is left out.
    parser.with_parses(documents[:1], parser.DEFAULT)
    for name, action in {
        "an epoch of the small transformer": lambda: models.train("transformer", rows, settings=settings),
        "predicting with it": lambda: model.predict(rows),
        "parsing": lambda: parser.with_parses(documents, parser.DEFAULT),
    }.items():
        start = time.perf_counter()
        action()
        pace = SAMPLE / (time.perf_counter() - start)
        print(f"{size / pace:8.0f} s {pace:10,.0f} a second, extrapolated from {SAMPLE}: {name}")


def give_verdicts(size: int) -> None:
    """One decision each, as reviewers give them."""
    from webapp.home import start_django

    start_django()
    from annotator.services.project import projects
    from annotator.services.review import review_file, verdicts

    project, draw = projects.named("p"), random.Random(0)
    chosen = [f"0-{number}" for number in draw.sample(range(1, size + 1), VERDICTS)]
    ids = review_file.LabelIds(project, chosen)
    for one in chosen:
        judgement = verdicts.Judgement(ids[one], draw.choice(["right", "wrong"]))
        verdicts.record(project, [judgement], author=draw.choice("abcde"))


if __name__ == "__main__":
    give_verdicts(int(sys.argv[1]))
