"""Writing a whole project in the lossless format."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import msgspec
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q

from annotator.models import (
    Amendment,
    Change,
    Completion,
    Corpus,
    Document,
    Entity,
    Label,
    Mention,
    Parse,
    Predicate,
    Recurrence,
    Snapshot,
    Triple,
    Verdict,
)
from annotator.models.log import changes_after
from annotator.models.texts import spans_from
from annotator.services.project import corpora
from annotator.services.store import tables
from annotator.services.store.schema import Schema
from mlcore.errors import InputError
from mlcore.formats import relsift
from mlcore.progress import Progress


def write(snapshot: Snapshot, stream: BinaryIO, progress: Progress) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in tables.batches(_records(snapshot, progress), 200):
        stream.write(msgspec.json.Encoder().encode_lines(batch))
        counts["rows"] += len(batch)
    return counts


def _records(snapshot: Snapshot, progress: Progress) -> Iterator[relsift.Record]:
    project, position = snapshot.project, snapshot.position
    yield relsift.Header(
        relsift.VERSION,
        project.name,
        snapshot.pk,
        project.alignment,
        project.flagging,
        project.mention_types,
        {"sentence_range": snapshot.sentence_range, "parser": project.parser},
    )

    schema = Schema.of(project, position)
    for pk, relation in sorted((schema.relations | schema.retired).items()):
        fields = {name: getattr(relation, name) for name in relsift.Relation.__struct_fields__[2:-2]}
        if pk in schema.retired:
            fields |= {"successor": relation.successor_id, "successor_inverted": relation.successor_inverted}
        yield relsift.Relation(pk, snapshot.relation_names.get(pk, relation.name), **fields)
    predicates = {predicate.pk: predicate for predicate in Predicate.objects.of(project, position)}
    for predicate in predicates.values():
        if predicate.relation_id not in schema.relations:
            raise InputError(
                f"Relations were merged or inverted after {snapshot}. Export the project as it is now."
            )
        yield relsift.Predicate(predicate.name, predicate.relation_id, predicate.inverted, predicate.used)

    keys = {}
    entities = tables.pages(Entity.objects.of(project, position), "key", "name", "aliases", "type", "in_kb")
    for pk, key, name, aliases, kind, in_kb in chain.from_iterable(entities):
        keys[pk] = key
        yield relsift.Entity(key, name, aliases.splitlines(), kind, in_kb)
    for page in tables.pages(Triple.objects.of(project, position), "head", "predicate", "tail", "origin"):
        yield from (
            relsift.Triple(keys[head], predicates[pk].name, keys[tail], origin)
            for _, head, pk, tail, origin in page
        )

    verdicts = Verdict.objects.filter(project=project, change__position__lte=position)
    audits = project.audits.filter(position__lte=position).order_by("pk")
    named = {*verdicts.values_list("label", flat=True), *audits.values_list("items__label", flat=True)}
    comments = list(
        project.comments.filter(label__added__position__lte=position).values_list(
            "label", "author", "text", "created_at"
        )
    )
    named |= {comment[0] for comment in comments}
    yield from _documents(snapshot, keys, named, progress)
    for page in tables.pages(Parse.objects.of(project, position).filter(parser=""), "key", "tree"):
        yield from (relsift.Parse(key, msgspec.json.decode(tree)) for _, key, tree in page)
    for audit in audits:
        items = list(audit.items.values_list("label", "relation", "stratum", "suggestion"))
        yield relsift.Audit(audit.pk, audit.kind, audit.created_at, audit.population, items)  # type: ignore[arg-type]
    yield from _history(snapshot)
    yield from (relsift.Comment(*comment) for comment in comments)
    yield relsift.End()


def _documents(
    snapshot: Snapshot, keys: dict[int, str], judged: set[int], progress: Progress
) -> Iterator[relsift.Document]:
    project, position = snapshot.project, snapshot.position
    names = dict(Corpus.objects.filter(project=project).values_list("pk", "name"))
    documents, unseen = Document.objects.of(project, position), changes_after(project, position)
    with_history = Document.objects.filter(corpora.with_history(project)).exclude(added__in=unseen)
    deleted = {
        *with_history.exclude(Exists(documents.filter(pk=OuterRef("pk")))).values_list("pk", flat=True)
    }
    documents |= Document.objects.filter(project=project, pk__in=tables.among(deleted))
    gone = ExpressionWrapper(Q(removed__isnull=False) & ~Q(removed__in=unseen), BooleanField())

    def rows(model: Any, page: list[Any], *fields: str) -> dict[int, list[Any]]:
        found = defaultdict(list)
        published = model.objects.exclude(added__in=unseen).annotate(gone=gone)
        for document, *row in tables.sorted_among(
            published, "document", [row[0] for row in page], "gone", *fields
        ):
            found[document].append(row)
        return found

    amended = set(Amendment.objects.filter(project=project).values_list("mention", flat=True))
    completed = set(Completion.objects.filter(project=project).values_list("document", flat=True))
    total, done = documents.count(), 0
    for page in tables.document_pages(
        documents, "corpus", "text", "name", "raw", "tokens", "split", "came_complete", "extra", "sentences"
    ):
        progress.step("Writing the documents", done, total)
        done += len(page)
        mentions = rows(
            Mention, page, "start", "end", "entity", "name", "type", "aligned", "drawn", "variant", "gaps"
        )
        labels = rows(
            Label,
            page,
            "head",
            "tail",
            "relation",
            "start",
            "end",
            "origin",
            "split",
            "split_given",
            "row_id",
            "extra",
            "distance",
        )
        also_in, further = (
            defaultdict(list),
            Recurrence.objects.visible(project, position).filter(corpus__removed=None),
        )
        for pk, corpus in tables.values_among(
            further, "document", [row[0] for row in page], "document", "corpus"
        ):
            also_in[pk].append(names[corpus])
        for pk, corpus, text, name, raw, tokens, split, complete, extra, sentences in page:
            index = {row[0]: at for at, row in enumerate(mentions[pk])}
            yield relsift.Document(
                names[corpus],
                text,
                name,
                raw,
                _from_json(tokens),
                [_mention(row, keys, amended) for row in mentions[pk]],
                [_label(row, index) for row in labels[pk] if not row[1] or row[0] in judged],
                split or None,
                complete,
                _from_json(extra),
                pk if pk in completed else None,
                spans_from(sentences),
                pk in deleted,
                also_in[pk],
            )


def _mention(row: list[Any], keys: dict[int, str], amended: set[int]) -> relsift.Mention:
    pk, removed, start, end, entity, name, kind, aligned, drawn, variant, gaps = row
    ref = pk if pk in amended else None
    return relsift.Mention(
        start, end, keys.get(entity), name, kind, aligned, removed, drawn, variant, ref, spans_from(gaps)
    )


def _label(row: list[Any], mention_index: dict[int, int]) -> relsift.Label:
    ref, removed, head, tail, relation, start, end, origin, split, given, row_id, extra, apart = row
    head, tail = mention_index[head], mention_index[tail]
    return relsift.Label(
        ref,
        head,
        tail,
        relation,
        (start, end),
        origin,
        split,
        given,
        row_id,
        _from_json(extra),
        removed,
        apart,
    )


def _from_json(stored: str) -> Any:
    return msgspec.json.decode(stored) if stored else None


def _history(snapshot: Snapshot) -> Iterator[relsift.Record]:
    entries = snapshot.project.changes.filter(
        position__lte=snapshot.position, kind__in=[Change.Kind.VERDICTS, Change.Kind.UNDO]
    )
    for page in tables.pages(entries, "token", "undoes__token", "author", "created_at", "audit"):
        ids = [row[0] for row in page]
        verdicts = _by_change(
            Verdict, ids, relsift.Verdict, "label", "kind", "target", "bulk", "suggested", "adjudicates"
        )
        amendments = _by_change(
            Amendment,
            ids,
            relsift.Amendment,
            "mention",
            "start",
            "end",
            "type",
            "entity__key",
            "deleted",
            "suggested",
        )
        completions = _by_change(Completion, ids, relsift.Completion, "document", "complete")
        for pk, token, undone, author, at, audit in page:
            yield (
                relsift.Undo(undone, author, at)
                if undone
                else relsift.Decision(token, author, at, verdicts[pk], audit, amendments[pk], completions[pk])
            )


def _by_change(model: Any, changes: list[int], record: type, *fields: str) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for change, _, *values in tables.sorted_among(model.objects.all(), "change", changes, *fields):
        found[change].append(record(*values))
    return found
