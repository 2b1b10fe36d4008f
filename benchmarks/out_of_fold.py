"""How well the out-of-fold probability finds the labels that people judged wrong.

python -m benchmarks.out_of_fold [--data FOLDER] [--pcnn]
"""

import argparse
import csv
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from mlcore import formats, models
from mlcore.data import Row, pair_fraction
from mlcore.flags.out_of_fold import out_of_fold

SETS = ("nyt", "crowd-news")


def linear(rows: Sequence[Row]) -> np.ndarray:
    return out_of_fold(rows, rows).probability


def pcnn(rows: Sequence[Row], folds: int = 5) -> np.ndarray:
    """PCNN+ATT's probability for each sentence as a bag of its own."""
    fold_of = np.array([int(pair_fraction(*row.pair, purpose="fold") * folds) for row in rows])
    probability = np.full(len(rows), np.nan)
    for fold in range(folds):
        model = models.train("pcnn-att", [rows[i] for i in np.flatnonzero(fold_of != fold)])
        judged = [i for i in np.flatnonzero(fold_of == fold) if rows[i].relation in model.relations]
        alone = [replace(rows[i], head=replace(rows[i].head, entity=str(i))) for i in judged]
        columns = [model.relations.index(row.relation) for row in alone]
        probability[judged] = model.predict(alone).scores[np.arange(len(alone)), columns]
    return probability


def roc_aucs(right: np.ndarray, probability: np.ndarray, relations: np.ndarray) -> tuple[float, float]:
    """Over all labels, and within each relation that has both verdicts, weighted by its labels."""
    groups = [relations == relation for relation in np.unique(relations)]
    mixed = [group for group in groups if 0 < right[group].mean() < 1]
    within = [roc_auc_score(right[group], probability[group]) for group in mixed]
    return roc_auc_score(right, probability), np.average(within, weights=[group.sum() for group in mixed])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds noise/nyt and so on")
    parser.add_argument("--pcnn", action="store_true", help="also train PCNN+ATT out of fold, to compare")
    arguments = parser.parse_args()

    print("| Data | Model | Labels | Judged | ROC AUC | Within relations | Seconds |\n" + "|---" * 7 + "|")
    for name in SETS:
        folder = arguments.data / "noise" / name
        rows = [row for row in formats.read(folder / "distant.jsonl") if isinstance(row, Row)]
        with (folder / "verdicts.tsv").open() as file:
            verdicts = {line["id"]: line["verdict"] for line in csv.DictReader(file, delimiter="\t")}
        judged = [i for i, row in enumerate(rows) if row.id in verdicts]
        right = np.array([verdicts[rows[i].id] == "right" for i in judged])
        relations = np.array([rows[i].relation for i in judged])
        for judge in (linear, pcnn) if arguments.pcnn else (linear,):
            start = time.perf_counter()
            probability = np.nan_to_num(judge(rows)[judged], nan=0.5)
            seconds = time.perf_counter() - start
            overall, within = roc_aucs(right, probability, relations)
            print(
                f"| {name} | {judge.__name__} | {len(rows):,} | {len(judged):,} "
                f"| {overall:.3f} | {within:.3f} | {seconds:.1f} |"
            )


if __name__ == "__main__":
    main()
