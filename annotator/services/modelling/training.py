"""Starting a run: its model, settings and snapshot."""

from collections.abc import Mapping
from typing import Any

import msgspec

from annotator.models import Job, Project, Run
from annotator.services.modelling import advice, bag_training, runs, span_training
from annotator.services.running import jobs, options
from annotator.services.running.work import Work
from annotator.services.store import snapshots
from mlcore import models
from mlcore.errors import InputError


def settings_of(model: str, given: Mapping[str, Any]) -> Any:
    """A `preset` among them supplies those that are not given."""
    entry, values = models.entry(model), dict(given)
    preset = str(values.pop("preset", ""))
    if preset and preset not in entry.presets:
        raise InputError(f"{model} has no preset “{preset}”. It has {', '.join(entry.presets) or 'none'}.")
    return options.parse(entry.settings, {**entry.presets.get(preset, {}), **values}, entry.unused_settings)


def stored_settings(model: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """All that the model uses, defaults included."""
    every = msgspec.to_builtins(settings_of(model, given))
    return {name: value for name, value in every.items() if name not in models.MODELS[model].unused_settings}


def inherited(project: Project, model: str) -> dict[str, str]:
    return {"parser": project.parser} if "parser" in models.entry(model).settings.__struct_fields__ else {}


def plan(
    project: Project,
    *,
    author: str,
    model: str = "",
    labels: str = "reviewed",
    settings: Mapping[str, Any] | None = None,
) -> Job:
    """Without a model, the recommended one."""
    if not model:
        if settings:
            raise InputError("Name the model that these settings are for.")
        model, preset, _ = advice.of(project)
        settings = {"preset": preset}
    model = advice.resolved(project, model)
    chosen = stored_settings(model, inherited(project, model) | dict(settings or {}))
    if (limit := project.sentence_range) is not None and "sentence_range" in chosen:
        if (chosen["sentence_range"] or 0) > limit:
            raise InputError(
                f"The project's sentence range is {limit}. Widen that first, or train within it."
            )
        if chosen["sentence_range"] is None:
            chosen["sentence_range"] = limit
    # Taken now: the run learns from what the user saw, however long it waits for a worker.
    snapshot = snapshots.take(project, labels)
    title = f"Train {models.MODELS[model].title}"
    return jobs.plan(
        project,
        "train",
        title,
        author=author,
        model=model,
        labels=labels,
        settings=chosen,
        snapshot=snapshot.pk,
    )


def plan_again(project: Project, *, author: str, kind: str = "") -> Job:
    """Like the active run, on the labels as reviewed so far."""
    if kind not in ("", *models.KINDS):
        raise InputError(f"A model's kind is one of {', '.join(models.KINDS)}.")
    if run := project.runs.active(kind):
        labels = "reviewed" if run.labels == "original" else run.labels
        return plan(project, author=author, model=run.model, labels=labels, settings=run.settings)
    return plan(project, author=author, model="spert" if kind == "span" else "")


def train(work: Work, *, model: str, labels: str, settings: dict[str, Any], snapshot: int) -> None:
    taken = work.project.snapshots.get(pk=snapshot)
    run = Run(
        project=work.project, job=work.job, snapshot=taken, model=model, labels=labels, settings=settings
    )
    with runs.checkpoints(work.job) as checkpoints:
        trainer = bag_training if run.kind == "bag" else span_training
        trainer.train(work, run, settings_of(model, settings), checkpoints)
