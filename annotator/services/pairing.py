"""A new label's row, between two mentions that a document already has."""

from annotator.models import Change, Document, Label, Mention
from annotator.models.labels import candidate_key
from annotator.services import mentions
from annotator.services.mentions import State
from annotator.services.writer import NewLabel
from mlcore import sentences
from mlcore.data import split_of_pair


def label_between(
    document: Document, head: State, tail: State, relation: int, origin: str, change: Change
) -> NewLabel:
    rows = Mention.objects.in_bulk([head.mention, tail.mention])
    first, second = rows[head.mention], rows[tail.mention]
    keys = [state.key or document.text[state.start : state.end] for state in (head, tail)]
    with_split = Label.objects.filter(document=document, split_given=True)
    given = document.split or with_split.values_list("split", flat=True).first()
    # Its passage also holds the mentions as they first were.
    edges = [*head.span, *tail.span, first.start, first.end, second.start, second.end]
    start, end = (
        sentences.around(document.text, min(edges), max(edges)) if document.raw else (0, document.length)
    )
    return NewLabel(
        document.pk,
        start,
        end,
        first.pk,
        second.pk,
        mentions.entity_called(keys[0], change).pk,
        mentions.entity_called(keys[1], change).pk,
        candidate_key(
            document.digest,
            (first.start, first.end),
            (second.start, second.end),
            (first.variant, second.variant),
        ),
        relation,
        origin,
        given or split_of_pair(*keys),
        bool(given),
    )
