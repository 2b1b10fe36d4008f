"""The NA rows that complete documents imply by their silence. Trainers of sentence models need them."""

from collections.abc import Iterator

from django.db.models import Q
from msgspec.structs import replace

from annotator.models import Completion, Label, Snapshot
from annotator.models.labels import SUPPLIED
from annotator.services.store import document_views, mentions, tables
from annotator.services.store.schema import Schema
from annotator.services.store.stored_labels import Entry, Place
from mlcore import sentences
from mlcore.data import NA, Row, Span, split_of_pair
from mlcore.pairs import candidates
from mlcore.progress import Progress

ORIGIN = "implied"


def complete_ones(snapshot: Snapshot) -> Q:
    """It also holds those that were reopened."""
    return Q(came_complete=True) | Q(
        pk__in=Completion.objects.filter(project=snapshot.project).values("document")
    )


def entries(snapshot: Snapshot, view: str, progress: Progress) -> Iterator[Entry]:
    """The pairs that a pair model would be taught as NA, and that never had a label."""
    found = document_views.documents(snapshot, view, progress, among=complete_ones(snapshot))
    complete = [one for one in found if one.document.complete]
    documents = [one.document for one in complete]
    if all(label.relation == NA for one in documents for label in one.labels):
        return
    declared = Schema.of(snapshot.project, snapshot.position).named_as_in(snapshot)
    schema = candidates.Schema.of(documents, declared)
    reach = candidates.usual_range(documents) if snapshot.sentence_range is None else snapshot.sentence_range
    labelled = _labelled(snapshot, view, [one.pk for one in complete])
    for one in complete:
        document, spans = one.document, sentences.of(one.document)
        pairs, targets = candidates.taught(candidates.pairs_of([document], schema, reach), schema)
        written = {(label.head, label.tail) for label in document.labels}
        for _, *ends in pairs[targets[:, 0]]:
            if tuple(ends) in written or (one.pk, *(document.mentions[at].span for at in ends)) in labelled:
                continue
            start, end, distance = sentences.passage(spans, *(document.mentions[at].span for at in ends))
            head, tail = (
                replace(m, start=m.start - start, end=m.end - start, entity=m.entity or m.name)
                for m in (document.mentions[at] for at in ends)
            )
            tokens = [(a - start, b - start) for a, b in document.tokens or () if start <= a and b <= end]
            row = Row(
                document.text[start:end], head, tail, NA, f"na-{one.pk}-{ends[0]}-{ends[1]}", tokens or None
            )
            split = one.split if one.split_given else split_of_pair(*row.pair)
            yield Entry(
                row, 0, 0, 0, ORIGIN, split, "", Place(one.pk, start, 0, 0, one.split_given, distance)
            )


def _labelled(snapshot: Snapshot, view: str, documents: list[int]) -> set[tuple[int, Span, Span]]:
    """Rejected labels count too: their verdicts say what becomes of them."""
    project, original = snapshot.project, view == "original"
    states = mentions.of_documents(project, documents, snapshot.position, original=original)
    spans = {state.mention: state.span for own in states.values() for state in own}
    labels = Label.objects.visible(project, snapshot.position)
    labels = labels.exclude(origin=Label.Origin.MODEL)
    labels = labels.filter(SUPPLIED) if original else labels
    found = tables.values_among(labels, "document", documents, "document", "head", "tail")
    return {(pk, spans[head], spans[tail]) for pk, head, tail in found if head in spans and tail in spans}
