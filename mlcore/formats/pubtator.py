"""PubTator: a title and an abstract, their mentions, and relations between the mentions' ids."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from mlcore import sentences
from mlcore.data import Document, Label
from mlcore.formats import clusters, offsets
from mlcore.formats.na import plain_relation
from mlcore.formats.report import BadRow, Count, RowError, quote
from mlcore.formats.source import Source
from mlcore.formats.standoff import Draft, Marked

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
_ID = re.compile(r"[^|\t]*")
_OFFSET = re.compile(r"[0-9]{1,9}")
_NO_ENTITY = ("-1", "-", "None")


def recognise(source: Source) -> bool:
    return any((found := _TEXT.match(line)) and found[2] == "t" for line in source.head[:3])


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    counting = offsets.Counting(source)
    lines = (entry for entry in source.lines() if "|" in entry[1] or "\t" in entry[1].strip())
    for name, own in groupby(lines, lambda entry: _ID.findall(entry[1])[0].strip()):
        draft, texts, related, first, number = Draft(Document("", name)), [], [], 0, 0
        try:
            for number, line in own:
                source.check(line)
                first, cells = first or number, [cell.strip() for cell in line.split("\t")]
                if found := _TEXT.match(line):
                    texts.append(found[3])
                elif len(cells) >= 5 and all(map(_OFFSET.fullmatch, cells[1:3])):
                    entity = "".join(cell for cell in cells[5:6] if cell not in _NO_ENTITY)
                    draft.marked[number] = Marked((int(cells[1]), int(cells[2])), cells[4], cells[3], entity)
                elif len(cells) >= 4 and cells[1] and not _OFFSET.fullmatch(cells[1]):
                    related.append(cells[1:])
                else:
                    raise RowError(
                        f"expected a title, an abstract, a mention or a relation, not {quote(line)}"
                    )
            number, draft.document.text = first, " ".join(texts)
            if not texts:
                raise RowError(f"the document {quote(name)} has annotations here, but no title")
            items = list(draft.finish(counting))
            yield from _relate(draft.document, related, len(texts[0]))
            yield from items
        except RowError as error:
            yield BadRow(source.name, number, str(error))
    yield from counting.counts()


def _relate(document: Document, related: list[list[str]], title_end: int) -> Iterator[Count]:
    """A mention such as “renal and hepatic failure” has several ids."""
    members = defaultdict(list)
    for at, mention in enumerate(document.mentions):
        for entity in {mention.entity, *re.split("[|,;]", mention.entity)}:
            members[entity].append(at)
    names = sorted(mention.span for mention in document.mentions)
    spans, labels = list(sentences.split(document.text, names, [title_end])), []
    for relation, head, tail, *more in related:
        if head in members and tail in members:
            pair = clusters.nearest_pair(document.mentions, members[head], members[tail], spans)
            labels.append(
                Label(*pair, plain_relation(relation), {"note": more[0]} if any(more[:1]) else None)
            )
    document.labels, document.sentences, document.complete = (
        tuple(labels),
        spans,
        0 < len(related) == len(labels),
    )
    yield Count(clusters.PLACED, len(labels))
    yield Count("Relations of an id that no mention has, which were left out", len(related) - len(labels))
