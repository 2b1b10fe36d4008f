"""Aligning the raw corpora with the knowledge base. Aligning again changes only what differs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeVar

import msgspec
from django.db.models import Q, QuerySet

from annotator.models import Amendment, Document, Entity, Job, Label, Mention, Predicate, Project, Triple
from annotator.models.labels import UNREVIEWED, candidate_key
from annotator.models.texts import spans_from
from annotator.services.imports import coverage
from annotator.services.imports.coverage import Fact
from annotator.services.modelling import runs
from annotator.services.running import jobs, options
from annotator.services.running.work import Work
from annotator.services.store import mentions, stale, tables
from annotator.services.store.drafts import Draft, open_draft
from annotator.services.store.schema import Schema
from annotator.services.store.writer import NewLabel, Writer
from mlcore import data, formats, models
from mlcore.alignment import Aligner, AlignSettings, Match
from mlcore.errors import InputError

DISTANT = Label.Origin.DISTANT.value
NAMES_REPORTED = 200
# Documents between two reports of progress; few, since a tagger is slow.
STEP = 20
Read = TypeVar("Read")


def current_settings(project: Project, changes: Mapping[str, Any] | None = None) -> AlignSettings:
    return options.parse(AlignSettings, {**project.alignment, **(changes or {})})


def plan(project: Project, *, author: str, settings: Mapping[str, Any] | None = None) -> Job:
    """Settings that are not given stay as they were at the last alignment."""
    chosen = msgspec.to_builtins(current_settings(project, settings))
    if chosen["mentions"] == "spert":
        runs.span_run(project)
    return jobs.plan(project, "align", "Align", author=author, settings=chosen)


def plan_from_web(
    project: Project, *, author: str, settings: Mapping[str, Any], was: stale.Values | None = None
) -> Job:
    settings = stale.merged(msgspec.structs.asdict(current_settings(project)), settings, was)
    options.refuse_server_paths(AlignSettings, settings, allowed=project.alignment)
    return plan(project, author=author, settings=settings)


def raw_documents(project: Project) -> QuerySet[Document]:
    """People have had the last word on the complete ones."""
    documents = Document.objects.of(project).filter(raw=True, complete=False)
    if not documents.exists():
        raise InputError("There is no raw corpus, or all of it is complete. Import text files or JSON Lines.")
    return documents


def with_mentions(
    work: Work,
    stage: str,
    source: str,
    documents: QuerySet[Document],
    read: Callable[[list[data.Document]], list[Read]],
) -> Iterator[tuple[list[Any], list[Read]]]:
    """Each page of (id, digest, text), and what `read` makes of each with the mentions that it is given."""
    spert = models.load(runs.span_run(work.project).folder) if source == "spert" else None
    done, total = 0, documents.count()
    for page in tables.document_pages(documents, "digest", "text"):
        linked = _linked_mentions(work.project, page) if source in ("linked", "spert") else {}
        divided = Document.objects.exclude(sentences="")
        own = dict(tables.values_among(divided, "pk", [row[0] for row in page], "pk", "sentences"))
        found: list[Read] = []
        for few in tables.batches(page, STEP):
            work.step(stage, done + len(found), total)
            given = [
                data.Document(text, "", linked.get(pk, ()), sentences=spans_from(own.get(pk, "")))
                for pk, _, text in few
            ]
            found += read(_with_found_mentions(given, spert) if spert else given)
        yield page, found
        done += len(page)


class Labelling:
    """Brings the distant labels of documents in line with some knowledge, in a draft."""

    def __init__(
        self, draft: Draft, entities: Iterable[formats.Entity], facts: list[Fact], settings: AlignSettings
    ) -> None:
        self.draft, self.settings, self.schema = draft, settings, Schema.of(draft.project)
        symmetric = [relation.name for relation in self.schema.positive if relation.symmetric]
        self.sentence_range, self.writer = draft.project.sentence_range or 0, Writer(draft)
        self.aligner = Aligner(
            entities, facts, settings, symmetric=symmetric, sentence_range=self.sentence_range
        )
        self.found, self.changed = Counter[Fact](), Counter[str]()

    def label(self, documents: QuerySet[Document]) -> None:
        draft, writer = self.draft, self.writer
        for page, matches in with_mentions(
            draft.work, "Aligning", self.settings.mentions, documents, self.aligner.align
        ):
            self.found.update(
                (m.head.entity, m.relation, m.tail.entity) for m in chain.from_iterable(matches)
            )
            for piece in draft.pieces(list(zip(page, matches, strict=True))):
                with draft.batch():
                    wanted = _new_labels(writer, self.schema, piece)
                    self.changed += _replace_labels(draft, writer, wanted, [row[0] for row, _ in piece])


def align(work: Work, *, settings: dict[str, Any]) -> None:
    project, chosen = work.project, options.parse(AlignSettings, settings)
    with open_draft(work) as draft:
        documents = raw_documents(project)
        work.step("Reading the knowledge base")
        entities, facts = knowledge(project, Schema.of(project))
        if not facts:
            raise InputError("There are no triples to align with. Import some, or use more predicates.")
        done = Labelling(draft, entities.values(), facts, chosen)
        done.label(documents)
        report = coverage.report(facts, done.found, entities, work.job.output)
        with draft.publishing():
            mentions.add_types(project, done.writer.types)
            project.alignment = settings
            project.save(update_fields=["alignment"])
            work.finish(
                documents=documents.count(),
                labels=done.found.total(),
                sentence_range=done.sentence_range,
                na_rate=chosen.na_rate,
                added={"labels": done.writer.added["labels"]},
                removed=done.changed["removed"],
                kept_for_verdicts=done.changed["kept"],
                names=done.aligner.name_counts.most_common(NAMES_REPORTED),
                **report,
            )


def knowledge(project: Project, schema: Schema) -> tuple[dict[str, formats.Entity], list[Fact]]:
    rows = Entity.objects.of(project).filter(in_kb=True).values_list("pk", "key", "name", "aliases", "type")
    entities = {
        pk: formats.Entity(key, name, tuple(aliases.splitlines()), kind)
        for pk, key, name, aliases, kind in rows
    }
    predicates = {predicate.pk: predicate for predicate in Predicate.objects.of(project).filter(used=True)}
    facts: dict[Fact, None] = {}
    for head, pk, tail in Triple.objects.of(project).order_by("pk").values_list("head", "predicate", "tail"):
        if (predicate := predicates.get(pk)) and predicate.relation_id != schema.na.pk:
            head, tail = (tail, head) if predicate.inverted else (head, tail)
            facts[entities[head].id, schema.relations[predicate.relation_id].name, entities[tail].id] = None
    return {entity.id: entity for entity in entities.values()}, list(facts)


def _linked_mentions(project: Project, page: list[Any]) -> dict[int, tuple[data.Mention, ...]]:
    """Those that files brought, and what people made of them or drew."""
    texts = {row[0]: row[2] for row in page}
    states = mentions.amended(Amendment.objects.filter(document__in=texts).standing())
    rows = Mention.objects.filter(Q(aligned=False) | Q(pk__in=states), removed=None)
    found = defaultdict(list)
    fields = ("pk", "document", "drawn", "start", "end", "entity__key", "name", "type")
    for pk, document, drawn, start, end, key, name, kind in tables.values_among(
        rows, "document", texts, *fields
    ):
        state = states.get(pk)
        if state.deleted if state else drawn:
            continue
        # A linked one meets its own row again, and with that its amendments.
        found[document].append(
            state.value(texts[document])
            if state and not key
            else data.Mention(start, end, key or "", name, kind)
        )
    return {document: tuple(own) for document, own in found.items()}


def _with_found_mentions(documents: list[data.Document], spert: Any) -> list[data.Document]:
    """Where people have marked something, the model adds nothing that overlaps it."""
    for document, found in zip(documents, list(spert.extract(documents)), strict=True):
        taken = {at for mention in document.mentions for at in range(*mention.span)}
        document.mentions += tuple(
            data.Mention(one.start, one.end, type=one.type)
            for one in found.mentions
            if taken.isdisjoint(range(one.start, one.end))
        )
    return documents


def _new_labels(writer: Writer, schema: Schema, matches: list[tuple[Any, list[Match]]]) -> list[NewLabel]:
    placed = [(document, match) for document, found in matches for match in found]
    stored = writer.mentions(
        [(pk, text, mention) for (pk, _, text), match in placed for mention in (match.head, match.tail)],
        aligned=True,
    )
    return [
        NewLabel(
            pk,
            match.start,
            match.end,
            head.id,
            tail.id,
            head.detail,
            tail.detail,
            candidate_key(digest, (match.head.start, match.head.end), (match.tail.start, match.tail.end)),
            schema.by_name[match.relation].pk,
            DISTANT,
            data.split_of_pair(match.head.entity, match.tail.entity),
            False,
            distance=match.distance,
        )
        for ((pk, digest, _), match), head, tail in zip(placed, stored[::2], stored[1::2], strict=True)
    ]


def _replace_labels(
    draft: Draft, writer: Writer, wanted: list[NewLabel], documents: list[int]
) -> Counter[str]:
    """Add what is missing and remove what is no longer found, unless a person has judged it."""
    missing = {(label.head_id, label.tail_id, label.relation_id): label for label in wanted}
    claims = {(label.candidate, label.relation_id) for label in wanted}
    in_use = {mention for key in missing for mention in key[:2]}
    stale, kept = [], 0
    fields = ("pk", "head", "tail", "relation", "candidate", "origin", "outcome")
    existing = tables.values_among(Label.objects.filter(removed=None), "document", documents, *fields)
    for pk, head, tail, relation, candidate, origin, outcome in existing:
        if origin == DISTANT and not missing.pop((head, tail, relation), None):
            # Where only an entity changed, the new label takes over the verdict.
            if outcome in UNREVIEWED or (candidate, relation) in claims:
                stale.append(pk)
                continue
            kept += 1
        in_use.update((head, tail))
    writer.insert_labels(missing.values())
    draft.remove(Label, stale)
    if stale:
        aligned = tables.values_among(
            Mention.objects.filter(removed=None, aligned=True), "document", documents, "pk"
        )
        draft.remove(Mention, [pk for (pk,) in aligned if pk not in in_use])
    return Counter(removed=len(stale), kept=kept)
