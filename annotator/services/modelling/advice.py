"""Which model suits a project on this machine, and how long each would train."""

import subprocess
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from django.conf import settings as site
from django.db.models.functions import Substr
from msgspec.structs import replace

from annotator.models import Document, Label, Project
from annotator.models.labels import sentence
from annotator.services.project import stats
from mlcore.models import MODELS, estimates
from mlcore.models.estimates import Hardware, Workload

MEASURED_FOR_SECONDS = 7 * 24 * 3600
SAMPLE = 200
PAIRS_FOR_A_LABEL = 5


class Advice(NamedTuple):
    model: str
    preset: str
    reason: str


def _path() -> Path:
    return site.RELSIFT_HOME / "hardware.json"


def is_measured() -> bool:
    return _path().exists() and time.time() - _path().stat().st_mtime < MEASURED_FOR_SECONDS


def measure() -> None:
    """In a process of its own, since it loads torch."""
    command = [sys.executable, "-P", "-m", "mlcore.models.speed"]
    with suppress(OSError, subprocess.CalledProcessError):  # The estimates can do without.
        _path().write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def hardware() -> Hardware:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_path().read_bytes(), type=Hardware)
    return Hardware()


def resolved(project: Project, model: str) -> str:
    """Where documents say NA by their silence, the transformer has to read their pairs, not their bags."""
    annotated = 2 * stats.complete_documents(project) > stats.totals(project).documents
    return "transformer-pairs" if model == "transformer" and annotated else model


def of(project: Project) -> Advice:
    if stats.complete_documents(project) and stats.totals(project).often_cross_sentences:
        model, preset = estimates.recommended(_workload(project, "pair"), hardware(), "pair")
        return Advice(
            model, preset, "It relates given mentions, also across sentences, as many labels here do."
        )
    if stats.complete_documents(project) or not stats.totals(project).labels:
        return Advice("spert", "fast", "It learns to find the mentions too, from annotated documents.")
    model, preset = estimates.recommended(_workload(project, "bag"), hardware())
    limit = f"{estimates.PATIENCE_SECONDS // 60} minutes"
    if model == "transformer":
        return Advice(
            model,
            preset,
            f"Of the bag models that train within {limit} here, it is usually the most accurate.",
        )
    return Advice(model, preset, f"A transformer is usually more accurate, but would take over {limit} here.")


def seconds(project: Project, model: str, settings: Any) -> float:
    return estimates.seconds(model, settings, _workload(project, MODELS[model].kind), hardware())


def summary(project: Project) -> dict[str, Any]:
    listed = [
        {"model": name, "preset": preset, "seconds": round(seconds(project, name, entry.settings(**changes)))}
        | {"title": entry.title}
        for name, entry in MODELS.items()
        for preset, changes in (entry.presets or {"": {}}).items()
    ]
    return {"hardware": hardware().name, "recommended": of(project)._asdict(), "models": listed}


def _workload(project: Project, kind: str) -> Workload:
    complete = stats.complete_documents(project)
    if kind != "span" or not complete:
        work = _of_labels(project, project.data_position)
        return replace(work, texts=work.texts * PAIRS_FOR_A_LABEL) if kind == "pair" and complete else work
    texts = (
        Document.objects.of(project).filter(complete=True).values_list(Substr("text", 1, 20_000), flat=True)
    )
    return Workload.of(complete, list(texts[:SAMPLE]))


@lru_cache(maxsize=32)
def _of_labels(project: Project, position: int) -> Workload:
    sample = Label.objects.of(project, position).values_list(sentence(), flat=True)[:SAMPLE]
    return Workload.of(stats.totals(project).by_split.get("train", 0), list(sample))
