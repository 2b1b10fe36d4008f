"""Importing raw corpora and ready-made labels."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from annotator import models
from annotator.models import Job, Label, Project
from annotator.models.knowledge import checked_key
from annotator.models.labels import candidate_key
from annotator.services.imports import archive_import, document_import, parses
from annotator.services.imports.predicates import Predicates
from annotator.services.imports.screening import Screen
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import mentions, sentence_range, splits, tables
from annotator.services.store.drafts import open_draft
from annotator.services.store.writer import NewDocument, NewLabel, Writer, to_json
from mlcore import formats
from mlcore.data import Document, MentionType, Relation, Row, split_of_pair
from mlcore.errors import InputError
from mlcore.formats.registry import SYNONYMS

ARCHIVE = "relsift"
IMPORTED = Label.Origin.IMPORTED.value


def format_titles() -> dict[str, str]:
    return {name: entry.title for name, entry in formats.FORMATS.items()} | {ARCHIVE: "relsift's own format"}


def plan(
    project: Project,
    paths: Sequence[Path],
    *,
    author: str,
    format: str | None = None,
    split: str | None = None,
    skip_bad_rows: bool = False,
    **reading: Any,
) -> Job:
    """`reading` holds the fields of `ReadOptions`."""
    format = SYNONYMS.get(format or "", format)
    if format and format not in format_titles():
        raise InputError(f"There is no format “{format}”. Choose from {', '.join(format_titles())}.")
    return jobs.plan_reading(
        project,
        "import",
        paths,
        author=author,
        format=format or None,
        split=split or None,
        skip_bad_rows=skip_bad_rows,
        **reading,
    )


def is_archive(path: Path, format: str | None) -> bool:
    return format == ARCHIVE if format else formats.is_lossless(path)


def import_data(
    work: Work,
    *,
    paths: list[str],
    format: str | None,
    split: str | None,
    skip_bad_rows: bool,
    **reading: Any,
) -> None:
    if len(paths) == 1 and is_archive(Path(paths[0]), format):
        archive_import.restore(work, Path(paths[0]))
        return
    screen, options = Screen(work, skip_bad_rows=skip_bad_rows), formats.ReadOptions.of(**reading)
    with open_draft(work) as draft:
        writer, predicates = Writer(draft), Predicates(draft)
        declared: dict[int, Relation] = {}
        imported_parses = parses.Imported(writer)
        for path in map(Path, paths):
            corpus = path.name if len(paths) <= jobs.FILES_NAMED else jobs.name_files(paths)
            items = screen.good(formats.read(path, format=format, options=options, progress=work))
            batches = tables.batches_of_text(items, lambda item: len(getattr(item, "text", "")))
            for batch in chain.from_iterable(map(draft.pieces, batches)):
                documents = [item for item in batch if isinstance(item, Document)]
                if split and not all(map(document_import.is_annotated, documents)):
                    raise InputError(
                        f"{path.name} has no labels to put in the {split} split. "
                        "Leave the split out: alignment assigns it by entity pair."
                    )
                with draft.batch(only_adds=True):
                    writer.types |= {item.name: None for item in batch if isinstance(item, MentionType)}
                    declared |= {
                        predicates[item.name].relation_id: item
                        for item in batch
                        if isinstance(item, Relation)
                    }
                    new = imported_parses.take(documents)
                    document_import.add(writer, predicates, corpus, new, split or "", screen)
                    _add_rows(
                        writer,
                        predicates,
                        corpus,
                        [item for item in batch if isinstance(item, Row)],
                        split,
                        screen,
                    )
        screen.verify(paths)
        if writer.added["labels"] and (
            shared := splits.shared_pairs(Label.objects.filter(project=work.project, removed=None))
        ):
            screen.note(f"{shared:,} entity pairs are in both train and test, which flatters test scores.")
        for note in (*imported_parses.notes(), *sentence_range.notes(draft)):
            screen.note(note)
        with draft.publishing():
            mentions.add_types(work.project, writer.types)
            _describe_relations(declared)
            work.finish(added=+writer.added, **screen.report())


def _describe_relations(declared: dict[int, Relation]) -> None:
    """A file fills in only what is still empty."""
    fields = ("wording", "guideline", "head_types", "tail_types", "symmetric")
    for pk, stored in models.Relation.objects.in_bulk(declared).items():
        for name in fields:
            setattr(stored, name, getattr(stored, name) or getattr(declared[pk], name))
        stored.save(update_fields=fields)


def _add_rows(
    writer: Writer, predicates: Predicates, corpus: str, rows: list[Row], split: str | None, screen: Screen
) -> None:
    for row in rows:
        if predicates.swaps(row.relation, screen.note):
            row.head, row.tail = row.tail, row.head
    documents = writer.documents(
        corpus, [NewDocument(row.text, "", to_json(row.tokens), False) for row in rows]
    )
    mentions = writer.mentions(
        [
            (pk, row.text, mention)
            for row, (pk, _) in zip(rows, documents, strict=True)
            for mention in (row.head, row.tail)
        ]
    )
    labels = []
    for row, document, head, tail in zip(rows, documents, mentions[::2], mentions[1::2], strict=True):
        own_split = splits.own_split(row)
        given, distance = split or own_split, sentence_range.own_distance(row)
        labels.append(
            NewLabel(
                document.id,
                0,
                len(row.text),
                head.id,
                tail.id,
                head.detail,
                tail.detail,
                candidate_key(document.detail, row.head.span, row.tail.span),
                predicates[row.relation].relation_id,
                IMPORTED,
                given or split_of_pair(*row.pair),
                bool(given),
                checked_key(row.id),
                to_json(row.extra),
                distance,
            )
        )
    if writer.labels(labels):
        screen.note("Rows that were here already keep the split that they had.")
