"""The loop through the command line, start-up included: on noise/nyt, and on align/trex from raw text.

python -m benchmarks.loop [--data FOLDER]
"""

import argparse
import csv
import gzip
import json
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.live import Server


def timed(home: Server, *arguments: object) -> tuple[float, str]:
    start = time.perf_counter()
    output = home.command(*arguments, "--json")
    seconds = time.perf_counter() - start
    print(f"  {seconds:6.2f} s  {arguments[0]}")
    return seconds, output


def train_review_retrain(home: Server, project: str, verdicts: Path, out: Path) -> None:
    timed(home, "flag", project, "--minutes", 0)
    timed(home, "train", project, "--model", "pcnn-att")
    timed(home, "queue", project)
    timed(home, "review", project, verdicts)
    before = json.loads(timed(home, "evaluate", project)[1])
    after = json.loads(timed(home, "train", project, "--model", "pcnn-att")[1])
    timed(home, "export", project, "--format", "opennre", "-o", out)
    print(f"  AUC on the reviewed test split: {before['auc']:.3f}, retrained {after['auc']:.3f}")
    print(
        " ", {key: n for key, n in json.loads(timed(home, "stats", project)[1]).items() if isinstance(n, int)}
    )


def nyt(home: Server, data: Path, scratch: Path) -> None:
    print("noise/nyt")
    timed(home, "import", "nyt", data / "distant.jsonl")
    timed(home, "relations", "nyt", data / "relations.csv")
    train_review_retrain(home, "nyt", data / "verdicts.tsv", scratch / "nyt.jsonl")


def trex(home: Server, data: Path, scratch: Path) -> None:
    print("align/trex")
    reading, _ = timed(home, "import", "trex", data / "corpus.jsonl.gz")
    knowledge, _ = timed(home, "kb", "trex", data / "kb.csv")
    timed(home, "relations", "trex", data / "relations.csv")
    aligning, report = timed(home, "align", "trex")
    timed(home, "export", "trex", "--format", "opennre", "-o", scratch / "trex.jsonl")

    rows = map(json.loads, (scratch / "trex.jsonl").read_bytes().splitlines())
    found = {
        (r["document"], r["h"]["id"], r["relation"], r["t"]["id"]): r for r in rows if r["relation"] != "NA"
    }
    with gzip.open(data / "expected.tsv.gz", "rt", encoding="utf-8") as stream:
        expected = set(map(tuple, list(csv.reader(stream, delimiter="\t"))[1:]))
    extra, sentences = sorted(found.keys() - expected), json.loads(report)["documents"]
    hits, everything = expected & found.keys(), reading + knowledge + aligning
    print(f"  found {len(hits) / len(expected):.2%} of {len(expected):,}, and {len(extra):,} more")
    print(f"  {sentences / aligning:,.0f} sentences/s; {sentences / everything:,.0f} with both imports")
    for key in random.Random(0).sample(extra, 20):
        row = found[key]
        print(f"    extra: ({row['h']['name']}, {row['relation']}, {row['t']['name']}) {row['text'][:300]}")

    # T-REx plays the reviewer: it confirms the matches that it lists.
    confirmed = random.Random(0).sample(sorted(hits), 1_000)
    (scratch / "verdicts.csv").write_text(
        "id,verdict\n" + "".join(f"{found[key]['id']},right\n" for key in confirmed)
    )
    train_review_retrain(home, "trex", scratch / "verdicts.csv", scratch / "trex.jsonl")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data
    with TemporaryDirectory() as temporary:
        installation = Server(Path(temporary) / "home")
        installation.command("account", "bench", "--password", "sets-the-folder-up")
        nyt(installation, folder / "noise/nyt", Path(temporary))
        trex(installation, folder / "align/trex", Path(temporary))
