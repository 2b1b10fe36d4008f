"""CoNLL-U: sentences with their dependency parses. A document starts at each `# newdoc`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from mlcore.data import Document, Span
from mlcore.formats import tokens
from mlcore.formats.report import BadRow, Count, RowError, quote
from mlcore.formats.source import Source
from mlcore.parses.tree import Word, joined, top_down

# A longer file without `# newdoc` is a list of sentences, not one text.
LONGEST_UNMARKED = 500
_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_COMMENT = re.compile(r"#\s*(newdoc|sent_id|text)\b(?:\s+id)?\s*(?:=\s*(.*))?")


@dataclass
class _Sentence:
    line: int
    comments: dict[str, str] = field(default_factory=dict)
    text: str = ""
    tokens: list[Span] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    parsed: bool = True


def recognise(source: Source) -> bool:
    rows = [line.split("\t") for line in source.head if not line.startswith("#")]
    fitting = [cells[0] for cells in rows if len(cells) == 10 and _ID.fullmatch(cells[0])]
    has_heads = all(re.fullmatch(r"\d+|_", cells[6]) for cells in rows[:3] if len(cells) == 10)
    return has_heads and "1" in fitting[:2] and 2 * len(fitting) > len(rows)


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    waiting: list[_Sentence] = []
    singly = False
    for found in _sentences(source):
        if isinstance(found, BadRow):
            yield found
            continue
        if waiting and "newdoc" in found.comments:
            yield from _document(waiting, source)
            waiting = []
        waiting.append(found)
        singly = "newdoc" not in waiting[0].comments and (singly or len(waiting) > LONGEST_UNMARKED)
        if singly:
            for sentence in waiting:
                yield from _document([sentence], source)
            yield Count("Sentences that became documents, since no “# newdoc” groups them", len(waiting))
            waiting = []
    if waiting:
        yield from _document(waiting, source)


def _sentences(source: Source) -> Iterator[_Sentence | BadRow]:
    comments: dict[str, str] = {}
    for filled, block in groupby(source.lines(), lambda entry: bool(entry[1].strip())):
        if not filled:
            continue
        rows, number = [], 0
        try:
            for number, line in block:
                source.check(line)
                if comment := _COMMENT.fullmatch(line.strip()):
                    comments[comment[1]] = comment[2] or ""
                elif not line.startswith("#"):
                    rows.append((number, _cells(line)))
            if rows:
                number = rows[0][0]
                yield _sentence(_Sentence(number, comments), [cells for _, cells in rows])
                comments = {}
        except RowError as error:
            yield BadRow(source.name, number, str(error))


def _cells(line: str) -> list[str]:
    cells = [cell.strip() for cell in line.strip().split("\t")]
    if len(cells) != 10 or not _ID.fullmatch(cells[0]) or not cells[1]:
        raise RowError(f"expected ten tab-separated columns that start with a number, not {quote(line)}")
    return cells


def _sentence(sentence: _Sentence, rows: list[list[str]]) -> _Sentence:
    """The words of a token such as “du” share its span, unless they spell it."""
    surface, covered = [], 0
    for cells in rows:
        first, _, last = cells[0].partition("-")
        if "." not in first and int(first) > covered:
            covered = int(last or first)
            surface.append((cells[1], "SpaceAfter=No" not in cells[9], covered - int(first) + 1))
    spelled = "".join(form + " " * space for form, space, _ in surface).rstrip()
    forms = [form for form, *_ in surface]
    located = tokens.within(sentence.comments.get("text"), forms) or tokens.within(spelled, forms)
    assert located
    sentence.text, sentence.tokens = located
    words = [cells for cells in rows if cells[0].isdecimal()]
    if [int(cells[0]) for cells in words] != list(range(1, covered + 1)) or not words:
        raise RowError("the words of this sentence are not numbered 1, 2, 3 and so on")
    spans: list[Span] = []
    for (start, end), (form, _, count) in zip(sentence.tokens, surface, strict=True):
        inner = tokens.within(form, [cells[1] for cells in words[len(spans) : len(spans) + count]])
        spans += [(start + a, start + b) for a, b in inner[1]] if inner else [(start, end)] * count
    if len(spans) != len(words):
        raise RowError("the ranges of this sentence do not fit its words")
    sentence.parsed = any(cells[6] != "_" for cells in words)
    if sentence.parsed:
        heads = _heads(words)
        for span, head, cells in zip(spans, heads, words, strict=True):
            sentence.words.append(Word(span, head, cells[7], cells[4] if cells[3] == "_" else cells[3]))
    return sentence


def _heads(words: list[list[str]]) -> list[int]:
    for cells in words:
        if not cells[6].isdecimal() or len(cells[6]) > 9 or int(cells[6]) > len(words):
            raise RowError(
                f"word {cells[0]} of this sentence has the head {quote(cells[6])}, of {len(words)}"
            )
    heads = [int(cells[6]) - 1 for cells in words]
    if len(top_down(heads)) < len(heads):
        raise RowError("the heads of this sentence run in a circle")
    return heads


def _document(own: list[_Sentence], source: Source) -> Iterator[Document | Count]:
    spans: list[Span] = []
    every: list[Span] = []
    parses, start = [], 0
    for one in own:
        spans.append((start, start + len(one.text)))
        every += [(start + a, start + b) for a, b in one.tokens]
        parses.append(
            [word._replace(span=(start + word.span[0], start + word.span[1])) for word in one.words]
        )
        start += len(one.text) + 1
    first, parsed = own[0].comments, all(one.parsed for one in own)
    name = first.get("newdoc") or (len(own) == 1 and first.get("sent_id")) or f"{source.name}:{own[0].line}"
    text = " ".join(one.text for one in own)
    yield Document(text, name, tokens=every, sentences=spans, parse=joined(parses) if parsed else None)
    yield Count("Documents whose heads are not filled in, so that they have no parse", not parsed)
