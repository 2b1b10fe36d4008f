"""Putting the documents of a file into a draft, with their mentions and labels."""

from annotator import models
from annotator.models import Label, Mention
from annotator.models.labels import candidate_key
from annotator.models.texts import variant_of
from annotator.services.imports.predicates import Predicates
from annotator.services.imports.screening import Screen
from annotator.services.store import splits, tables
from annotator.services.store.writer import NewDocument, NewLabel, Stored, Writer, to_json
from mlcore import sentences
from mlcore.data import Document, split_of_pair
from mlcore.errors import InputError

IMPORTED = Label.Origin.IMPORTED.value


def is_annotated(document: Document) -> bool:
    return document.complete or bool(document.labels) or bool(document.tokens and document.mentions)


def add(
    writer: Writer, predicates: Predicates, corpus: str, documents: list[Document], split: str, screen: Screen
) -> None:
    new = []
    for one in documents:
        own = splits.own_split(one)
        if is_annotated(one):
            one.sentences = sentences.of(one)
        new.append(
            NewDocument(
                one.text,
                one.id,
                to_json(one.tokens),
                not is_annotated(one),
                split or own,
                one.complete,
                to_json(one.extra),
                "" if is_annotated(one) and len(one.sentences or ()) < 2 else to_json(one.sentences),
            )
        )
    stored = writer.documents(corpus, new)
    changed = _annotated_otherwise(writer, predicates, documents, stored)
    if example := next((one for one, (pk, _) in zip(documents, stored, strict=True) if pk in changed), None):
        problem = f"The document “{example.id}” is here already, with other annotations."
        if not screen.skip_bad_rows:
            raise InputError(f"{problem} Change it in the editor, use a new project, or skip bad rows.")
        screen.note(f"{problem} It and any like it were left as they are.")
    for one, (pk, _) in zip(documents, stored, strict=True):
        if pk in changed:
            one.mentions, one.labels = (), ()
    placed = [
        (pk, one.text, mention)
        for one, (pk, _) in zip(documents, stored, strict=True)
        for mention in one.mentions
    ]
    ids = iter(writer.mentions(placed))
    ends = [one.mentions[at] for one in documents for label in one.labels for at in (label.head, label.tail)]
    entities = writer.entities({mention.entity or mention.name: mention.name for mention in ends})
    labels = []
    for one, (pk, digest), given in zip(documents, stored, (document.split for document in new), strict=True):
        own_ids = [next(ids).id for _ in one.mentions]
        for label in one.labels:
            first, second = (label.head, label.tail)[
                :: -1 if predicates.swaps(label.relation, screen.note) else 1
            ]
            head, tail = one.mentions[first], one.mentions[second]
            pair = head.entity or head.name, tail.entity or tail.name
            start, end, distance = sentences.passage(one.sentences or [], head.span, tail.span)
            labels.append(
                NewLabel(
                    pk,
                    start,
                    end,
                    own_ids[first],
                    own_ids[second],
                    entities[pair[0]],
                    entities[pair[1]],
                    candidate_key(
                        digest, head.span, tail.span, (variant_of(head.gaps), variant_of(tail.gaps))
                    ),
                    predicates[label.relation].relation_id,
                    IMPORTED,
                    given or split_of_pair(*pair),
                    bool(given),
                    extra=to_json(label.extra),
                    distance=distance,
                )
            )
    if writer.labels(labels):
        screen.note("Documents that were here already keep the split that they had.")


def _annotated_otherwise(
    writer: Writer, predicates: Predicates, documents: list[Document], stored: list[Stored]
) -> set[int]:
    """The ids of those that an earlier import annotated differently. Merging would make both wrong."""
    earlier = models.Document.objects.filter(raw=False).exclude(added=writer.draft.change)
    known = {
        pk: {complete}
        for pk, complete in tables.values_among(
            earlier, "pk", [pk for pk, _ in stored], "pk", "came_complete"
        )
    }
    supplied = Mention.objects.filter(drawn=False)
    for pk, *mention in tables.values_among(supplied, "document", known, "document", "start", "end", "type"):
        known[pk].add(tuple(mention))
    fields = ("document", "head__start", "head__end", "tail__start", "tail__end", "relation")
    for pk, *edges, relation in tables.values_among(
        Label.objects.filter(origin=IMPORTED, removed=None), "document", known, *fields
    ):
        known[pk].add((tuple(edges[:2]), tuple(edges[2:]), relation))

    def annotations(one: Document) -> set[object]:
        found: set[object] = {one.complete, *((*mention.span, mention.type) for mention in one.mentions)}
        for label in one.labels:
            ends = one.mentions[label.head].span, one.mentions[label.tail].span
            found.add(
                (
                    *ends[:: -1 if predicates.swaps(label.relation) else 1],
                    predicates[label.relation].relation_id,
                )
            )
        return found

    return {
        pk
        for one, (pk, _) in zip(documents, stored, strict=True)
        if pk in known and known[pk] != annotations(one)
    }
