"""What a file's offsets count, going by the words that it says stand there, or else by word edges."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from mlcore.data import Span
from mlcore.formats import locate
from mlcore.formats.options import Unclear
from mlcore.formats.report import Count
from mlcore.formats.source import Source

Convert = Callable[[Span], Span]
# The parts of a mention, and its words if the file gives them.
Claim = tuple[Sequence[Span], str | None]

CODE_POINTS, UTF_16 = "code points", "UTF-16 units"
_CHOSEN = {"code-points": CODE_POINTS, "utf-16": UTF_16}


def squeezed(text: str) -> str:
    return "".join(text.split())


def has_wide_characters(text: str) -> bool:
    return not text.isascii() and max(text) > "\uffff"


def in_utf_16(text: str) -> Callable[[int], int]:
    """From code points."""
    return [0, *accumulate(map(_units, text))].__getitem__ if has_wide_characters(text) else int


def from_utf_16(text: str) -> Convert:
    return _by_width(text, _units) if has_wide_characters(text) else lambda span: span


class Counting:
    """Words settle it for their own document. Word edges are weaker, so all the file's count together."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._lead, self._used = Counter[str](), Counter[str]()

    def weigh(self, text: str, claims: Sequence[Claim]) -> dict[str, tuple[int, Convert]]:
        """How well each way of counting fits."""
        found: dict[str, tuple[int, Convert]] = {}
        for name, convert in countings(text):
            fit = sum(_fit(text, list(map(convert, parts)), words) for parts, words in claims)
            found[name] = fit, convert
            self._lead[name] += fit - found[CODE_POINTS][0]
            leader = self._lead.most_common(1)[0]
            has_rival = (UTF_16 not in found and has_wide_characters(text)) or (
                leader[1] and leader[0] not in found
            )
            if fit == 2 * len(claims) and not has_rival:
                break
        return found

    def of(self, text: str, claims: Sequence[Claim]) -> Convert:
        found, worded = self.weigh(text, claims), any(words for _, words in claims)
        name = max(found, key=lambda name: (found[name][0] * worded, self._lead[name]))
        is_open = not worded and name == CODE_POINTS and UTF_16 in found and not self._lead[UTF_16]
        if self.source.options.offsets:
            name = _CHOSEN[self.source.options.offsets]
        elif is_open and any(found[UTF_16][1](part) != part for parts, _ in claims for part in parts):
            raise Unclear(
                f"{self.source.name}: nothing shows whether the offsets count an emoji as one character "
                "or as two. Say which with --offsets code-points or --offsets utf-16; browsers count two.",
                "offsets",
            )
        name = name if name in found else CODE_POINTS
        self._used[name] += name != CODE_POINTS
        return found[name][1]

    def counts(self) -> Iterator[Count]:
        reason = "as you said" if self.source.options.offsets else "as their words show"
        return (Count(f"Documents whose offsets count {name}, {reason}", n) for name, n in self._used.items())


def _fit(text: str, parts: list[Span], words: str | None) -> int:
    if not all(0 <= start < end <= len(text) for start, end in parts):
        return -2
    found = " ".join(text[start:end] for start, end in parts)
    if words:
        return 2 if found == words else squeezed(found) == squeezed(words)
    return 0 if any(locate.cuts_a_word(part, text) for part in parts) else 1 + (found == found.strip())


def countings(text: str) -> Iterator[tuple[str, Convert]]:
    yield CODE_POINTS, lambda span: span
    if has_wide_characters(text):
        yield UTF_16, _by_width(text, _units)
    if "\r\n" in text:
        yield "CRLF as one character", _by_width(text.replace("\r\n", "\n\0"), lambda one: one != "\0")
    elif "\n" in text:
        yield "each line end as two characters", _by_width(text, lambda one: 1 + (one == "\n"))
    if not text.isascii():
        yield "bytes of UTF-8", _by_width(text, lambda character: len(character.encode()))
    yield "their last character too", lambda span: (span[0], span[1] + 1)
    yield "from 1, or a space or byte-order mark before the text too", lambda span: (span[0] - 1, span[1] - 1)


def _units(character: str) -> int:
    return 1 + (character > "\uffff")


def _by_width(text: str, width: Callable[[str], int]) -> Convert:
    starts = [0, *accumulate(map(width, text))]

    def convert(offset: int) -> int:
        at = bisect_left(starts, offset) if offset >= 0 else offset
        return at + (0 <= at < len(text) and starts[at + 1] == offset)  # past a character that is not counted

    return lambda span: (convert(span[0]), convert(span[1]))
