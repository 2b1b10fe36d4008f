"""A project's dependency parses: imported, or made once by its spaCy pipeline."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
from django.db import transaction

from annotator.models import Document, Job, Parse, Project
from annotator.models.texts import digest_of
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import document_views, sentence_range, snapshots, tables
from annotator.services.store.writer import Writer
from mlcore import data
from mlcore.formats.offsets import squeezed
from mlcore.parses import parser, portable
from mlcore.progress import Part, Progress

KIND = "parse"
IMPORTED = ""
COLUMNS = ("key", "parser", "tree")
STORED_AT_ONCE = 100


def key_of(text: str) -> int:
    return digest_of(squeezed(text))


def _row(text: str, parse: data.Parse, made_by: str) -> tuple[int, str, str]:
    return key_of(text), made_by, msgspec.json.encode(portable.without_spaces(parse, text)).decode()


def plan(project: Project, *, author: str) -> Job:
    return jobs.plan(project, KIND, "Parse the documents", author=author)


def parse(work: Work) -> None:
    snapshot, name = snapshots.now(work.project), work.project.parser
    total = Document.objects.of(work.project, snapshot.position).count()
    found, done, made = (one.document for one in document_views.documents(snapshot, "reviewed")), 0, 0
    for batch in tables.batches_of_text(found, lambda document: len(document.text)):
        made += attach(work.project, batch, name, Part(work, "Parsing", done, len(batch), total))
        done += len(batch)
    with transaction.atomic():
        work.finish(documents=done, parsed=made, parser=name)


def recall(project: Project, documents: Sequence[data.Document], name: str) -> list[data.Document]:
    """Give them their stored parses, an imported one before the pipeline's. Return those that have none."""
    keys = [key_of(document.text) for document in documents]
    stored = Parse.objects.of(project).filter(parser__in=[name, IMPORTED]).order_by("-parser", "pk")
    trees = dict(tables.values_among(stored, "key", set(keys), "key", "tree"))
    for document, key in zip(documents, keys, strict=True):
        if key in trees:
            document.parse = portable.onto(msgspec.json.decode(trees[key], type=data.Parse), document.text)
    return [document for document in documents if document.parse is None]


def attach(project: Project, documents: Sequence[data.Document], name: str, progress: Progress) -> int:
    """Give each its parse. Return how many had to be made; they are kept even if the job then stops."""
    missing, first = recall(project, documents, name), project.changes.earliest("pk")
    for batch in tables.batches(
        zip(missing, parser.parse(missing, name, progress), strict=True), STORED_AT_ONCE
    ):
        for document, made in batch:
            document.parse = made
        with transaction.atomic():
            rows = [_row(document.text, made, name) for document, made in batch]
            tables.insert(Parse, COLUMNS, rows, project_id=project.pk, added_id=first.pk)
    return len(missing)


def for_model(
    project: Project, documents: Sequence[data.Document], settings: Any, progress: Progress
) -> None:
    """Attach them if these settings name a parser."""
    if hasattr(settings, "parser") and (made := attach(project, documents, settings.parser, progress)):
        progress.log(f"Parsed {made:,} documents with {settings.parser}.")


def overview(project: Project) -> dict[str, Any]:
    stored = Parse.objects.of(project).values("key").distinct()
    return sentence_range.current(project) | {
        "labels_by_distance": sentence_range.by_distance(project),
        "imported_parses": stored.filter(parser=IMPORTED).count(),
        "parsed_documents": stored.filter(parser=project.parser).count(),
        "notes": list(filter(None, [parser.problem(project.parser)])),
    }


def are_at_hand(project: Project) -> bool:
    return not parser.problem(project.parser) or Parse.objects.of(project).filter(parser=IMPORTED).exists()


class Imported:
    """The parses of one import. Those of texts that the project has already add no document."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.matched = writer, 0

    @cached_property
    def _known(self) -> set[int]:
        pages = tables.document_pages(
            Document.objects.filter(project=self.writer.draft.project, removed=None), "text"
        )
        return {key_of(text) for _, text in chain.from_iterable(pages)}

    def take(self, documents: list[data.Document]) -> list[data.Document]:
        """Store their parses, and return those that are documents of their own."""
        new, rows = [], []
        for document in documents:
            own = self._rows(document)
            matching = [row for row in own if row[0] in self._known]
            self.matched += len(matching)
            rows += matching or own
            if not matching:
                new.append(document)
        if rows:
            stored = Parse.objects.filter(project=self.writer.draft.project, parser=IMPORTED).order_by("pk")
            latest = dict(tables.values_among(stored, "key", {row[0] for row in rows}, "key", "tree"))
            rows = [row for row in dict.fromkeys(rows) if latest.get(row[0]) != row[2]]
            self.writer.added["parses"] += len(self.writer.draft.insert(Parse, COLUMNS, rows))
        return new

    def _rows(self, document: data.Document) -> list[tuple[int, str, str]]:
        """Its parse. Or else its sentences', if most of them are the project's documents."""
        if document.parse is None:
            return []
        if key_of(document.text) not in self._known:
            sentences = list(portable.by_sentence(document))
            if 2 * sum(key_of(text) in self._known for text, _ in sentences) > len(sentences):
                return [_row(text, parse, IMPORTED) for text, parse in sentences]
        return [_row(document.text, document.parse, IMPORTED)]

    def notes(self) -> Iterator[str]:
        if self.matched:
            yield f"Parses of texts that are here already, which add no document: {self.matched:,}."
