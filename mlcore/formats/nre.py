"""The tab-separated rows of NYT10 and GIDS, which name the entities but give no offsets.

head id, tail id, head, tail, relation, sentence[, ###END###]
head, tail, relation, sentence
"""

from collections.abc import Iterator

from mlcore.data import NA, Mention, Row
from mlcore.errors import InputError
from mlcore.formats import locate, table, tokens
from mlcore.formats.na import relation_name
from mlcore.formats.report import BadRow, Note, RowError, Tally
from mlcore.formats.source import Source

_END = "###END###"
_SENTENCE_HEADINGS = ("sentence", "text")


def recognise(source: Source) -> bool:
    return _separator(source) is not None


def read(source: Source) -> Iterator[Row | BadRow | Note]:
    tally = Tally(source.name)
    separator = _separator(source) or "\t"
    started = False
    for entry in table.records(source, separator.strip(" ") or "\t"):
        if isinstance(entry, BadRow):
            yield entry
            continue
        line, cells = entry
        cells = _columns(cells, separator)
        if not started and cells and (len(cells) == 1 or cells[-1].lower() in _SENTENCE_HEADINGS):
            if len(cells) > 3 and cells[-4].lower().startswith(("tail", "obj")):
                raise InputError(f"{source.name}:{line}: the head's column must come before the tail's.")
            tally.add("a title or header was skipped", line)
            continue
        started = True
        try:
            yield _row(cells, tally, line)
        except RowError as error:
            yield BadRow(source.name, line, str(error))
    yield from tally.notes()


def _separator(source: Source) -> str | None:
    """The separator with which most rows have the right width, and both names in their sentence."""
    for separator in ("\t", ",", ";", "|", " "):
        rows = [_columns(cells, separator) for cells in table.preview(source, separator.strip(" ") or "\t")]
        wide = [cells for cells in rows if len(cells) > 1 and cells[-1].lower() not in _SENTENCE_HEADINGS]
        fitting = sum(
            len(cells) in (4, 6)
            and all(name and any(locate.places(name, cells[-1])) for name in cells[-4:-2])
            and (separator != " " or _is_no_prose(cells))
            for cells in wide
        )
        if 2 * fitting >= max(len(wide), 1) and 4 * fitting >= len(rows):
            return separator
    return None


def _is_no_prose(cells: list[str]) -> bool:
    """Words of a sentence may well come again in it, but seldom before one like a relation's name."""
    return cells[-2] == NA or bool(set("/_:") & set(cells[-2]) or tokens.CJK.match(cells[-2]))


def _columns(cells: list[str], separator: str) -> list[str]:
    """The cells without the end marker, which is a column of its own in some files."""
    if len(cells) == 1 and (separator == " " or cells[0].endswith(_END)):  # Some copies have spaces for tabs.
        four = cells[0].split(maxsplit=3)
        cells = four if all(name in four[-1] for name in four[:2]) else cells[0].split(maxsplit=5)
    if len(cells) in (5, 7) and cells[-1].strip("#") == "END":
        return cells[:-1]
    return [*cells[:-1], cells[-1].removesuffix(_END).rstrip()]


def _row(cells: list[str], tally: Tally, line: int) -> Row:
    if len(cells) not in (4, 6):
        raise RowError(
            "expected 6 columns (head id, tail id, head, tail, relation, sentence) or the last 4, "
            f"but found {len(cells)}"
        )
    head, tail, relation, text = cells[-4:]
    head_span, tail_span = locate.pair(head, tail, text, tally, line)
    unsegmented = not text.isascii() and len(tokens.CJK.findall(text)) > 5 * (text.count(" ") + 1)
    return Row(
        text,
        Mention(*head_span, cells[0] or head, head),
        Mention(*tail_span, cells[1] or tail, tail),
        relation_name(relation, tally, line),
        tokens=None if unsegmented or " " not in text else tokens.split(text),
    )
