"""A search over a grid of settings, as one job. It never reads the test split."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from statistics import fmean, stdev
from typing import Any

from django.db import transaction

from annotator.models import Job, Project
from annotator.services.modelling import bag_training, training
from annotator.services.running import jobs, options
from annotator.services.running.work import Work
from annotator.services.store import snapshots, stored_labels
from mlcore import models
from mlcore.bags.tuning import cross_validate
from mlcore.errors import InputError

MOST_COMBINATIONS = 64
FOLDS = range(2, 11)
Grid = Mapping[str, Sequence[Any]]


def parse_grid(lines: Iterable[str]) -> dict[str, list[str]]:
    """From lines such as `dropout = 0.3, 0.5`."""
    grid: dict[str, list[str]] = {}
    for line in filter(str.strip, lines):
        name, _, values = line.partition("=")
        if not (listed := [value.strip() for value in values.split(",") if value.strip()]):
            raise InputError(f"“{line.strip()}” gives no values. Write it like dropout=0.3,0.5.")
        grid.setdefault(name.strip().lower().replace(" ", "_"), []).extend(listed)
    return grid


def plan(
    project: Project,
    *,
    author: str,
    model: str,
    grid: Grid,
    folds: int = 3,
    labels: str = "reviewed",
    settings: Mapping[str, Any] | None = None,
    from_web: bool = False,
) -> Job:
    entry = models.entry(model)
    if entry.kind != "bag":
        raise InputError("The search is for bag models.")
    if not grid or not all(grid.values()):
        raise InputError("Name at least one setting with the values to try, like dropout=0.3,0.5.")
    if (count := prod(map(len, grid.values()))) > MOST_COMBINATIONS:
        raise InputError(f"That is {count:,} combinations, and a search takes {MOST_COMBINATIONS} at most.")
    if folds not in FOLDS:
        raise InputError(f"Choose from {FOLDS[0]} to {FOLDS[-1]} folds.")
    if "preset" in grid:
        raise InputError("A search starts from one preset. Vary its settings.")
    base, changes = training.stored_settings(model, settings or {}), []
    for values in product(*grid.values()):
        typed = training.stored_settings(model, base | dict(zip(grid, values, strict=True)))
        if from_web:
            options.refuse_server_paths(entry.settings, typed)
        if (change := {name: typed[name] for name in grid}) not in changes:
            changes.append(change)
    return jobs.plan(
        project,
        "tune",
        f"Search {len(changes)} settings of {model}",
        author=author,
        model=model,
        labels=labels,
        settings=base,
        changes=changes,
        folds=folds,
        snapshot=snapshots.take(project, labels).pk,
    )


def plan_training(search: Job, place: int, *, author: str) -> Job:
    """With the settings at a place of its result, counted from the best. A filter's preview has one."""
    asked, tried = search.arguments, search.result.get("tried", [{"settings": {}}])
    if place >= len(tried):
        raise InputError(f"The search tried only {len(tried)} combinations.")
    settings = asked["settings"] | tried[place]["settings"]
    return training.plan(
        search.project, author=author, model=asked["model"], labels=asked["labels"], settings=settings
    )


def tune(
    work: Work,
    *,
    model: str,
    labels: str,
    settings: dict[str, Any],
    changes: list[dict[str, Any]],
    folds: int,
    snapshot: int,
) -> None:
    taken = work.project.snapshots.get(pk=snapshot)
    rows = bag_training.rows_of(work, taken, labels, list(stored_labels.candidates(taken, work)))
    scores = cross_validate(
        model,
        rows["train"],
        [training.settings_of(model, settings | change) for change in changes],
        folds=folds,
        dev=rows["dev"],
        progress=work,
    )
    tried: list[dict[str, Any]] = []
    for change, areas in zip(changes, scores, strict=True):
        tried.append({"settings": change, "auc": fmean(areas), "spread": stdev(areas), "folds": areas})
        work.log(", ".join(f"{name}={value}" for name, value in change.items()) + f": AUC {fmean(areas):.3f}")
    tried.sort(key=lambda one: one["auc"], reverse=True)
    with transaction.atomic():
        work.finish(model=model, snapshot=snapshot, best=tried[0]["settings"], tried=tried)
