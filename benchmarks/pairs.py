"""The pair models on a corpus in BioNLP or brat format, at mention level.

    python -m benchmarks.pairs models   [--models M...] [--ranges K...] [--seeds N...] [--keep FOLDER]
    python -m benchmarks.pairs ablation [--seeds N...]
    python -m benchmarks.pairs speed

Each takes --train and --test, which are Bacteria Biotope 2016's train and dev by default. With --folds N the
test folder is not read: each of N parts of train is scored by a model of the others, which is for tuning.
A model may have settings after a colon, as in svm:penalty=1 or transformer:preset=best.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np

from mlcore import formats, models
from mlcore.data import Document
from mlcore.pairs.candidates import Schema, pairs_of, taught
from mlcore.pairs.scoring import Outcomes
from mlcore.parses import parser
from mlcore.progress import SILENT

RANGES = (0, 1, 2, 3)
MEMBERS = ("svm", "i-birnn", "idepnn-sdp", "idepnn-adp")
ENSEMBLES = {"idepnn-ensemble": "mean", "idepnn-ensemble:vote=any": "any"}
EVERY = (*MEMBERS, *ENSEMBLES, "idepnn-ensemble:entailment=0.4", "transformer", "transformer:preset=best")
ABLATIONS = {
    "iDepNN-ADP": "idepnn-adp",
    "no position markers": "idepnn-adp:markers=false",
    "no entity types": "idepnn-adp:types=false",
    "no part of speech": "idepnn-adp:part_of_speech=false",
    "no closeness (the paper's inputs)": "idepnn-adp:closeness=false",
    "no subtrees (iDepNN-SDP)": "idepnn-sdp",
    "no path (i-biRNN)": "i-birnn",
    "LSTM cells": "idepnn-adp:cell=lstm",
}


def settings_of(spec: str, **more: Any) -> tuple[str, Any]:
    name, _, listed = spec.partition(":")
    name = "transformer-pairs" if name == "transformer" else name
    entry, values = models.entry(name), dict(one.split("=") for one in listed.split(",") if one)
    preset = entry.presets.get(values.pop("preset", ""), {})
    return name, msgspec.convert({**preset, **values, **more}, entry.settings, strict=False)


class Trial:
    def __init__(self, train: list[Document], test: list[Document], folds: int, keep: Path | None) -> None:
        self.train, self.test, self.folds, self.keep = train, test or train, folds, keep
        self.schema = Schema.of(train, ())
        self.scores = cache(self._scores)

    def outcomes(self, spec: str, reach: int, seed: int) -> tuple[Outcomes, float]:
        """With the threshold that the model has when it is given no dev documents."""
        from mlcore.pairs.ensemble import Ensemble, voted
        from mlcore.pairs.svm import Svm

        name, settings = settings_of(spec)
        if spec in ENSEMBLES:  # Its members are the very models of the other rows.
            scores = voted([self.scores(member, reach, seed) for member in MEMBERS], settings.vote)
        else:
            scores = self.scores(spec, reach, seed)
        threshold = (Ensemble if spec in ENSEMBLES else Svm)(name, settings, self.schema).threshold
        pairs = pairs_of(self.test, self.schema, tested(spec, reach)[-1])
        return Outcomes.of(pairs, scores, self.schema.names), threshold

    def _scores(self, spec: str, reach: int, seed: int) -> np.ndarray:
        kept = self.keep and self.keep / f"{spec.replace('/', '_')},{reach},{seed},{self.folds}.npy"
        if kept and kept.exists():
            return np.load(kept)
        name, settings = settings_of(spec, sentence_range=reach, seed=seed)
        widest, parts = tested(spec, reach)[-1], self.folds or 1
        pairs = pairs_of(self.test, self.schema, widest)
        scores = np.zeros(pairs.allowed.shape, np.float32)
        for fold in range(parts):
            seen = [one for at, one in enumerate(self.train) if not self.folds or at % parts != fold]
            model = models.train(name, seen, settings=settings)
            model.schema = msgspec.structs.replace(model.schema, pairings=self.schema.pairings)
            scores[pairs.document % parts == fold] = model.score(self.test[fold::parts], SILENT, widest)[1]
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            np.save(kept, scores)
        return scores

    def figures(self, spec: str, reach: int, seeds: Sequence[int]) -> list[str]:
        runs = [self.outcomes(spec, reach, seed) for seed in seeds[: 1 if is_heavy(spec) else None]]

        def mean(figure: Callable[[Outcomes, float], float]) -> float:
            return fmean(figure(*run) for run in runs)

        def positives(kind: str, distance: int) -> float:
            return mean(
                lambda o, t: sum(one[kind] for one in o.by_distance(t, reach) if one["distance"] == distance)
            )

        own = [
            mean(lambda o, t, n=name: getattr(o.score(t, reach), n)) for name in ("precision", "recall", "f1")
        ]
        others = [mean(lambda o, t, k=other: o.score(t, k).f1) for other in tested(spec, reach)]
        return [
            *(f"{value:.3f}" for value in (*own, mean(lambda o, t: o.recall_in_range(t, reach)))),
            " ".join(f"{value:.3f}" for value in others),
            " ".join(
                f"{positives('true_positives', k):.0f}/{positives('false_positives', k):.0f}"
                for k in range(reach + 1)
            ),
        ]


def is_heavy(spec: str) -> bool:
    return spec.startswith("transformer")


def tested(spec: str, reach: int) -> Sequence[int]:
    return RANGES[: max(1, reach) + 1] if is_heavy(spec) else RANGES


def print_table(first: Sequence[str], rows: Any) -> None:
    header = [*first, "P", "R", "F1", "R in range", "F1 tested at k = 0, ≤1, …", "TP/FP at distance 0, 1, …"]
    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def speed(train: list[Document]) -> None:
    """The same batches and optimiser steps, taking turns."""
    import torch

    from mlcore.pairs.recurrent import Recurrent
    from tests import recursive

    schema = Schema.of(train, ())
    pairs, targets = taught(pairs_of(train, schema, 1), schema)
    for name in ("idepnn-sdp", "idepnn-adp"):
        model = Recurrent(name, settings_of(name)[1], schema)
        inputs, optimiser = model.start(pairs, SILENT), model.optimiser()
        batches = model.batches(inputs, targets, np.random.default_rng(0))
        ways = {"batched": model.network, "recursive": lambda *both: recursive.logits(model.network, *both)}  # noqa: B023
        seconds = dict.fromkeys(ways, 0.0)
        for number, chosen in enumerate(batches):
            for way, forward in ways.items():
                start = time.process_time()
                wanted = torch.from_numpy(targets[chosen].argmax(axis=1))
                torch.nn.functional.cross_entropy(forward(inputs, chosen), wanted).backward()
                optimiser.step(number, len(batches))
                seconds[way] += time.process_time() - start
        rates = ", ".join(f"{way} {sum(map(len, batches)) / taken:,.0f}" for way, taken in seconds.items())
        print(
            f"{name}: pairs a second {rates}; {seconds['recursive'] / seconds['batched']:.1f} times as fast"
        )


def main() -> None:
    asked = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    asked.add_argument("part", choices=["models", "ablation", "speed"])
    asked.add_argument("--train", type=Path, default=Path("../shared/data/cross/bb2016/train"))
    asked.add_argument("--test", type=Path, default=Path("../shared/data/cross/bb2016/dev"))
    asked.add_argument("--folds", type=int, default=0)
    asked.add_argument("--models", nargs="+", default=EVERY)
    asked.add_argument("--ranges", type=int, nargs="+", choices=RANGES, default=RANGES)
    asked.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    asked.add_argument(
        "--keep", type=Path, help="a folder for the scores of finished runs on these documents"
    )
    given = asked.parse_args()

    def read(path: Path) -> list[Document]:
        return parser.with_parses(formats.read_documents(path), parser.DEFAULT)

    if given.part == "speed":
        speed(read(given.train))
        return
    trial = Trial(read(given.train), [] if given.folds else read(given.test), given.folds, given.keep)
    if given.part == "ablation":
        rows = ([title, *trial.figures(spec, 1, given.seeds)] for title, spec in ABLATIONS.items())
        print_table(["At k ≤ 1"], rows)
        return
    rows = (
        [f"`{spec}`", str(reach), *trial.figures(spec, reach, given.seeds)]
        for spec in given.models
        for reach in given.ranges
        if reach <= 1 or not is_heavy(spec)
    )
    print_table(["Model", "k"], rows)


if __name__ == "__main__":
    main()
