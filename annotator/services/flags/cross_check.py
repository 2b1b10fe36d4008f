"""Finding likely errors and omissions in complete documents, for the review queue and the editor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from annotator.models import Document, Job, Label, Project
from annotator.services.editor import readings
from annotator.services.flags import flag_state, scores
from annotator.services.imports import parses
from annotator.services.modelling import training
from annotator.services.project import stats
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import document_views, mentions, pairing, snapshots, tables
from annotator.services.store.document_views import Annotated
from annotator.services.store.drafts import open_draft
from annotator.services.store.schema import Schema
from annotator.services.store.writer import NewLabel, Writer
from mlcore import models
from mlcore.arrays import Arrays
from mlcore.data import NA, Span
from mlcore.errors import InputError
from mlcore.extraction import Extraction, FoundLabel
from mlcore.models.cross_check import cross_check

KIND = "crosscheck"
FILE = "check.safetensors"
FEWEST_DOCUMENTS = 30
GROWTH_WORTH_A_CHECK = 1.2
MODEL = Label.Origin.MODEL.value


@dataclass(frozen=True, eq=False)
class Check(Arrays):
    """In the order of the label ids."""

    label: np.ndarray
    support: np.ndarray
    instead: np.ndarray  # the id of the relation that the model reads there instead; 0 for none
    reversed: np.ndarray


def newest(project: Project) -> Job | None:
    return project.jobs.filter(kind=KIND, state=Job.State.DONE).first()


def usual_model(project: Project) -> str:
    return "svm" if stats.totals(project).often_cross_sentences else "spert"


def is_due(project: Project) -> bool:
    last = newest(project)
    enough = max(FEWEST_DOCUMENTS, GROWTH_WORTH_A_CHECK * last.result["documents"] if last else 0)
    return (
        stats.complete_documents(project) >= enough
        and not project.jobs.filter(kind=KIND, finished_at=None).exists()
        and (usual_model(project) == "spert" or parses.are_at_hand(project))
    )


def plan(project: Project, *, author: str, model: str = "", settings: Mapping[str, Any] | None = None) -> Job:
    if (count := stats.complete_documents(project)) < FEWEST_DOCUMENTS:
        raise InputError(f"A cross-check needs {FEWEST_DOCUMENTS} complete documents, and there are {count}.")
    if models.entry(model := model or usual_model(project)).kind == "bag":
        raise InputError("A cross-check takes spert or a pair model.")
    chosen = training.stored_settings(model, training.inherited(project, model) | dict(settings or {}))
    return jobs.plan(
        project, KIND, "Cross-check the annotations", author=author, model=model, settings=chosen
    )


def before(flagging: Job) -> list[Job]:
    """A flag job that someone asks for, led by a cross-check if one is due and no time limit is set."""
    project = flagging.project
    wanted = flagging.arguments["minutes"] is None and flag_state.current_settings(project).cross_check
    return [plan(project, author=flagging.author), flagging] if wanted and is_due(project) else [flagging]


def check(work: Work, *, model: str, settings: dict[str, Any]) -> None:
    snapshot = snapshots.take(work.project)
    ids = {name: pk for pk, name in snapshot.relation_names.items()}
    found = document_views.to_learn_from(snapshot, "reviewed", work, to_train=True)
    found = [one for one in found if one.document.complete]
    # What bag models or span models are tested on must not sway the flags of the rest.
    teaches = ["test" not in (one.split, *(entry.split for entry in one.entries)) for one in found]
    relations = Schema.of(work.project, snapshot.position).named_as_in(snapshot)
    chosen, documents = training.settings_of(model, settings), [one.document for one in found]
    parses.for_model(work.project, documents, chosen, work)
    extractions = cross_check(
        model,
        documents,
        teaches if any(teaches) else [True] * len(found),
        relations,
        chosen,
        work,
    )
    readings.store(work, zip(found, extractions, strict=True), ids, out_of_fold=True)
    symmetric = {relation.name for relation in relations if relation.symmetric}
    rows: list[tuple[int, float, int, bool]] = []
    omissions = {}
    for one, extraction in zip(found, extractions, strict=True):
        unlabelled = _unlabelled(one, extraction, symmetric)
        rows += _judge_labels(one, extraction, unlabelled, ids)
        omissions[one.pk] = list(unlabelled.values())
    doubted = sum(row[1] < readings.DOUBTED_BELOW for row in rows)
    with open_draft(work) as draft:
        writer = Writer(draft)
        earlier = Label.objects.of(work.project).filter(origin=MODEL, verdict=None)
        with draft.batch():
            draft.remove(Label, list(earlier.values_list("pk", flat=True)))
        for batch in tables.batches([one for one in found if omissions[one.pk]], 200):
            with draft.batch():
                new = dict(_omitted(writer, batch, omissions, ids[NA]))
                for pk, label in zip(writer.insert_labels(new), new.values(), strict=True):
                    rows.append((pk, 1 - label.score, ids[label.relation], False))
        table = np.array(sorted(rows), float).reshape(-1, 4).T.copy()
        Check(table[0].astype(np.int64), table[1], table[2], table[3]).save(work.job.output / FILE)
        with draft.publishing():
            work.finish(
                snapshot=snapshot.pk,
                documents=len(found),
                doubted_labels=doubted,
                possible_omissions=writer.added["labels"],
            )
    readings.drop_outdated(work.job)


def _unlabelled(
    one: Annotated, extraction: Extraction, symmetric: set[str]
) -> dict[tuple[Span, Span], FoundLabel]:
    """For each pair of the document's mentions, the likeliest relation found that their entities lack."""
    entity = {mention.span: mention.entity or mention.span for mention in one.document.mentions}
    ends = [entity[mention.span] for mention in one.document.mentions]
    claims = {(ends[label.head], ends[label.tail], label.relation) for label in one.document.labels}
    claims |= {(tail, head, name) for head, tail, name in claims if name in symmetric}
    return {
        (label.head, label.tail): label
        for label in sorted(extraction.labels, key=lambda label: label.score)
        if label.head in entity
        and label.tail in entity
        and (entity[label.head], entity[label.tail], label.relation) not in claims
    }


def _judge_labels(
    one: Annotated,
    extraction: Extraction,
    unlabelled: dict[tuple[Span, Span], FoundLabel],
    ids: dict[str, int],
) -> Iterator[tuple[int, float, int, bool]]:
    """What is found in a weak label's place is its correction, and so leaves `unlabelled`."""
    spans = [mention.span for mention in one.document.mentions]
    for label, entry, support in zip(one.document.labels, one.entries, extraction.label_support, strict=True):
        pair = spans[label.head], spans[label.tail]
        if support is not None:
            other = unlabelled.pop(pair, None) if support < 0.5 else None
            if support < 0.5 and not other and label.relation != NA:
                other = unlabelled.pop(pair[::-1], None)
            yield (
                entry.label,
                support,
                ids[other.relation] if other else 0,
                bool(other and other.head != pair[0]),
            )


def _omitted(
    writer: Writer, batch: list[Annotated], omissions: dict[int, list[FoundLabel]], na: int
) -> Iterator[tuple[NewLabel, FoundLabel]]:
    """A complete document says NA of these pairs by its silence. As labels, they can be reviewed."""
    project, pks = writer.draft.project, [one.pk for one in batch]
    states, reach = (
        mentions.of_documents(project, pks),
        inf if project.sentence_range is None else project.sentence_range,
    )
    documents = Document.objects.in_bulk(pks)
    judged = set(
        Label.objects.filter(document__in=pks, removed=None, verdict__isnull=False).values_list(
            "candidate", flat=True
        )
    )
    for one in batch:
        by_span = {state.span: state for state in states[one.pk] if not state.deleted}
        for found in omissions[one.pk]:
            if found.head in by_span and found.tail in by_span:
                label = pairing.label_between(
                    documents[one.pk],
                    by_span[found.head],
                    by_span[found.tail],
                    na,
                    MODEL,
                    writer.draft.change,
                    list(by_span),
                )
                if label.candidate not in judged and label.distance <= reach:
                    yield label, found


def of(
    project: Project, labels: np.ndarray, relations: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """What the newest cross-check says of these labels, with relations by their places in the list."""
    if (job := newest(project)) is None:
        return None
    stored = Check.load(job.output / FILE)
    support, instead, backwards = (
        scores.look_up(stored.label, column, labels).astype(float)
        for column in (stored.support, stored.instead, stored.reversed)
    )
    schema = Schema.of(project)
    places = {float(pk): place for place, pk in enumerate(relations)}
    for pk in schema.retired:
        inverted, successor = schema.follow(0, pk)
        places[pk] = -1 if inverted else places.get(successor, -1)
        support[(instead == pk) & bool(inverted)] = np.nan  # It no longer speaks of this direction.
    return support, np.array([places.get(pk, -1) for pk in instead.tolist()]), backwards > 0
