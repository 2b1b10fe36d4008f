"""How many sentences apart a project's related mentions may be. Labels beyond that are kept, out of use."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from django.db.models import Exists, OuterRef
from msgspec import Meta, Struct

from annotator.models import Change, Document, Label, Project, Snapshot
from annotator.models.labels import judged
from annotator.models.texts import spans_from
from annotator.services.running import options
from annotator.services.store import catalogue, changes, locks, stale
from annotator.services.store.drafts import Draft
from mlcore import sentences
from mlcore.data import NA, Row, Span
from mlcore.errors import InputError
from mlcore.pairs.settings import Parser, SentenceRange
from mlcore.parses import parser

FIELD = "sentences_apart"


class ProjectSettings(Struct, frozen=True, forbid_unknown_fields=True):
    sentence_range: Annotated[
        SentenceRange,
        Meta(
            description="How many sentences apart related mentions may be: 0 keeps them in one. "
            "Empty keeps every label, and aligns within sentences."
        ),
    ] = None
    parser: Parser = parser.DEFAULT


def current(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in ProjectSettings.__struct_fields__}


@locks.in_turn
def change(
    project: Project,
    values: Mapping[str, Any],
    *,
    author: str,
    from_web: bool,
    was: stale.Values | None = None,
) -> None:
    """A new range makes a new snapshot, since other labels are in use."""
    project.refresh_from_db()
    if from_web:
        options.refuse_server_paths(ProjectSettings, values, allowed=current(project))
    chosen = options.parse(ProjectSettings, current(project) | stale.merged(current(project), values, was))
    if chosen.sentence_range != project.sentence_range:
        changes.append(project, Change.Kind.DATA, author=author)
        project.data_position = project.position
    project.sentence_range, project.parser = chosen.sentence_range, chosen.parser
    project.save(update_fields=["sentence_range", "parser", "data_position"])


def by_distance(project: Project) -> dict[str, int]:
    """Of the labels that claim a relation."""
    created = judged(project, origin=Label.Origin.HUMAN)
    counts = Counter(created.exclude(relation__name=NA).values_list("distance", flat=True))
    counts.update(catalogue.of(project).totals.by_distance)
    return {str(distance): counts[distance] for distance in sorted(counts)}


def left_out(snapshot: Snapshot) -> int:
    if snapshot.sentence_range is None:
        return 0
    return (
        Label.objects.of(snapshot.project, snapshot.position)
        .filter(distance__gt=snapshot.sentence_range)
        .filter(
            Exists(
                Document.objects.visible(snapshot.project, snapshot.position).filter(pk=OuterRef("document"))
            )
        )
        .count()
    )


def notes(draft: Draft) -> Iterator[str]:
    if (limit := draft.project.sentence_range) is not None:
        added = Label.objects.filter(project=draft.project, added=draft.change)
        if count := added.filter(distance__gt=limit).count():
            yield f"Labels beyond the sentence range of {limit}, which are kept but not used: {count:,}."


def own_distance(row: Row) -> int:
    """The one that an export gave it, taken out of its other fields."""
    if not row.extra or not (value := str(row.extra.get(FIELD))).isdecimal() or len(value) > 9:
        return 0
    del row.extra[FIELD]
    return int(value)


def sentences_near(document: Document, start: int, end: int, names: list[Span]) -> list[Span]:
    if document.sentences or not document.raw:
        return spans_from(document.sentences) or [(0, document.length)]
    return sentences.near(document.text, start, end, names)


def check(project: Project, distance: int) -> None:
    if project.sentence_range is not None and distance > project.sentence_range:
        raise InputError(
            f"These mentions are {distance} sentence{'s' * (distance > 1)} apart, and the project's "
            f"sentence range is {project.sentence_range}. Widen it under Data, Sentences."
        )
