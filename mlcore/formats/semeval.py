"""SemEval-2010 Task 8: a numbered sentence with <e1> and <e2>, then its relation, then a comment.

e1 is the head. The direction stays in the relation's name, as in Cause-Effect(e2,e1): finding it is part
of the task.
"""

import re
from collections.abc import Iterator

from mlcore.data import Document, Mention, Row
from mlcore.formats.na import relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally
from mlcore.formats.source import Source

_NUMBERED = re.compile(r"(\d+)\s+(.*)")
_TAG = re.compile(r"<(/?e[12])>", re.IGNORECASE)


def recognise(source: Source) -> bool:
    first = [line.strip() for line in source.head[:5]]
    return any(_NUMBERED.match(line) and _TAG.search(line) and line.count("\t") < 2 for line in first)


def read(source: Source) -> Iterator[Row | Document | BadRow | Note]:
    tally = Tally(source.name)
    for number, lines in _records(source):
        try:
            for line in lines:
                source.check(line)
            if _starts_record(lines[0]):
                yield _item(lines, tally, number)
            else:
                tally.add("a title was skipped", number)
        except RowError as error:
            yield BadRow(source.name, number, str(error))
    yield from tally.notes()


def _records(source: Source) -> Iterator[tuple[int, list[str]]]:
    first = 0
    lines: list[str] = []
    for number, line in source.lines():
        if not (line := line.strip()):
            continue
        if lines and _starts_record(line):
            yield first, lines
            lines = []
        first = first if lines else number
        lines.append(line)
    if lines:
        yield first, lines


def _starts_record(line: str) -> bool:
    return bool(_NUMBERED.match(line)) or (not _is_comment(line) and bool(_TAG.search(line)))


def _is_comment(line: str) -> bool:
    return line.lower().startswith("comment")


def _item(lines: list[str], tally: Tally, number: int) -> Row | Document:
    """A sentence without a relation, as in the test file without its key, is a document."""
    found = _NUMBERED.fullmatch(lines[0])
    if not found:
        raise RowError("expected a number and then a sentence")
    quoted = found[2].startswith('"') and found[2].endswith('"')
    text, head, tail = untagged(found[2][1:-1] if quoted else found[2])
    relations = [line for line in lines[1:] if not _is_comment(line)]
    if len(relations) > 1:
        raise RowError("expected one line with the relation after the sentence, but found more")
    if not relations:
        tally.add("a sentence has no relation, so it was read as a document with two mentions", number)
        return Document(text, found[1], (head, tail))
    return Row(text, head, tail, relation_name(relations[0], tally, number), found[1])


def is_tagged(sentence: str) -> bool:
    return bool(_TAG.search(sentence))


def untagged(sentence: str) -> tuple[str, Mention, Mention]:
    parts, places, length = _TAG.split(sentence), {}, 0
    for before, tag in zip(parts[::2], parts[1::2], strict=False):
        places[tag.lower()] = length = length + len(before)
    if len(parts) != 9 or len(places) != 4:
        raise RowError("the sentence must have each of <e1>, </e1>, <e2> and </e2> once")
    text = "".join(parts[::2])
    return text, _mention(text, places["e1"], places["/e1"]), _mention(text, places["e2"], places["/e2"])


def _mention(text: str, start: int, end: int) -> Mention:
    name = text[start:end].strip()
    if not name:
        raise RowError("an entity's tags have no text between them")
    start = text.index(name, start)
    return Mention(start, start + len(name), name, name)
