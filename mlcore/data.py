"""The values that every part of the library exchanges. Offsets are code points, end exclusive."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Literal

from msgspec import Struct

NA = "NA"

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")

SPLIT_NAMES: dict[str, str] = {split: split for split in SPLITS} | {"training": "train", "testing": "test"}
SPLIT_NAMES |= dict.fromkeys(("val", "valid", "validation", "devel", "development"), "dev")
Span = tuple[int, int]


class Mention(Struct, frozen=True, gc=False):
    """A span of a text. `entity` is a knowledge-base id, and `name` is what that entity is called.

    A discontinuous one leaves out its `gaps`, which count from its start.
    """

    start: int
    end: int
    entity: str = ""
    name: str = ""
    type: str = ""
    gaps: tuple[Span, ...] = ()

    @classmethod
    def of_parts(cls, parts: Iterable[Span], **fields: str) -> "Mention":
        (start, end), *later = sorted(parts)
        gaps = []
        for first, last in later:
            if first > end:
                gaps.append((end - start, first - start))
            end = max(end, last)
        return cls(start, end, gaps=tuple(gaps), **fields)

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def parts(self) -> list[Span]:
        edges = [self.start, *(self.start + edge for gap in self.gaps for edge in gap), self.end]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def words(self, text: str) -> str:
        return " ".join(text[a:b] for a, b in self.parts) if self.gaps else text[self.start : self.end]


class Label(Struct, frozen=True, gc=False):
    """The claim that a document expresses `relation` between two of its mentions, given by their places."""

    head: int
    tail: int
    relation: str
    extra: dict[str, Any] | None = None


class Parse(Struct, frozen=True, gc=False):
    """One dependency tree over a text's words. Each sentence's root hangs on the root before it, by NEXTS."""

    words: list[Span]
    heads: list[int]  # -1 for the first root
    labels: list[str]
    tags: list[str]


class Document(Struct, gc=False):
    """One text with what is annotated in it. In a `complete` one, what is not annotated is not there."""

    text: str
    id: str = ""
    mentions: tuple[Mention, ...] = ()
    labels: tuple[Label, ...] = ()
    complete: bool = False
    tokens: list[Span] | None = None
    extra: dict[str, Any] | None = None
    sentences: list[Span] | None = None
    parse: Parse | None = None


class Row(Struct, gc=False):
    """A label with its text: the claim that `text` expresses `relation` from `head` to `tail`.

    Rows with the same `pair` form a bag. `tokens` holds the file's own tokens, if it had any, and
    `extra` the fields that ride along from a file to the export. A person has `confirmed` the claim, and
    `rejected` names relations that the same candidate was found not to express.
    """

    text: str
    head: Mention
    tail: Mention
    relation: str = NA
    id: str = ""
    tokens: list[Span] | None = None
    extra: dict[str, Any] | None = None
    confirmed: bool = False
    rejected: tuple[str, ...] = ()

    @property
    def pair(self) -> tuple[str, str]:
        return self.head.entity, self.tail.entity


class MentionType(Struct, frozen=True):
    name: str


class Relation(Struct, frozen=True):
    """`wording` is its claim in plain words: "{head} was born in {tail}." No types means any."""

    name: str
    wording: str = ""
    head_types: tuple[str, ...] = ()
    tail_types: tuple[str, ...] = ()
    symmetric: bool = False
    guideline: str = ""

    def allows(self, head_type: str, tail_type: str) -> bool:
        """A mention of unknown type fits anywhere."""
        return any(
            all(
                not kind or not allowed or kind.casefold() in map(str.casefold, allowed)
                for kind, allowed in zip(types, (self.head_types, self.tail_types), strict=True)
            )
            for types in [(head_type, tail_type), (tail_type, head_type)][: 1 + self.symmetric]
        )


def pair_fraction(first: str, second: str, *, purpose: str) -> float:
    """Place an unordered entity pair in [0, 1), the same way for ever; each purpose draws anew."""
    key = "\0".join((purpose, *sorted((first, second))))
    return int.from_bytes(blake2b(key.encode(), digest_size=6).digest()) / 2**48


def split_of_pair(first: str, second: str) -> Split:
    """Eight tenths of the pairs train, and a tenth each go to dev and test."""
    fraction = pair_fraction(first, second, purpose="split")
    return "train" if fraction < 0.8 else "dev" if fraction < 0.9 else "test"


def split_of_text(text: str) -> Split:
    return split_of_pair(text, "")
