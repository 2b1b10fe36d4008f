"""Bringing names and texts to one spelling, without losing the offsets of the text.

Folding evens out Unicode forms, apostrophes, underscores, spacing and, if asked, case.
"""

import re
import unicodedata
from bisect import bisect_right

from mlcore.data import Span

# Most characters fold to one character, which keeps every offset. The rest are first marked with these.
_JOINS_THE_LAST, _CHANGES_LENGTH = "\0", "\1"
_IRREGULAR = re.compile(f" {{2,}}|[^ ]{_JOINS_THE_LAST}+|[{_JOINS_THE_LAST}{_CHANGES_LENGTH}]")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|\u2029")
_LOOKALIKES = str.maketrans("_’‘ʼ‐‑", " '''--")


class Folded:
    """A folded text, with the way back to the offsets of the original."""

    __slots__ = ("_pieces", "_starts", "text")

    def __init__(self, text: str, pieces: list[tuple[int, int, int, int]]) -> None:
        self.text = text
        self._pieces = pieces  # Start and end here, then in the original, of each irregular piece.
        self._starts = [piece[0] for piece in pieces]

    def original(self, start: int, end: int) -> Span | None:
        """None if the span takes only a part of a character, such as a letter without its accent."""
        if not self._pieces:
            return start, end
        first, last = self._offset(start), self._offset(end)
        return None if first is None or last is None else (first, last)

    def _offset(self, offset: int) -> int | None:
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset
        start, end, original_start, original_end = self._pieces[index]
        if offset >= end:
            return original_end + offset - end
        return original_start if offset == start else None


class Folder(dict[int, str]):
    """A table for `str.translate` that fills itself as it meets characters."""

    def __init__(self, *, case_sensitive: bool) -> None:
        self._case_sensitive = case_sensitive

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace():
            folded = " "
        elif unicodedata.category(character).startswith("M") or "\u1160" <= character <= "\u11ff":
            folded = _JOINS_THE_LAST  # The second range holds the parts of decomposed Korean syllables.
        elif len(folded := self._fold_piece(character)) != 1:
            folded = _CHANGES_LENGTH
        self[code] = folded
        return folded

    def name(self, name: str) -> str:
        return self.text(name).text.strip()

    def text(self, text: str) -> Folded:
        marked = text.translate(self)
        if not ("  " in marked or _JOINS_THE_LAST in marked or _CHANGES_LENGTH in marked):
            return Folded(marked, [])
        parts, pieces, done, shift = [], [], 0, 0
        for match in _IRREGULAR.finditer(marked):
            start, end = match.span()
            if marked[start] == " ":
                # A name may run over the end of a line, but not into the next paragraph.
                piece = "\n" if _BLANK_LINE.search(text, start, end) else " "
            else:
                piece = self._fold_piece(text[start:end])
            parts += [marked[done:start], piece]
            pieces.append((start + shift, start + shift + len(piece), start, end))
            done, shift = end, shift + len(piece) - (end - start)
        return Folded("".join(parts) + marked[done:], pieces)

    def _fold_piece(self, piece: str) -> str:
        # Normalising takes quadratic time in a run of marks, and no real letter has this many.
        piece = unicodedata.normalize("NFKD", piece[:32])
        if not self._case_sensitive:
            piece = piece.casefold().replace("i\u0307", "i")  # Turkish İ
        return unicodedata.normalize("NFC", piece).translate(_LOOKALIKES)
