"""What the flags should rest on, and whether they do."""

from collections.abc import Mapping
from math import inf
from typing import Any

import msgspec
from django.conf import settings
from xxhash import xxh3_128_hexdigest

from annotator.models import Job, Project
from annotator.services.flags import scores
from annotator.services.running import jobs, options
from annotator.services.store import locks, stale
from annotator.services.store.schema import Schema
from mlcore.errors import InputError
from mlcore.flags.settings import FlagSettings


def current_settings(project: Project, changes: Mapping[str, Any] | None = None) -> FlagSettings:
    return options.parse(FlagSettings, {**project.flagging, **(changes or {})})


@locks.in_turn
def change_settings(
    project: Project, changes: Mapping[str, Any], *, from_web: bool, was: stale.Values | None = None
) -> None:
    project.refresh_from_db()
    changes = stale.merged(msgspec.structs.asdict(current_settings(project)), changes, was)
    if from_web:
        options.refuse_server_paths(FlagSettings, changes, allowed=project.flagging)
    project.flagging = msgspec.to_builtins(current_settings(project, changes))
    project.save(update_fields=["flagging"])


def chosen_models(project: Project) -> tuple[str, ...] | None:
    """None leaves the choice to the language of the text."""
    chosen = current_settings(project)
    return (chosen.models or settings.ENTAILMENT_MODELS) if chosen.entailment else ()


def digest(*parts: Any) -> str:
    return xxh3_128_hexdigest(msgspec.json.encode(parts))


def signature(project: Project, schema: Schema | None = None) -> str:
    return digest(project.data_position, (schema or Schema.of(project)).values, chosen_models(project))


def plan(project: Project, *, author: str, minutes: float | None = None) -> Job:
    """`minutes` limits the time spent on the entailment models."""
    if minutes is not None and not 0 <= minutes < inf:
        raise InputError("The limit in minutes is a number from 0 up.")
    title = "Flag likely wrong labels"
    return jobs.plan(project, "flag", title, author=author, signature=signature(project), minutes=minutes)


def covers_all_labels(project: Project) -> bool:
    return project.evidence_sets.filter(data_position=project.data_position).exists()


def summary(project: Project) -> dict[str, Any] | None:
    """What the newest flags rest on, and how many labels they doubt."""
    flags = project.flag_sets.select_related("evidence").first()
    if flags is None or flags.evidence is None:
        return None
    found = scores.load(flags)
    return {
        "labels": len(found.label),
        "likely_wrong": found.likely_wrong,
        "verdicts": flags.verdicts,
        "share_read": flags.evidence.share_read,
        "complete": flags.evidence.complete,
        "notes": [flags.evidence.warning] if flags.evidence.warning else [],
    }


def is_behind(project: Project) -> bool:
    """Whether there are verdicts, evidence or a run that the newest flags do not know."""
    evidence, flags = project.evidence_sets.first(), project.flag_sets.first()
    if evidence is None or flags is None:
        return evidence is not None
    run = project.runs.activated("bag").values_list("pk", flat=True).first()
    return (flags.evidence_id, flags.position, flags.run_id) != (evidence.pk, project.position, run)
