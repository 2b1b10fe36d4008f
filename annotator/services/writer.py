"""Putting documents, mentions and labels into a draft, a batch at a time and never twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from annotator.models import Corpus, Document, Entity, Label, Mention
from annotator.models.texts import digest_of
from annotator.services import tables
from annotator.services.drafts import Draft
from mlcore import data


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode() if value else ""


class NewDocument(NamedTuple):
    text: str
    name: str
    tokens: str
    raw: bool


class NewLabel(NamedTuple):
    """The columns of a label's row."""

    document_id: int
    start: int
    end: int
    head_id: int
    tail_id: int
    head_entity_id: int
    tail_entity_id: int
    candidate: int
    relation_id: int
    origin: str
    split: str
    split_given: bool
    row_id: str = ""
    extra: str = ""


class Stored(NamedTuple):
    """A document's or a mention's id, with what a label needs to know of it: its digest or its entity."""

    id: int
    detail: Any


class Writer:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.added: Counter[str] = Counter()
        self._corpora: dict[str, int] = {}

    def documents(self, corpus: str, documents: Sequence[NewDocument]) -> list[Stored]:
        keys = [(digest_of(document.text), *document[1:]) for document in documents]
        stored = Document.objects.filter(project=self.draft.project)
        found = tables.values_among(
            stored, "digest", {key[0] for key in keys}, "pk", "digest", "name", "tokens", "raw"
        )
        ids = {row[1:]: row[0] for row in found}
        if new := {
            key: document.text for key, document in zip(keys, documents, strict=True) if key not in ids
        }:
            corpus_id = self._corpus(corpus)
            columns = ("digest", "name", "tokens", "raw", "text", "length", "corpus_id")
            rows = [(*key, text, len(text), corpus_id) for key, text in new.items()]
            ids.update(zip(new, self.draft.insert(Document, columns, rows), strict=True))
            self.added["documents"] += len(new)
        return [Stored(ids[key], key[0]) for key in keys]

    def entities(self, names: dict[str, str]) -> dict[str, int]:
        """From key and name to id. An entity that is there keeps its name."""
        ids = dict(
            tables.values_among(Entity.objects.filter(project=self.draft.project), "key", names, "key", "pk")
        )
        new = [(key, name) for key, name in names.items() if key not in ids]
        ids.update(zip((key for key, _ in new), self.draft.insert(Entity, ("key", "name"), new), strict=True))
        self.added["entities"] += len(new)
        return ids

    def mentions(
        self, mentions: Sequence[tuple[int, str, data.Mention]], *, aligned: bool = False
    ) -> list[Stored]:
        """Each comes with the id and the text of its document."""
        entities = self.entities(
            {m.entity: m.name or text[m.start : m.end] for _, text, m in reversed(mentions) if m.entity}
        )
        keys = [(document, m.start, m.end, entities.get(m.entity)) for document, _, m in mentions]
        columns = ("document_id", "start", "end", "entity_id")
        found = tables.values_among(
            Mention.objects.filter(removed=None), "document", {key[0] for key in keys}, "pk", *columns
        )
        ids = {row[1:]: row[0] for row in found}
        new = {
            key: (*key, "" if aligned or m.name == text[m.start : m.end] else m.name, m.type, aligned)
            for key, (_, text, m) in zip(keys, mentions, strict=True)
            if key not in ids
        }
        inserted = self.draft.insert(Mention, (*columns, "name", "type", "aligned"), new.values())
        ids.update(zip(new, inserted, strict=True))
        self.added["mentions"] += len(new)
        return [Stored(ids[key], key[3]) for key in keys]

    def labels(self, labels: Sequence[NewLabel]) -> int:
        """A label is new if its id is, or if the user puts it in a second split of their own.

        Return how many were there already, in a split that they had by hash.
        """
        supplied = Label.objects.filter(removed=None).exclude(origin=Label.Origin.HUMAN)
        fields = ("head", "tail", "relation", "row_id", "split", "split_given")
        splits: dict[tuple[int, int, int, str], list[str]] = defaultdict(list)
        for row in tables.values_among(
            supplied, "document", {label.document_id for label in labels}, *fields
        ):
            splits[row[:4]].append(row[4] if row[5] else "")
        new, unmoved = [], 0
        for label in labels:
            given = splits[label.head_id, label.tail_id, label.relation_id, label.row_id]
            if not given or (label.split_given and label.split not in given and "" not in given):
                given.append(label.split if label.split_given else "")
                new.append(label)
            unmoved += label.split_given and "" in given
        self.insert_labels(new)
        return unmoved

    def insert_labels(self, labels: Iterable[NewLabel]) -> list[int]:
        ids = self.draft.insert(Label, NewLabel._fields, labels)
        self.added["labels"] += len(ids)
        return ids

    def _corpus(self, name: str) -> int:
        if name not in self._corpora:
            corpus = Corpus.objects.filter(project=self.draft.project, name=name).first()
            self._corpora[name] = (corpus or self.draft.create(Corpus, name=name)).pk
        return self._corpora[name]
