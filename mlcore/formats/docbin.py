"""spaCy's DocBin, with the relations as its relation component reads them."""

import json
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, BinaryIO

from mlcore import sentences
from mlcore.data import NA, Document
from mlcore.formats import losses
from mlcore.formats.writing import Contents
from mlcore.tokens import word_spans

GROUP = "mentions"


def _flat(document: Document) -> list[int]:
    """The mentions that `doc.ents` can hold: of two that overlap, the longer."""
    taken, kept = bytearray(len(document.text)), []
    for at, one in sorted(enumerate(document.mentions), key=lambda entry: entry[1].start - entry[1].end):
        if not any(taken[one.start : one.end]):
            taken[one.start : one.end] = b"\1" * (one.end - one.start)
            kept.append(at)
    return kept


def _beyond_ents(document: Document) -> int:
    kept = set(_flat(document))
    return sum(not {one.head, one.tail} <= kept for one in document.labels if one.relation != NA)


LOSSES = losses.GAPS | losses.TYPES | losses.NA_LABELS | losses.INCOMPLETE | losses.LABEL_FIELDS
LOSSES |= {
    "Overlapping mentions, which are in doc.spans but not in doc.ents": lambda one: (
        len(one.mentions) - len(_flat(one))
    ),
    "Their relations, which are in doc.user_data but not in doc._.rel": _beyond_ents,
}


def write(documents: Iterable[Document], stream: BinaryIO, contents: Contents) -> None:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    docs, vocabulary = DocBin(store_user_data=True), Vocab()
    for document in documents:
        docs.add(_doc(document, vocabulary, [relation.name for relation in contents.relations]))
    stream.write(docs.to_bytes())


def _doc(document: Document, vocabulary: Any, relations: list[str]) -> Any:
    from spacy.tokens import Doc, Span

    text, ends = document.text, [mention.span for mention in document.mentions]
    cuts = {0, len(text), *word_spans(text, document.tokens, ends).ravel().tolist()}
    opening, closing = {start for start, _ in ends}, {end for _, end in ends}
    words: list[str] = []
    spaces: list[bool] = []
    first_at, last_at = {}, {}
    for start, end in pairwise(sorted(cuts | opening | closing)):
        if text[start:end] == " " and start in last_at and start not in opening and end not in closing:
            spaces[-1] = True
        else:
            first_at[start], last_at[end] = len(words), len(words) + 1
            words.append(text[start:end])
            spaces.append(False)
    starts = {0, *(first_at[start] for start, _ in sentences.of(document) if start in first_at)}
    doc = Doc(vocabulary, words, spaces, sent_starts=[at in starts for at in range(len(words))])
    spans = [
        Span(doc, first_at[one.start], last_at[one.end], one.type or losses.UNTYPED, kb_id=one.entity)
        for one in document.mentions
    ]
    flat = _flat(document)
    doc.spans[GROUP], doc.ents = spans, [spans[at] for at in flat]
    labels = [[one.head, one.tail, one.relation] for one in document.labels if one.relation != NA]
    kept, scores = set(flat), dict[tuple[int, int], dict[str, float]]()
    for head, tail, relation in ((one.head, one.tail, one.relation) for one in document.labels):
        if relation != NA and {head, tail} <= kept:
            pair = spans[head].start, spans[tail].start
            scores.setdefault(pair, dict.fromkeys(relations, 0.0))[relation] = 1.0
    doc.user_data |= {"id": document.id, "relations": labels, "fields": json.dumps(document.extra or {})}
    doc.user_data["._.", "rel", None, None] = scores  # type: ignore[index]
    return doc
