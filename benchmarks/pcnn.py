"""PCNN+ATT: its AUC on GIDS, and its speed on New York Times sentences beside OpenNRE's.

    python -m benchmarks.pcnn [--opennre CHECKOUT] [--data FOLDER]

OpenNRE needs six and nltk. It runs at the settings of its example/train_bag_cnn.py, with our layer sizes.
Both sides start from rows in memory, tokenise them on the clock, and score the same dev rows after each
epoch. relsift's time also covers its vocabulary and word vectors; OpenNRE gets those for free.
Both run under the OpenMP wait policy that importing mlcore.models sets.
"""

import argparse
import contextlib
import io
import json
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median

import numpy as np

from mlcore import formats, models
from mlcore.data import NA, Mention, Row, pair_fraction
from mlcore.metrics import held_out
from mlcore.models.settings import BagSettings

SEEDS = (0, 1, 2)


def read(path: Path) -> list[Row]:
    return [row for row in formats.read(path) if isinstance(row, Row)]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report_quality(folder: Path) -> None:
    train, test = read(folder / "test.tsv"), read(folder / "dev.tsv")
    shared = {row.pair for row in train} & {row.pair for row in test}
    print(f"GIDS, trained on test.tsv and scored on dev.tsv ({len(shared)} shared pairs), default settings")
    aucs = []
    for seed in SEEDS:
        model = models.train("pcnn-att", train, settings=BagSettings(seed=seed))
        result = held_out(model.predict(test), test)
        aucs.append(result.auc)
        at = ", ".join(f"P@{n} {precision:.2f}" for n, precision in result.precision_at.items())
        print(f"  seed {seed}: AUC {result.auc:.3f}, max F1 {result.max_f1:.3f}, {at}")
    print(f"  mean AUC {mean(aucs):.3f}")


def time_relsift(train: list[Row], dev: list[Row], epochs: int, precision: str) -> tuple[float, float]:
    """Seconds to train, and to predict the training rows: medians of three."""
    settings = BagSettings(epochs=epochs, patience=epochs, precision=precision)
    model = models.train(
        "pcnn-att", dev, dev=dev, settings=BagSettings(epochs=1, precision=precision)
    )  # loads the kernels
    print(f"relsift computes on {model.device} in {model.dtype}")
    training, predicting = [], []
    for _ in range(3):
        start = time.perf_counter()
        model = models.train("pcnn-att", train, dev=dev, settings=settings)
        training.append(time.perf_counter() - start)
        predicting.append(seconds(lambda model=model: model.predict(train)))
    return median(training), median(predicting)


def time_opennre(checkout: Path, train: list[Row], dev: list[Row], epochs: int) -> tuple[float, float]:
    sys.path.insert(0, str(checkout))
    np.int, np.float = int, float  # aliases that NumPy has dropped
    import opennre

    sizes = BagSettings()
    counts = Counter(word for row in train for word in re.findall(r"\w+|\S", row.text.lower()))
    words = {word: number for number, word in enumerate(word for word in counts if counts[word] > 1)}
    names = [NA, *sorted({row.relation for row in train + dev} - {NA})]
    relations = {name: number for number, name in enumerate(names)}
    encoder = opennre.encoder.PCNNEncoder(
        token2id=words,
        max_length=sizes.max_length,
        word_size=sizes.word_size,
        position_size=sizes.position_size,
        hidden_size=sizes.filters,
        kernel_size=sizes.window,
        dropout=sizes.dropout,
    )
    with tempfile.TemporaryDirectory() as name, silence():
        folder = Path(name)
        train_path, dev_path = write(folder / "train.txt", train), write(folder / "dev.txt", dev)
        framework = opennre.framework.BagRE(
            opennre.model.BagAttention(encoder, len(relations), relations),
            train_path=train_path,
            val_path=dev_path,
            test_path=train_path,
            ckpt=folder / "checkpoint",
            batch_size=sizes.batch_size,
            max_epoch=epochs,
        )
        training = seconds(framework.train_model)
        framework.test_loader.dataset.eval = lambda scores: None  # time the prediction, not its metrics
        return training, seconds(lambda: framework.eval_model(framework.test_loader))


@contextlib.contextmanager
def silence() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield


def write(path: Path, rows: Sequence[Row]) -> Path:
    def mention(found: Mention) -> dict[str, object]:
        return {"id": found.entity, "pos": [found.start, found.end]}

    with path.open("w") as file:
        for row in rows:
            line = {
                "text": row.text,
                "h": mention(row.head),
                "t": mention(row.tail),
                "relation": row.relation,
            }
            print(json.dumps(line), file=file)
    return path


def report_speed(path: Path, checkout: Path | None, epochs: int, precision: str) -> None:
    # relsift reads a repeated candidate once. One label each gives both sides the same work.
    rows = list({(row.text, row.head, row.tail): row for row in read(path)}.values())
    train = [row for row in rows if pair_fraction(*row.pair, purpose="benchmark") >= 0.05]
    dev = [row for row in rows if pair_fraction(*row.pair, purpose="benchmark") < 0.05]
    # relsift draws at most max_bag sentences of a bag in an epoch. Only what it reads is counted.
    bags = Counter((row.pair, row.relation) for row in train)
    drawn = sum(min(size, BagSettings().max_bag) for size in bags.values())
    print(f"\n{len(train):,} sentences ({drawn:,} an epoch for relsift), {len(dev):,} dev, {epochs} epochs")

    training, predicting = time_relsift(train, dev, epochs, precision)
    ours = epochs * drawn / training, len(train) / predicting
    print("\n| Sentences a second | Training | Prediction |\n|---|---|---|")
    print(f"| relsift | {ours[0]:,.0f} | {ours[1]:,.0f} |", flush=True)
    if checkout:
        training, predicting = time_opennre(checkout, train, dev, epochs)
        theirs = epochs * len(train) / training, len(train) / predicting
        print(f"| OpenNRE | {theirs[0]:,.0f} | {theirs[1]:,.0f} |")
        print(f"| Ratio | {ours[0] / theirs[0]:.1f} | {ours[1] / theirs[1]:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds bags/ and noise/")
    parser.add_argument("--opennre", type=Path, help="a checkout of github.com/thunlp/OpenNRE")
    parser.add_argument("--epochs", type=int, default=4, help="of the speed comparison")
    parser.add_argument("--precision", default="auto", help="of the speed comparison, such as float32")
    arguments = parser.parse_args()
    report_quality(arguments.data / "bags/gids")
    report_speed(
        arguments.data / "noise/nyt/distant.jsonl", arguments.opennre, arguments.epochs, arguments.precision
    )


if __name__ == "__main__":
    main()
