"""A new label's row, between two mentions that a document already has."""

from annotator.models import Change, Document, Label, Mention
from annotator.models.labels import candidate_key
from annotator.services.store import mentions, sentence_range
from annotator.services.store.mentions import State
from annotator.services.store.writer import NewLabel
from mlcore import sentences
from mlcore.data import Span, split_of_pair


def label_between(
    document: Document,
    head: State,
    tail: State,
    relation: int,
    origin: str,
    change: Change,
    names: list[Span],
) -> NewLabel:
    """No sentence ends inside one of `names`."""
    rows = Mention.objects.in_bulk([head.mention, tail.mention])
    first, second = rows[head.mention], rows[tail.mention]
    keys = [state.key or state.value(document.text).name for state in (head, tail)]
    with_split = Label.objects.filter(document=document, split_given=True)
    given = document.split or with_split.values_list("split", flat=True).first()
    # Its passage also holds the mentions as they first were.
    edges = [*head.span, *tail.span, first.start, first.end, second.start, second.end]
    spans = sentence_range.sentences_near(document, min(edges), max(edges), names)
    start, end, _ = sentences.passage(spans, (min(edges), max(edges)), head.span)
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
        distance=sentences.passage(spans, head.span, tail.span)[2],
    )
