"""F1 on CoNLL04, SciERC and ADE, and the paper's ablations."""

import time
from pathlib import Path
from statistics import fmean

from mlcore import formats, models
from mlcore.data import Document, Relation
from mlcore.spert.scoring import SpanEvaluation
from mlcore.spert.settings import PRESETS, SpertSettings

ABLATIONS = [
    {},
    {"context": "sentence"},
    {"context": "cls"},
    {"pooling": "sum"},
    {"pooling": "mean"},
    {"negative_spans": 1, "negative_pairs": 1},
    {"negative_spans": 10, "negative_pairs": 10},
    {"negatives": "weak"},
    {"pretrained": "embeddings"},
    {"pretrained": "none"},
]


def read(path: Path, kind: type = Document) -> list:
    return [item for item in formats.read(path) if isinstance(item, kind)]


def trained(train: Path, keep: Path, preset: str, **changes: object) -> Path:
    """The model's folder. It is trained unless `keep` already holds it."""
    folder = keep / ",".join([train.stem, preset, *(f"{key}={value}" for key, value in changes.items())])
    if not (folder / "seconds").exists():
        relations = read(next(train.parent.glob("*_types.json")), Relation)
        settings = SpertSettings(**PRESETS[preset] | changes)
        start = time.perf_counter()
        models.train("spert", read(train), relations=relations, settings=settings).save(folder)
        (folder / "seconds").write_text(f"{time.perf_counter() - start:.0f}")
    return folder


def run(train: Path, test: Path, keep: Path, preset: str, **changes: object) -> SpanEvaluation:
    """Print a row of figures."""
    folder = trained(train, keep, preset, **changes)
    found = models.load(folder).evaluate(read(test))
    strict, overlapping = found.strict, found.overlapping
    figures = [found.entity_f1, found.entities.macro_f1, strict.micro.precision, strict.micro.recall]
    figures += [strict.micro.f1, strict.macro_f1, found.boundaries.micro.f1, strict.by_length["over 50"].f1]
    cells = [folder.name.replace(",", " "), *(f"{100 * figure:.1f}" for figure in figures)]
    cells += [f"{overlapping.right} of {overlapping.gold}, F1 {100 * overlapping.f1:.1f}"]
    print("|", " | ".join([*cells, (folder / "seconds").read_text()]), "|", flush=True)
    return found


def header() -> None:
    print("| Run | Entities | macro | Relations P | R | F1 | macro | boundaries | over 50 words |", end="")
    print(" between overlapping | Seconds |\n|" + "---|" * 11)


def conll04(data: Path, keep: Path, preset: str, seeds: list[int]) -> None:
    train, test = data / "conll04/conll04_train_dev.json", data / "conll04/conll04_test.json"
    runs = [run(train, test, keep, preset, seed=seed) for seed in seeds]
    entities, relations = fmean(one.entity_f1 for one in runs), fmean(one.relation_f1 for one in runs)
    print(f"Mean of {len(runs)}, strict micro F1: entities {entities:.1%}, relations {relations:.1%}")


def scierc(data: Path, keep: Path, preset: str, seeds: list[int]) -> None:
    for seed in seeds:
        run(data / "scierc/scierc_train_dev.json", data / "scierc/scierc_test.json", keep, preset, seed=seed)


def ade(data: Path, keep: Path, preset: str, seeds: list[int]) -> None:
    """Every fold that the folder holds."""
    runs = [
        run(train, train.with_stem(train.stem.replace("train", "test")), keep, preset, seed=seed)
        for train in sorted(data.glob("ade/ade_split_*_train.json"))
        for seed in seeds
    ]
    entities, relations = (
        fmean(one.entities.macro_f1 for one in runs),
        fmean(one.strict.macro_f1 for one in runs),
    )
    print(f"Mean of {len(runs)}, strict macro F1: entities {entities:.1%}, relations {relations:.1%}")


def ablations(data: Path, keep: Path, preset: str, seeds: list[int]) -> None:
    train, dev = data / "conll04/conll04_train.json", data / "conll04/conll04_dev.json"
    for changes in ABLATIONS:
        for seed in seeds:
            run(train, dev, keep, preset, seed=seed, **changes)
