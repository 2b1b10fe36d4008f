"""Sentences a second with the preset `paper`, beside the authors' code. Both predict with our weights."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from benchmarks.spert.quality import read, trained
from mlcore import models
from mlcore.extraction import Extraction, as_posed
from mlcore.formats import spert
from mlcore.formats.writing import Contents
from mlcore.spert.scoring import evaluate
from mlcore.spert.settings import PRESETS, SpertSettings

PEER_SHARE = 6  # The slow ones train on every sixth sentence, to spare the wait.
# The authors' defaults come first.
TRAINING_BATCHES, PREDICTION_BATCHES = (2, 8), (1, 4)


def ours_training(path: Path, precision: str) -> float:
    start = time.perf_counter()
    models.train(
        "spert", read(path), settings=SpertSettings(**PRESETS["paper"] | {"epochs": 1}, precision=precision)
    )
    return time.perf_counter() - start


def ours_predicting(folder: Path, path: Path, output: Path, precision: str) -> float:
    model = models.load(folder, precision=precision)
    start = time.perf_counter()
    posed = list(map(as_posed, read(path)))
    with output.open("wb") as file:
        spert.write(map(Extraction.onto, model.extract(posed), posed), file, Contents())
    return time.perf_counter() - start


def theirs(checkout: Path, task: str, **options: object) -> float:
    command = [sys.executable, Path(__file__).with_name("peer.py"), checkout, task]
    command += [f"--{name}={value}" for name, value in options.items()]
    plain = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    done = subprocess.run(command, env=plain, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return float(done.stdout.split()[-1])


def in_their_layout(folder: Path, target: Path) -> None:
    """They join the same vectors in another order."""
    shutil.copytree(folder / "encoder", target)
    own, schema = load_file(folder / "weights.safetensors"), models.load(folder).schema
    sizes = [768, own["widths.weight"].shape[1], 768]
    span, width, summary = own["span.1.weight"].split(sizes, dim=1)
    head, head_width, context, tail, tail_width = own["pair.1.weight"].split(sizes + sizes[:2], dim=1)
    weights = {f"bert.{name}": value for name, value in load_file(target / "model.safetensors").items()} | {
        "entity_classifier.weight": torch.cat([summary, span, width], dim=1),
        "entity_classifier.bias": own["span.1.bias"],
        "rel_classifier.weight": torch.cat([context, head, tail, head_width, tail_width], dim=1),
        "rel_classifier.bias": own["pair.1.bias"],
        "size_embeddings.weight": own["widths.weight"],
    }
    save_file({name: value.float() for name, value in weights.items()}, target / "model.safetensors")
    config = json.loads((target / "config.json").read_text())
    (target / "config.json").write_text(json.dumps(config | {"dtype": "float32"}))
    (target / "types.json").write_bytes(
        spert.companions(Contents(list(schema.relations), list(schema.types)))["types.json"]
    )


def report(data: Path, keep: Path, checkout: Path | None) -> None:
    test, encoder = data / "conll04_test.json", PRESETS["paper"]["encoder"]
    folder, gold = trained(data / "conll04_train_dev.json", keep, "paper", seed=0), read(test)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        train, found, converted = scratch / "train.json", scratch / "found.json", scratch / "model"
        whole = data / "conll04_train.json"
        train.write_text(json.dumps(json.loads(whole.read_text())[::PEER_SHARE]))
        in_their_layout(folder, converted)

        def row(who: str, training: float, predicting: float) -> None:
            scores = evaluate(gold, read(found))
            cells = (
                training,
                len(gold) / predicting,
                100 * scores.entity_f1,
                100 * scores.relation_f1,
            )
            print("|", " | ".join([who, *(f"{cell:.2f}" for cell in cells)]), "|", flush=True)

        print("| Sentences a second | Training | Prediction | Entity F1 | Relation F1 |\n|" + "---|" * 5)
        for precision, source in (("auto", whole), ("float32", train)):
            row(
                f"relsift, {precision}",
                len(read(source)) / ours_training(source, precision),
                ours_predicting(folder, test, found, precision),
            )
        for one, other in zip(TRAINING_BATCHES, PREDICTION_BATCHES, strict=True) if checkout else ():
            shared = {"tokenizer_path": encoder, "types_path": converted / "types.json"}
            logs = {"label": "run", "log_path": scratch, "save_path": scratch}
            training = theirs(
                checkout,
                "train",
                model_path=encoder,
                train_path=train,
                valid_path=train,
                epochs=1,
                train_batch_size=one,
                **shared,
                **logs,
            )
            predicting = theirs(
                checkout,
                "predict",
                model_path=converted,
                dataset_path=test,
                predictions_path=found,
                eval_batch_size=other,
                **shared,
            )
            row(f"the authors', batches of {one} and {other}", len(read(train)) / training, predicting)
