"""The speed of PCNN+ATT and EMSA-PCNN on New York Times sentences, beside OpenNRE's PCNN+ATT.

    python -m benchmarks.pcnn [--opennre CHECKOUT] [--data FOLDER]

OpenNRE needs six and nltk. It runs at the settings of its example/train_bag_cnn.py, with our layer sizes.
Both sides start from rows in memory, tokenise them on the clock, and score the same dev rows after each
epoch. relsift's time also covers its vocabulary and word vectors; OpenNRE gets those for free.
Both run under the OpenMP wait policy that importing mlcore sets.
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
from statistics import median

import numpy as np

from mlcore import formats, models
from mlcore.bags.settings import WordSettings
from mlcore.data import NA, Mention, Row, pair_fraction


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_relsift(
    name: str, train: list[Row], dev: list[Row], epochs: int, precision: str
) -> tuple[float, float]:
    """Seconds to train, and to predict the training rows: medians of three."""
    settings = WordSettings(epochs=epochs, patience=epochs, precision=precision)
    model = models.train(
        name, dev, dev=dev, settings=WordSettings(epochs=1, precision=precision)
    )  # loads the kernels
    training, predicting = [], []
    for _ in range(3):
        start = time.perf_counter()
        model = models.train(name, train, dev=dev, settings=settings)
        training.append(time.perf_counter() - start)
        predicting.append(seconds(lambda model=model: model.predict(train)))
    return median(training), median(predicting)


def time_opennre(checkout: Path, train: list[Row], dev: list[Row], epochs: int) -> tuple[float, float]:
    sys.path.insert(0, str(checkout))
    np.int, np.float = int, float  # aliases that NumPy has dropped
    import opennre

    sizes = WordSettings()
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
    rows = list({(row.text, row.head, row.tail): row for row in formats.read_rows(path)}.values())
    train = [row for row in rows if pair_fraction(*row.pair, purpose="benchmark") >= 0.05]
    dev = [row for row in rows if pair_fraction(*row.pair, purpose="benchmark") < 0.05]
    # relsift draws at most max_bag sentences of a bag in an epoch. Only what it reads is counted.
    bags = Counter((row.pair, row.relation) for row in train)
    drawn = sum(min(size, WordSettings().max_bag) for size in bags.values())
    print(f"\n{len(train):,} sentences ({drawn:,} an epoch for relsift), {len(dev):,} dev, {epochs} epochs")

    rates = {}
    for name in ("pcnn-att", "emsa-pcnn"):
        training, predicting = time_relsift(name, train, dev, epochs, precision)
        rates[name] = epochs * drawn / training, len(train) / predicting
    if checkout:
        training, predicting = time_opennre(checkout, train, dev, epochs)
        rates["OpenNRE"] = epochs * len(train) / training, len(train) / predicting
    print("\n| Sentences a second | Training | Prediction |\n|---|---|---|")
    for name, ours in rates.items():
        theirs = rates.get("OpenNRE", ours)
        cells = (f"{a:,.0f}" + f" ({a / b:.1f}×)" * (a != b) for a, b in zip(ours, theirs, strict=True))
        print(f"| {name} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds noise/")
    parser.add_argument("--opennre", type=Path, help="a checkout of github.com/thunlp/OpenNRE")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--precision", default="auto", help="such as float32")
    arguments = parser.parse_args()
    report_speed(
        arguments.data / "noise/nyt/distant.jsonl", arguments.opennre, arguments.epochs, arguments.precision
    )


if __name__ == "__main__":
    main()
