"""WebAnno TSV 3, as INCEpTION exports it: a token a row, and a column for each feature of each layer."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlcore.data import Document, Label, Mention, Span
from mlcore.formats import clusters, offsets, rdf_terms, tokens
from mlcore.formats.na import plain_relation
from mlcore.formats.report import BadRow, Count, RowError, WrongKind, quote
from mlcore.formats.source import Source
from mlcore.formats.standoff import UNNAMED

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"(\d+-\d+(\.\d+)?)\t(\d{1,9})-(\d{1,9})\t")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"(.*?)(?:(?<!\\)\[([\d_]+)\])?", re.DOTALL)
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnrf])")
_CONTROL = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_LINGUISTIC = re.compile(r"\.api\.(lexmorph|segmentation|syntax|transform)\.")
_NAMING = re.compile(r"(?i)(value|label|labels|type|entity|relation|tag)$")
_WIDEST_GAP = 100


@dataclass
class _Layer:
    kind: str
    name: str
    features: list[str]
    first: int  # its first column

    @property
    def base(self) -> str:
        return self.features[-1].removeprefix("BT_") if self.kind == "RL" else ""

    @property
    def naming(self) -> int | None:
        """The feature that is the type, or the relation."""
        own = self.features[:-1] if self.kind == "RL" else self.features
        plain = [
            at for at, name in enumerate(own) if name != "identifier" and not re.search(r"^ROLE_|\.", name)
        ]
        ranked = sorted(plain, key=lambda at: (not _NAMING.fullmatch(own[at]), not _NAMING.search(own[at])))
        return ranked[0] if ranked else None


@dataclass
class _Reading:
    layers: list[_Layer] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    length: int = 0
    tokens: list[Span] = field(default_factory=list)
    sentences: list[Span] = field(default_factory=list)
    # By layer, and by the annotation's number or else its token's.
    spans: dict[tuple[str, str], Mention] = field(default_factory=dict)
    links: list[tuple[tuple[str, str], tuple[str, str], str]] = field(default_factory=list)
    file_end: int = 0


def recognise(source: Source) -> bool:
    return any(line.startswith("#FORMAT=WebAnno") for line in source.head[:3])


def read(source: Source) -> Iterator[Document | BadRow | Count]:
    lines = list(enumerate(re.split(r"\r\n?|\n", source.text()), 1))
    every = _layers([line for _, line in lines])
    if not any(re.match("#FORMAT=WebAnno TSV 3", line) for line in source.head[:3]):
        raise WrongKind(f"{source.name}: this is not WebAnno TSV 3. Export it in that version.")
    reading = _Reading(_wanted(every))
    yield from (
        Count(f"Files whose layer {one.name.rpartition('.')[2]} was left out")
        for one in every
        if one not in reading.layers
    )
    sound = True
    for own in _sentences(lines):
        try:
            source.check("".join(line for _, line in own))
            _add_sentence(reading, [line for _, line in own])
        except RowError as error:
            sound = False
            yield BadRow(source.name, own[0][0], f"in the sentence that starts here, {error}")
    if reading.tokens:
        yield from _document(reading, source.name, sound)


def _sentences(lines: list[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    """An empty line ends a block, unless the next row goes on with the same sentence."""
    block, parted = list[tuple[int, str]](), False
    for entry in lines:
        if not entry[1].strip():
            parted = True
            continue
        if (
            parted
            and block
            and not (_ROW.match(entry[1]) and block[-1][1].startswith(entry[1].partition("-")[0] + "-"))
        ):
            yield block
            block = []
        block.append(entry)
        parted = False
    yield block


def _layers(lines: list[str]) -> list[_Layer]:
    layers, first = [], 3
    for found in filter(None, (_LAYER.fullmatch(line.strip()) for line in lines)):
        name, *features = found[2].split("|")
        layers.append(_Layer(found[1], name, list(filter(None, features)) or [""], first))
        first += len(layers[-1].features)
    return layers


def _wanted(layers: list[_Layer]) -> list[_Layer]:
    """Parts of speech and dependencies are taken only where they are the file's sole relations."""
    relations = [one for one in layers if one.kind == "RL"]
    relations = [one for one in relations if not _LINGUISTIC.search(one.name)] or relations
    bases = {one.base for one in relations}
    spans = [
        one for one in layers if one.kind != "RL" and (one.name in bases or not _LINGUISTIC.search(one.name))
    ]
    return spans + relations


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROL.get(found[1], found[1]), value)


def _values(cell: str) -> list[tuple[str, str]]:
    """Each stacked annotation's value, and the number in its brackets."""
    found = (_VALUE.fullmatch(part) for part in _STACKED.findall(cell) if part != "_")
    return [("" if one[1] == "*" else _unescaped(one[1]), one[2] or "") for one in found if one]


def _add_sentence(reading: _Reading, lines: list[str]) -> None:
    rows = [(_ROW.match(line), line.split("\t")) for line in lines if not line.startswith("#")]
    if broken := [cells for found, cells in rows if not found]:
        raise RowError(
            f"the row {quote(' '.join(broken[0]))} does not start with a token's number and offsets"
        )
    words = [(found, cells) for found, cells in rows if found and not found[2]]
    if not words:
        return
    written = "\n".join(_unescaped(line[6:]) for line in lines if line.startswith("#Text="))
    forms = [_unescaped(cells[2]) for _, cells in words]
    text, spans = tokens.within(written, forms) or tokens.join(forms)
    gap = " " * min(
        max(int(words[0][0][3]) - reading.file_end, 0 if tokens.CJK.match(text) else 1), _WIDEST_GAP
    )
    gap *= bool(reading.text)
    shift, place = reading.length + len(gap), iter(spans)
    reading.text += gap, text
    reading.length, reading.file_end = shift + len(text), int(words[-1][0][4])
    reading.sentences.append((shift, reading.length))
    parent = 0
    for found, cells in rows:
        assert found
        if not found[2]:
            start, end = span = next(place)
            parent = int(found[3])
            reading.tokens.append((shift + start, shift + end))
        elif reading.tokens and reading.tokens[-1][0] >= shift:  # A part of the token before.
            convert = offsets.from_utf_16(text[start:end])
            first, last = convert((int(found[3]) - parent, int(found[4]) - parent))
            span = start + max(first, 0), min(start + last, end)
        else:
            raise RowError(f"the part {found[1]} comes before its token")
        for layer in reading.layers:
            own = cells[layer.first : layer.first + len(layer.features)]
            if len(own) < len(layer.features):
                raise RowError(f"token {found[1]} has {len(cells)} columns, which is too few for the layers")
            _annotate(reading, layer, found[1], (shift + span[0], shift + span[1]), list(map(_values, own)))


def _annotate(
    reading: _Reading, layer: _Layer, token: str, span: Span, columns: list[list[tuple[str, str]]]
) -> None:
    def value(feature: int | None, at: int) -> str:
        return columns[feature][at][0] if feature is not None and at < len(columns[feature]) else ""

    if layer.kind == "RL":  # It stands on its target, and names its source.
        for at, (origin, numbers) in enumerate(columns[-1]):
            head, _, tail = numbers.partition("_")
            ends = (head if head.strip("0") else origin), (tail if tail.strip("0") else token)
            reading.links.append(((layer.base, ends[0]), (layer.base, ends[1]), value(layer.naming, at)))
        return
    identifier = layer.features.index("identifier") if "identifier" in layer.features else None
    for at, (_, number) in enumerate(columns[layer.naming or 0]):
        kind, entity = value(layer.naming, at), rdf_terms.entity_id(value(identifier, at))
        if layer.kind == "CH":
            entity, number = f"\0{layer.name} {number}", value(len(columns) - 1, at).rpartition("->")[2]
        earlier = reading.spans.get((layer.name, number or token))
        start = earlier.start if earlier else span[0]
        reading.spans[layer.name, number or token] = Mention(start, span[1], entity, type=kind)


def _document(reading: _Reading, name: str, sound: bool) -> Iterator[Document | Count]:
    text, chains = "".join(reading.text), defaultdict(list)
    kept = {key: one for key, one in reading.spans.items() if text[one.start : one.end].strip()}
    mentions = []
    for at, one in enumerate(kept.values()):
        if in_chain := one.entity.startswith("\0"):
            chains[one.entity].append(at)
        mentions.append(tokens.mention(text, [one.span], one.type, "" if in_chain else one.entity))
    place = {key: at for at, key in enumerate(kept)}
    labels = tuple(
        Label(place[head], place[tail], plain_relation(relation) or UNNAMED)
        for head, tail, relation in reading.links
        if head in place and tail in place
    )
    slots = sum(name.startswith("ROLE_") for layer in reading.layers for name in layer.features)
    complete = (
        sound and len(labels) == len(reading.links) and any(layer.kind == "RL" for layer in reading.layers)
    )
    linked = tuple(clusters.linked(mentions, chains.values()))
    yield Document(text, name, linked, labels, complete, reading.tokens, sentences=reading.sentences)
    yield Count("Mentions without text, which were left out", len(reading.spans) - len(kept))
    yield Count(
        "Relations whose mention is not in the file, which were left out", len(reading.links) - len(labels)
    )
    yield Count("Link features, whose links were not read as relations", slots)
    yield Count("Chains, whose mentions were linked to one entity", len(chains))
    further = (
        len(one.features) - 1 - (one.kind != "SP") - ("identifier" in one.features) for one in reading.layers
    )
    yield Count("Further features of layers, which were left out", sum(max(0, count) for count in further))
