"""What the queue, the search and the totals need of a project's data, so that no page reads a whole table.

It holds what only a large change can alter: labels that reviewers created are not in it.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from django.db.models import Case, When

from annotator.models import Document, Entity, Label, Mention, Project, Triple
from annotator.models.labels import SUPPLIED
from annotator.services.store import derived, tables
from annotator.services.store.schema import Schema
from mlcore import arrays, haystack
from mlcore.data import SPLITS
from mlcore.flags import groups


class Totals(msgspec.Struct):
    documents: int
    raw_documents: int
    mentions: int
    entities: int
    triples: int
    bags: int
    labels: int
    across_sentences: int
    by_corpus: dict[int, int]
    labels_by_corpus: dict[int, int]  # those out of range too
    by_relation: dict[int, int]
    by_split: dict[str, int]
    by_distance: dict[int, int]  # of the labels that claim a relation, those out of range too

    @property
    def often_cross_sentences(self) -> bool:
        return self.across_sentences > 0.05 * self.labels


@dataclass(frozen=True, eq=False)
class Catalogue(arrays.Arrays):
    # The labels in range, by id.
    label: np.ndarray
    head: np.ndarray
    tail: np.ndarray
    relation: np.ndarray
    split: np.ndarray
    claim: np.ndarray
    text_start: np.ndarray
    text_end: np.ndarray
    # The bags in order.
    bag_head: np.ndarray
    bag_tail: np.ndarray
    # The ids in order, and where the haystack has their texts or names.
    document: np.ndarray
    document_offsets: np.ndarray
    entity: np.ndarray
    entity_offsets: np.ndarray
    counts: np.ndarray

    @cached_property
    def totals(self) -> Totals:
        return arrays.from_json(self.counts, Totals)

    def places(self, labels: Any) -> np.ndarray:
        """Of those that it holds."""
        labels = np.asarray(labels, np.int64)
        found = np.searchsorted(self.label, labels)
        return found[np.searchsorted(self.label, labels, side="right") > found]


def of(project: Project) -> Catalogue:
    return derived.arrays(_path(project), Catalogue, lambda: _make(project))


def needle(project: Project, words: str) -> haystack.Needle:
    return haystack.Needle(_path(project).with_suffix(".text"), words)


def forget_until(project: Project, position: int) -> None:
    """Earlier versions hold texts that have been erased."""
    for path in _path(project).parent.glob("[0-9]*"):
        if int(path.stem) < position:
            path.unlink(missing_ok=True)


def _path(project: Project) -> Path:
    return derived.path_of(project, "catalogue", project.data_position)


def _make(project: Project) -> Catalogue:
    position, split = (
        project.data_position,
        Case(*(When(split=name, then=at) for at, name in enumerate(SPLITS))),
    )
    labels = Label.objects.of(project, position).filter(SUPPLIED).annotate(part=split)
    fields = ("head_entity", "tail_entity", "relation", "part", "document", "start", "end", "distance")
    table = np.concatenate(
        [np.empty((0, 9), np.int64), *map(np.array, tables.pages(labels, *fields, size=20_000))]
    )
    by_distance = _counted(table[table[:, 3] != Schema.of(project).na.pk, -1])
    with_labels = table[:, 5].copy()
    if project.sentence_range is not None:
        table = table[table[:, -1] <= project.sentence_range]
    label, head, tail, relation, part, document, *_, distance = table.T
    with _path(project).with_suffix(".text").open("wb") as stream:
        documents, document_offsets, kinds, spans = _write_documents(project, stream, document, table[:, 6:8])
        entities, entity_offsets = _write_entities(project, stream)
    bag = groups.cross(head, tail)
    of_bag = np.empty(bag.max(initial=-1) + 1, np.int64)
    of_bag[bag] = np.arange(len(bag))
    totals = Totals(
        documents=len(documents),
        raw_documents=int(kinds[:, 0].sum()),
        mentions=Mention.objects.of(project, position).filter(drawn=False).count(),
        entities=len(entities),
        triples=Triple.objects.of(project, position).count(),
        bags=len(of_bag),
        labels=len(label),
        across_sentences=int(np.count_nonzero(distance)),
        by_corpus=_counted(kinds[:, 1]),
        labels_by_corpus=_counted(kinds[np.searchsorted(documents, with_labels), 1]),
        by_relation=_counted(relation),
        by_split={SPLITS[at]: count for at, count in _counted(part).items()},
        by_distance=by_distance,
    )
    small = map(
        _narrowed,
        (head, tail, relation, part, groups.cross(bag, relation), *spans.T, head[of_bag], tail[of_bag]),
    )
    return Catalogue(
        label, *small, documents, document_offsets, entities, entity_offsets, arrays.as_json(totals)
    )  # type: ignore[call-arg]


def _write_documents(
    project: Project, stream: BinaryIO, of_label: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Their ids, their offsets, their `raw` and corpus, and the labels' spans as offsets in the file."""
    order = np.argsort(of_label, kind="stable")
    in_order, placed, offsets, described = (
        of_label[order],
        np.empty_like(spans),
        [],
        [np.empty((0, 4), np.int64)],
    )
    documents = Document.objects.of(project, project.data_position)
    for page in tables.document_pages(documents, "length", "raw", "corpus", "name", "text"):
        described.append(numbers := np.array([row[:4] for row in page]))
        # Its name follows a text, so that a search finds either.
        starts = haystack.append(stream, [part for row in page for part in (row[5], row[4])])
        offsets.append(starts[:-1:2])
        first, last = np.searchsorted(in_order, [numbers[0, 0], numbers[-1, 0] + 1])
        labels, at = order[first:last], np.searchsorted(numbers[:, 0], in_order[first:last])
        placed[labels] = np.stack([starts[2 * at], starts[2 * at + 1] - 1], axis=1)
        for one in np.unique(at[spans[labels, 1] - spans[labels, 0] < numbers[at, 1]]).tolist():
            own = labels[slice(*at.searchsorted([one, one + 1]))]
            placed[own] = starts[2 * one] + haystack.byte_offsets(page[one][5], spans[own])
    every = np.concatenate(described)
    return every[:, 0], np.concatenate([*offsets, [stream.tell()]]), every[:, 2:], placed


def _write_entities(project: Project, stream: BinaryIO) -> tuple[np.ndarray, np.ndarray]:
    """Each name and alias stands between two line breaks."""
    ids, offsets = [np.empty(0, np.int64)], []
    for page in tables.pages(
        Entity.objects.of(project, project.data_position), "name", "aliases", size=20_000
    ):
        ids.append(np.array([row[0] for row in page]))
        offsets.append(haystack.append(stream, [f"\n{name}\n{aliases}\n" for _, name, aliases in page])[:-1])
    return np.concatenate(ids), np.concatenate([*offsets, [stream.tell()]])


def _counted(values: np.ndarray) -> dict[int, int]:
    return dict(zip(*(part.tolist() for part in np.unique(values, return_counts=True)), strict=True))


def _narrowed(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int32) if values.max(initial=0) < 2**31 else values
