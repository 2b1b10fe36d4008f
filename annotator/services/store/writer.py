"""Putting documents, mentions and labels into a draft, a batch at a time and never twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from annotator.models import Corpus, Document, Entity, Label, Mention, Recurrence
from annotator.models.knowledge import checked_key
from annotator.models.labels import SUPPLIED
from annotator.models.texts import digest_of, variant_of
from annotator.services.store import tables
from annotator.services.store.drafts import Draft
from mlcore import data


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode() if value else ""


class NewDocument(NamedTuple):
    text: str
    name: str
    tokens: str
    raw: bool
    split: str = ""
    complete: bool = False
    extra: str = ""
    sentences: str = ""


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
    distance: int = 0


class Stored(NamedTuple):
    """A document's or a mention's id, with what a label needs to know of it: its digest or its entity."""

    id: int
    detail: Any


class Writer:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.added: Counter[str] = Counter()
        self.types: dict[str, None] = {}
        self._corpora: dict[str, int] = {}

    def documents(self, corpus: str, documents: Sequence[NewDocument]) -> list[Stored]:
        """A document is new if its text or id is, or if the user puts it in a second split of their own."""
        keys = [(digest_of(document.text), *document[1:4]) for document in documents]
        stored = Document.objects.filter(project=self.draft.project, removed=None)
        fields = ("pk", "split", "digest", "name", "tokens", "raw")
        ids: dict[tuple[Any, ...], dict[str, int]] = defaultdict(dict)
        owners = {}
        for owner, pk, split, *key in tables.values_among(
            stored, "digest", {key[0] for key in keys}, "corpus", *fields
        ):
            ids[tuple(key)][split], owners[pk] = pk, owner
        new = []
        for key, document in zip(keys, documents, strict=True):
            splits = ids[key]
            if not splits or (document.split and "" not in splits and document.split not in splits):
                splits[document.split] = 0
                new.append((key, document))
        if new:
            columns = (
                *fields[2:],
                "split",
                "came_complete",
                "complete",
                "extra",
                "sentences",
                "text",
                "length",
                "corpus_id",
            )
            corpus_id = self._corpus(corpus)
            rows = [
                (*key, d.split, d.complete, d.complete, d.extra, d.sentences, d.text, len(d.text), corpus_id)
                for key, d in new
            ]
            for (key, document), pk in zip(new, self.draft.insert(Document, columns, rows), strict=True):
                ids[key][document.split] = pk
            self.added["documents"] += len(new)
        found = [
            Stored(ids[key].get(document.split) or min(ids[key].values()), key[0])
            for key, document in zip(keys, documents, strict=True)
        ]
        if met := [pk for pk, _ in found if pk in owners]:
            self.recur(corpus, {pk for pk in met if owners[pk] != self._corpus(corpus)})
        return found

    def recur(self, corpus: str, documents: set[int]) -> None:
        known = Recurrence.objects.filter(corpus=self._corpus(corpus))
        documents -= {pk for (pk,) in tables.values_among(known, "document", documents, "document")}
        self.draft.insert(
            Recurrence, ("corpus_id", "document_id"), [(self._corpus(corpus), pk) for pk in documents]
        )

    def entities(self, names: dict[str, str]) -> dict[str, int]:
        """From key and name to id. An entity that is there keeps its name."""
        ids = dict(
            tables.values_among(Entity.objects.filter(project=self.draft.project), "key", names, "key", "pk")
        )
        new = [(checked_key(key), name) for key, name in names.items() if key not in ids]
        ids.update(zip((key for key, _ in new), self.draft.insert(Entity, ("key", "name"), new), strict=True))
        self.added["entities"] += len(new)
        return ids

    def mentions(
        self, mentions: Sequence[tuple[int, str, data.Mention]], *, aligned: bool = False
    ) -> list[Stored]:
        """Each comes with the id and the text of its document."""
        entities = self.entities(
            {m.entity: m.name or m.words(text) for _, text, m in reversed(mentions) if m.entity}
        )
        self.types |= dict.fromkeys(m.type for _, _, m in mentions)
        # Mentions of one span differ by their entities, or else by their types.
        keys = [
            (pk, m.start, m.end, entities.get(m.entity) or m.type, to_json(m.gaps)) for pk, _, m in mentions
        ]
        columns = ("document_id", "start", "end", "entity_id", "type", "gaps")
        supplied = Mention.objects.filter(removed=None, drawn=False)
        found = tables.values_among(supplied, "document", {key[0] for key in keys}, "pk", *columns)
        ids = {(*row[1:4], row[4] or row[5], row[6]): row[0] for row in found}
        new = {
            key: (
                *key[:3],
                entities.get(m.entity),
                m.type,
                key[4],
                variant_of(m.gaps),
                "" if aligned or m.name == m.words(text) else m.name,
                aligned,
            )
            for key, (_, text, m) in zip(keys, mentions, strict=True)
            if key not in ids
        }
        inserted = self.draft.insert(Mention, (*columns, "variant", "name", "aligned"), new.values())
        ids.update(zip(new, inserted, strict=True))
        self.added["mentions"] += len(new)
        return [Stored(ids[key], key[3]) for key in keys]

    def labels(self, labels: Sequence[NewLabel]) -> int:
        """A label is new if its id is, or if the user puts it in a second split of their own.

        Return how many were there already, in a split that they had by hash.
        """
        supplied = Label.objects.filter(removed=None).filter(SUPPLIED)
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
            corpus = Corpus.objects.filter(project=self.draft.project, name=name, removed=None).first()
            self._corpora[name] = (corpus or self.draft.create(Corpus, name=name)).pk
        return self._corpora[name]
