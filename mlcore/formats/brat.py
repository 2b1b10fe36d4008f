"""brat and BioNLP standoff: a .txt file, with its annotations in .ann, or in .a1 and .a2."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from mlcore import sentences
from mlcore.data import Document, Label, Mention, Span
from mlcore.formats import clusters, offsets, text
from mlcore.formats.folder import STANDOFF
from mlcore.formats.na import plain_relation
from mlcore.formats.report import BadRow, Count, RowError, WrongKind, quote
from mlcore.formats.source import Source

_TEXT_BOUND = re.compile(r"T\S*\s+(\S+)\s+(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)(?:\s+(.*))?")
_START = re.compile(r"([TREAMN#]\S*|\*)\s+\S")
OUR_IDS = "relsift:"
LAYOUT = ("Title", "Paragraph", "Sentence")
LINE_ENDS = r"\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029"
_JOINT = re.compile(f"[{LINE_ENDS}]+")
_SAME_ENTITY = ("equiv", "coreference", "coref", "alias")
_NOT_MODELLED = {"E": "Events", "A": "Attributes", "M": "Attributes", "#": "Notes"}


class _Line(NamedTuple):
    file: str
    number: int
    text: str


def recognise(source: Source) -> bool:
    suffix = source.path.suffix.lower()
    return bool(_START.match(source.head[0])) if suffix in STANDOFF else bool(_standoff(source))


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    if source.path.suffix.lower() in STANDOFF:
        own = source.beside(f"{source.path.stem}.txt") or source.beside(f"{source.path.stem}.TXT")
        if own is None:
            yield BadRow(source.name, 1, f"its text, {source.path.stem}.txt, is not beside it")
        if own is None or source.in_folder:  # There it is read when its text has its turn.
            return
        source = own
    if not (files := _standoff(source)):
        raise WrongKind(f"{source.name}: there is no .ann, .a1 or .a2 file of the same name beside it.")
    plain = text.whole(source)
    if isinstance(plain, BadRow):
        yield plain
        return
    lines = [
        _Line(file.name, number, line.strip())
        for file in files
        for number, line in enumerate(re.split(r"\r\n?|\n", file.text()), 1)
        if line.strip()
    ]
    counting = offsets.Counting(source)
    reader = _Annotations(plain.text, lines, counting)
    # Relations may come before the mentions that they join.
    for line in sorted(lines, key=lambda line: line.text[0] != "T"):
        try:
            source.check(line.text)
            if left_out := reader.add(line.text):
                yield Count(left_out)
        except RowError as error:
            reader.sound = False
            yield BadRow(line.file, line.number, str(error))
    yield from counting.counts()
    # BioNLP gives the mentions in .a1, and only .a2 says which are related.
    suffixes = {file.path.suffix.lower() for file in files}
    complete = reader.sound and (".a2" in suffixes or (bool(lines) and suffixes != {".a1"}))
    yield Count(
        "Relations that are given twice, which were taken once", len(reader.labels) - len({*reader.labels})
    )
    yield reader.document(source.path.stem, complete)


def _standoff(source: Source) -> list[Source]:
    if source.path.suffix.lower() != ".txt":
        return []
    stem = source.path.stem
    found = (source.beside(stem + suffix) or source.beside(stem + suffix.upper()) for suffix in STANDOFF)
    return list(filter(None, found))


def _parts(written: str) -> list[Span]:
    edges = list(map(int, re.findall(r"\d+", written)))
    return list(zip(edges[::2], edges[1::2], strict=True))


class _Annotations:
    def __init__(self, text: str, lines: list[_Line], counting: offsets.Counting) -> None:
        self.text, self.sound = text, True
        bound = filter(None, (_TEXT_BOUND.fullmatch(line.text) for line in lines))
        claims = [(_parts(found[2]), found[3]) for found in bound if found[3]]
        self.convert = counting.of(text, claims)
        self.ids = {line.text.split()[0] for line in lines}
        self.places: dict[str, int] = {}
        self.mentions: list[Mention] = []
        self.labels: list[Label] = []
        self.breaks = {0, len(text)}
        self.same_as: dict[int, int] = {}

    def add(self, line: str) -> str:
        """Return what to count, if the line is left out."""
        if not _START.match(line):
            raise RowError(f"expected an annotation such as T1 or R1, but found {quote(line)}")
        name, kind, *arguments = line.split()
        if name[0] == "T":
            return self._text_bound(name, line)
        if name[0] in "R*" or (name[0] == "E" and ":" not in kind and len(arguments) == 2):
            return self._relation(name, kind, arguments)
        if name[0] == "N" and len(arguments) > 1 and (at := self._place(arguments[0])) is not None:
            entity = arguments[1].removeprefix("Referent:")
            entity = (
                unquote(entity.removeprefix(OUR_IDS)).replace("\0", "")
                if entity.startswith(OUR_IDS)
                else entity
            )
            self.mentions[at] = replace(self.mentions[at], entity=self.mentions[at].entity or entity)
            return ""
        return f"{_NOT_MODELLED.get(name[0], 'Links of events')}, which were left out"

    def _text_bound(self, name: str, line: str) -> str:
        if not (found := _TEXT_BOUND.fullmatch(line)):
            raise RowError("expected an id, a type, a start, an end and the words, as in T1 Person 0 3 Ada")
        if name in self.places:
            raise RowError(f"there is an earlier {name}")
        parts = list(map(self.convert, _parts(found[2])))
        if not all(0 <= start < end <= len(self.text) for start, end in parts):
            raise RowError(f"{name} runs over {found[2]}, but the text has {len(self.text)} characters")
        # brat divides a mention at each line end.
        joints = [(a, b) for (_, a), (b, _) in pairwise(sorted(parts)) if _JOINT.fullmatch(self.text, a, b)]
        mention = Mention.of_parts(parts + joints, type=found[1])
        if found[1] in LAYOUT:
            self.breaks.update(mention.span)
            return "Titles and paragraphs, which end sentences and are no mentions"
        words = "".join(self.text[start:end] for start, end in parts)
        if not words.strip() or offsets.squeezed(found[3] or words) != offsets.squeezed(words):
            raise RowError(f"{name} is {quote(found[3] or '')}, but its offsets point at {quote(words)}")
        self.places[name] = len(self.mentions)
        self.mentions.append(replace(mention, name=mention.words(self.text)))
        return ""

    def _relation(self, name: str, kind: str, arguments: list[str]) -> str:
        if name != "*" and len(arguments) < 2:
            raise RowError("a relation needs two arguments, as in R1 Lives_In Arg1:T1 Arg2:T2")
        if name != "*":
            arguments = arguments[1::-1] if arguments[0].startswith("Arg2:") else arguments[:2]
        ends = [at for at in map(self._place, arguments) if at is not None]
        if len(ends) < len(arguments):
            return "Relations of events or of mentions that were not read, which were left out"
        if name != "*":
            self.labels.append(Label(ends[0], ends[1], plain_relation(kind)))
        elif kind.lower() in _SAME_ENTITY:
            for first, second in pairwise(ends):
                self.same_as[self._leader(second)] = self._leader(first)
            return "Equivalences, whose mentions were linked to one entity"
        else:
            self.labels += [Label(first, second, kind) for first, second in pairwise(ends)]
        return ""

    def _place(self, argument: str) -> int | None:
        if (name := argument.rpartition(":")[2]) not in self.ids:
            raise RowError(f"there is no annotation {quote(name)}")
        return self.places.get(name)

    def _leader(self, at: int) -> int:
        while self.same_as.setdefault(at, at) != at:
            self.same_as[at] = at = self.same_as[self.same_as[at]]
        return at

    def document(self, name: str, complete: bool) -> Document:
        groups = defaultdict(list)
        for at in sorted(self.same_as):
            groups[self._leader(at)].append(at)
        mentions = tuple(clusters.linked(self.mentions, groups.values()))
        spans = sentences.split(self.text, sorted(mention.span for mention in mentions), self.breaks)
        return Document(
            self.text, name, mentions, tuple(dict.fromkeys(self.labels)), complete, sentences=list(spans)
        )
