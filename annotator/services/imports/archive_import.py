"""Restoring a project from the lossless format."""

import hashlib
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import transaction
from msgspec import structs

from annotator.models import (
    Amendment,
    AuditItem,
    Change,
    Completion,
    Document,
    Entity,
    Label,
    Mention,
    Parse,
    Predicate,
    Relation,
    Triple,
    Verdict,
)
from annotator.models.labels import candidate_key
from annotator.services.review import verdicts
from annotator.services.running import options
from annotator.services.running.work import Work
from annotator.services.store import changes, mentions, tables
from annotator.services.store.drafts import Draft, open_draft
from annotator.services.store.sentence_range import ProjectSettings
from annotator.services.store.writer import NewDocument, NewLabel, Writer, to_json
from mlcore import data
from mlcore.alignment import AlignSettings
from mlcore.data import NA
from mlcore.errors import InputError
from mlcore.flags.settings import FlagSettings
from mlcore.formats import relsift


def restore(work: Work, path: Path) -> None:
    project = work.project
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    with open_draft(work) as draft:
        if any(job.result.get("archive") == digest for job in project.jobs.filter(kind="import")):
            with transaction.atomic():
                work.finish(added={}, notes=[f"{path.name} was restored here before."])
            return
        if (
            any(model.objects.of(project).exists() for model in (Entity, Document))
            or Relation.objects.of(project).count() > 1
        ):
            raise InputError(
                f"{path.name} holds a whole project, and {project} is not empty. Import it into a new one."
            )
        restorer = Restorer(draft)
        try:
            for batch in tables.batches_of_text(
                relsift.read(path), lambda item: len(getattr(item[1], "text", ""))
            ):
                work.step(f"Reading {path.name}")
                with draft.batch(only_adds=True):
                    for kind, run in groupby(batch, lambda item: type(item[1])):
                        restorer.add(kind, list(run))
            with draft.publishing():
                restorer.finish()
                work.finish(added=+restorer.writer.added, archive=digest)
        except KeyError as error:
            raise InputError(
                f"{path.name}:{restorer.line}: it refers to {error}, which no earlier line defines"
            ) from error


def _words(mention: relsift.Mention, text: str) -> str:
    return data.Mention(mention.start, mention.end, gaps=tuple(mention.gaps)).words(text)


class Restorer:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.writer = draft, Writer(draft)
        self.line = 0
        self.relations: dict[int, Relation] = {}
        self.predicates: dict[str, int] = {}
        self.audits: dict[int, int] = {}
        self.successors: dict[int, int] = {}
        self.entities: dict[str, int] = {}
        self.labels: dict[int, int] = {}
        self.documents: dict[int | None, int] = {}
        self.amended: dict[
            int | None, tuple[int, int, int]
        ] = {}  # each mention, its document and that one's length
        # What `finish` writes, since a draft cannot hold it.
        self.later: list[tuple[int, Any]] = []

    def add(self, kind: type, numbered: Sequence[tuple[int, Any]]) -> None:
        if kind is relsift.Entity:
            records = {record.id: record for _, record in numbered if record.id not in self.entities}
            rows = [(e.id, e.name, "\n".join(e.aliases), e.entity_type, e.in_kb) for e in records.values()]
            ids = self.draft.insert(Entity, ("key", "name", "aliases", "type", "in_kb"), rows)
            self.entities.update(zip(records, ids, strict=True))
        elif kind is relsift.Triple:
            triples = [
                (self.entities[t.head], self.predicates[t.predicate], self.entities[t.tail], t.origin)
                for t in self._each(numbered)
            ]
            self.writer.added["triples"] += len(
                self.draft.insert(Triple, ("head_id", "predicate_id", "tail_id", "origin"), triples)
            )
        elif kind is relsift.Parse:
            self.draft.insert(Parse, ("key", "tree"), [(one.key, to_json(one.tree)) for _, one in numbered])
        elif kind is relsift.Predicate:
            for record in self._each(numbered):
                fields = structs.asdict(record) | {"relation": self.relations[record.relation]}
                self.predicates[record.name] = self.draft.create(Predicate, **fields).pk
        elif kind is relsift.Document:
            for (corpus, _), run in groupby(numbered, lambda item: (item[1].corpus, item[1].removed)):
                self._add_documents(corpus, list(run))
        else:
            self.later += numbered
            if kind is relsift.Relation:
                for _, record in numbered:
                    na = Relation.objects.of(self.draft.project).get(name=NA) if record.name == NA else None
                    self.relations[record.ref] = na or self.draft.create(Relation, name=record.name)

    def _each(self, numbered: Sequence[tuple[int, Any]]) -> Any:
        for self.line, record in numbered:  # noqa: B020
            yield record

    def _add_documents(self, corpus: str, numbered: Sequence[tuple[int, relsift.Document]]) -> None:
        stored = self.writer.documents(
            corpus,
            [
                NewDocument(
                    d.text,
                    d.id,
                    to_json(d.tokens),
                    d.raw,
                    d.split or "",
                    d.complete,
                    to_json(d.extra),
                    to_json(d.sentences),
                )
                for _, d in numbered
            ],
        )
        removed = self.draft.change.pk
        rows = [
            (
                pk,
                m.start,
                m.end,
                m.entity and self.entities[m.entity],
                m.name,
                m.type,
                m.aligned,
                removed if m.removed else None,
                m.drawn,
                to_json(m.gaps),
                m.variant,
            )
            for record, (pk, _) in zip(self._each(numbered), stored, strict=True)
            for m in record.mentions
        ]
        columns = (
            "document_id",
            "start",
            "end",
            "entity_id",
            "name",
            "type",
            "aligned",
            "removed_id",
            "drawn",
            "gaps",
            "variant",
        )
        ids = self.draft.insert(Mention, columns, rows)
        self.writer.added["mentions"] += len(ids)

        ends = [
            (d.text, d.mentions[at])
            for _, d in numbered
            for label in d.labels
            for at in (label.head, label.tail)
        ]
        unlinked = self.writer.entities({(name := _words(m, text)): name for text, m in ends if not m.entity})
        records, labels, first = [], [], 0
        for record, (pk, digest) in zip(self._each(numbered), stored, strict=True):
            self.documents[record.ref] = pk
            self.amended |= {
                m.ref: (ids[at], pk, len(record.text)) for at, m in enumerate(record.mentions, first)
            }
            for label in record.labels:
                head, tail = first + label.head, first + label.tail
                entities = [
                    rows[at][3] or unlinked[_words(record.mentions[at - first], record.text)]
                    for at in (head, tail)
                ]
                records.append(label)
                labels.append(
                    NewLabel(
                        pk,
                        label.sentence[0],
                        label.sentence[1],
                        ids[head],
                        ids[tail],
                        entities[0],
                        entities[1],
                        candidate_key(
                            digest, rows[head][1:3], rows[tail][1:3], (rows[head][-1], rows[tail][-1])
                        ),
                        self.relations[label.relation].pk,
                        label.origin,
                        label.split,
                        label.split_given,
                        label.id,
                        to_json(label.extra),
                        label.distance,
                    )
                )
            first += len(record.mentions)
        self.labels.update(
            zip((label.ref for label in records), self.writer.insert_labels(labels), strict=True)
        )
        self.draft.remove(Label, [self.labels[label.ref] for label in records if label.removed])
        deleted = [pk for (_, record), (pk, _) in zip(numbered, stored, strict=True) if record.removed]
        self.draft.remove_documents(deleted)
        for name in dict.fromkeys(name for _, record in numbered for name in record.also_in):
            self.writer.recur(
                name, {pk for (_, one), (pk, _) in zip(numbered, stored, strict=True) if name in one.also_in}
            )

    def finish(self) -> None:
        project = self.draft.project
        decided: dict[UUID, Change] = {}
        for record in self._each(self.later):
            if isinstance(record, relsift.Header):
                project.alignment = options.without_server_paths(AlignSettings, record.alignment)
                project.flagging = options.without_server_paths(FlagSettings, record.flagging)
                own = options.parse(
                    ProjectSettings, options.without_server_paths(ProjectSettings, record.settings)
                )
                project.sentence_range, project.parser = own.sentence_range, own.parser
                project.save(update_fields=["alignment", "flagging", "sentence_range", "parser"])
                mentions.add_types(project, record.mention_types)
            elif isinstance(record, relsift.Relation):
                self._finish_relation(record)
            elif isinstance(record, relsift.Audit):
                self._add_audit(record)
            elif isinstance(record, relsift.Undo):
                changes.append(
                    project,
                    Change.Kind.UNDO,
                    author=record.author,
                    created_at=record.at,
                    undoes=decided.pop(record.token),
                )
            elif isinstance(record, relsift.Comment):
                project.comments.create(
                    label_id=self.labels[record.label],
                    author=record.author,
                    text=record.text,
                    created_at=record.at,
                )
            elif isinstance(record, relsift.Decision):
                decided[record.token] = self._replay(record)
        mentions.settle(project, self.draft.change)

    def _add_audit(self, record: relsift.Audit) -> None:
        project = self.draft.project
        audit = project.audits.create(
            kind=record.kind, position=project.position, population=record.population, created_at=record.at
        )
        items = [
            (self.labels[label], relation, stratum, suggestion and self.relations[suggestion].pk)
            for label, relation, stratum, suggestion in record.items
        ]
        tables.insert(
            AuditItem, ("label_id", "relation", "stratum", "suggestion_id"), items, audit_id=audit.pk
        )
        self.audits[record.ref] = audit.pk

    def _finish_relation(self, record: relsift.Relation) -> None:
        fields = structs.asdict(record)
        del fields["ref"]
        if record.successor is not None:
            fields |= {"successor": self.relations[record.successor], "removed": self.draft.change}
            # Its successor was in use when it retired, so a chain of successors cannot loop.
            if self._leads_to(record.successor, record.ref):
                raise InputError(f"Line {self.line}: the relation “{record.name}” succeeds itself.")
            self.successors[record.ref] = record.successor
        Relation.objects.filter(pk=self.relations[record.ref].pk).update(**fields)

    def _leads_to(self, start: int, goal: int) -> bool:
        while start != goal and start in self.successors:
            start = self.successors[start]
        return start == goal

    def _replay(self, record: relsift.Decision) -> Change:
        project = self.draft.project
        change = changes.append(
            project,
            Change.Kind.VERDICTS,
            author=record.author,
            created_at=record.at,
            token=record.token,
            audit_id=record.audit and self.audits[record.audit],
        )
        judged = [self.labels[verdict.label] for verdict in record.verdicts]
        claims = {
            row[0]: row
            for row in tables.values_among(Label.objects.all(), "pk", judged, "pk", "candidate", "relation")
        }
        rows = [
            (
                *claims[pk],
                v.verdict,
                v.relation and self.relations[v.relation].pk,
                v.suggested,
                v.bulk,
                v.adjudicates,
            )
            for pk, v in zip(judged, record.verdicts, strict=True)
        ]
        self.writer.added["verdicts"] += len(
            tables.insert(
                Verdict, (*verdicts.COLUMNS, "adjudicates"), rows, project_id=project.pk, change_id=change.pk
            )
        )
        for one in record.amendments:
            mention, document, length = self.amended[one.mention]
            if not one.start < one.end <= length:
                raise InputError(
                    f"Line {self.line}: the span {one.start}:{one.end} does not fit its document."
                )
            fields = structs.asdict(one)
            del fields["mention"], fields["entity"]
            entity = self.entities[one.entity] if one.entity else None
            Amendment.objects.create(
                project=project,
                change=change,
                document_id=document,
                mention_id=mention,
                entity_id=entity,
                **fields,
            )
        for done in record.completions:
            Completion.objects.create(
                project=project,
                change=change,
                document_id=self.documents[done.document],
                complete=done.complete,
            )
        return change
