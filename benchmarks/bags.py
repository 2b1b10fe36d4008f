"""Every bag model's quality and speed.

    python -m benchmarks.bags gids [--models M...] [--seeds N...] [--keep FOLDER]
    python -m benchmarks.bags nyt10 --train FILE --test FILE [--dev FILE]
    python -m benchmarks.bags {semeval,deepke} --models transformer:best pcnn-att

A model may have a preset after a colon. Only light models run with more than the first seed. With --keep,
the figures of finished runs are not worked out again. Times include tokenising, word vectors and dev scores.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from mlcore import formats, models
from mlcore.data import Row
from mlcore.metrics import breakdown, held_out
from mlcore.progress import Progress

# Training, dev and test files. GIDS's own training file is not among the data.
FILES = {
    "gids": ("bags/gids/test.tsv", None, "bags/gids/dev.tsv"),
    "nyt10": (None, None, None),
    "semeval": ("sentence/semeval2010/TRAIN_FILE.TXT", None, "sentence/semeval2010/TEST_FILE_FULL.TXT"),
    "deepke": tuple(f"sentence/deepke_zh/{name}.csv" for name in ("train", "valid", "test")),
}
HEAVY = ("transformer", "bgwa")
COLUMNS = {"AUC": 3, "P@100": 2, "P@200": 2, "P@300": 2, "F1": 3, "Sentence macro F1": 3}
COLUMNS |= {"Seconds": 0, "Training a second": 0, "Predicting a second": 0}


class Counting(Progress):
    epochs = sentences = 0

    def log(self, message: str) -> None:
        if message.startswith("Training on "):
            self.sentences = int(message.split()[2].replace(",", ""))

    def epoch(self, number: int, **figures: object) -> None:
        self.epochs = number


def measure(
    spec: str, seed: int, train: Sequence[Row], dev: Sequence[Row], test: Sequence[Row]
) -> list[float]:
    name, _, preset = spec.partition(":")
    entry, seen = models.entry(name), Counting()
    settings = entry.settings(**entry.presets[preset] if preset else {}, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        models.train(name, train, dev=dev, settings=settings, progress=seen).save(folder)
        training, model = time.perf_counter() - start, models.load(folder)
        start = time.perf_counter()
        examined = model.examine(test)
        predicting = time.perf_counter() - start
    figures = held_out(examined.bags, test)
    return [
        figures.auc,
        *(figures.precision_at[n] for n in (100, 200, 300)),
        figures.f1,
        breakdown.of_sentences(examined, test)["macro_f1"],
        training,
        seen.epochs * seen.sentences / training,
        len(examined.alone) / predicting,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", choices=FILES)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds bags/ and sentence/")
    for split in ("train", "dev", "test"):
        parser.add_argument(f"--{split}", type=Path)
    every = [name for name, entry in models.MODELS.items() if entry.kind == "bag"]
    parser.add_argument("--models", nargs="+", default=every)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--keep", type=Path, help="a folder for the figures")
    arguments = parser.parse_args()
    given = arguments.train, arguments.dev, arguments.test
    paths = [
        own or (usual and arguments.data / usual)
        for own, usual in zip(given, FILES[arguments.corpus], strict=True)
    ]
    if not (paths[0] and paths[2]):
        parser.error("name the files with --train and --test")
    train, dev, test = (formats.read_rows(path) if path else [] for path in paths)
    shared = {frozenset(row.pair) for row in train} & {frozenset(row.pair) for row in test}
    print(f"{len(train):,} training and {len(test):,} test labels; {len(shared):,} pairs are in both.")

    table = []
    for spec in arguments.models:
        runs = []
        for seed in arguments.seeds[: 1 if spec.startswith(HEAVY) else None]:
            kept = arguments.keep and arguments.keep / f"{arguments.corpus},{spec},{seed}.json"
            runs.append(
                json.loads(kept.read_text())
                if kept and kept.exists()
                else measure(spec, seed, train, dev, test)
            )
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_text(json.dumps(runs[-1]))
        areas = [run[0] for run in runs]
        table.append((list(map(fmean, zip(*runs, strict=True))), spec, min(areas), max(areas)))
    print("| Model | Seeds' AUCs |", " | ".join(COLUMNS), "|\n|" + "---|" * (len(COLUMNS) + 2))
    for means, spec, low, high in sorted(table, reverse=True):
        cells = (f"{value:,.{places}f}" for value, places in zip(means, COLUMNS.values(), strict=True))
        print(f"| `{spec}` | {f'{low:.3f}–{high:.3f}' * (low < high)} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
