"""A folder that brat opens: a .txt and an .ann for each document."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from mlcore.data import NA, Document
from mlcore.formats import losses
from mlcore.formats.brat import LAYOUT, LINE_ENDS, OUR_IDS
from mlcore.formats.folder import COMPANION
from mlcore.formats.writing import Contents

_LINE = re.compile(f"[^{LINE_ENDS}]+")


def _name(name: str) -> str:
    plain = re.sub(r"[^\w-]", "_", name or losses.UNTYPED)
    return f"{plain}_" if plain in LAYOUT else plain


def _respelled(document: Document) -> int:
    names = [*(one.type for one in document.mentions if one.type), *(one.relation for one in document.labels)]
    return sum(_name(name) != name for name in names)


LOSSES = losses.TYPES | losses.NA_LABELS | losses.INCOMPLETE | losses.FIELDS | losses.LABEL_FIELDS
LOSSES |= {"Types and relations with characters that brat does not take, which become “_”": _respelled}


def write(documents: Iterable[Document], folder: Path, contents: Contents) -> None:
    taken: dict[str, int] = {}
    for document in documents:
        stem = re.sub(r"[^\w-]+", "_", document.id.removesuffix(".txt"))[:60].strip("_") or "document"
        stem += "-text" * bool(COMPANION.fullmatch(stem))
        # Some file systems do not tell upper from lower case.
        count = taken[stem.casefold()] = taken.get(stem.casefold(), 0) + 1
        stem += f".{count}" * (count > 1)
        (folder / f"{stem}.txt").write_bytes(document.text.encode())
        (folder / f"{stem}.ann").write_bytes("".join(f"{line}\n" for line in _lines(document)).encode())
    (folder / "annotation.conf").write_bytes(_configuration(contents).encode())


def _lines(document: Document) -> Iterator[str]:
    for number, mention in enumerate(document.mentions, 1):
        # A part may not run over a line end.
        parts = [found for part in mention.parts for found in _LINE.finditer(document.text, *part)]
        places = ";".join(f"{found.start()} {found.end()}" for found in parts)
        words = " ".join(found[0] for found in parts)
        yield f"T{number}\t{_name(mention.type)} {places}\t{words}"
        if mention.entity:
            yield f"N{number}\tReference T{number} {OUR_IDS}{quote(mention.entity, safe='')}\t{words}"
    for number, label in enumerate(document.labels, 1):
        if label.relation != NA:
            yield f"R{number}\t{_name(label.relation)} Arg1:T{label.head + 1} Arg2:T{label.tail + 1}"


def _configuration(contents: Contents) -> str:
    def allowed(types: tuple[str, ...]) -> str:
        return "|".join(map(_name, types)) or "<ENTITY>"

    relations = [
        f"{_name(one.name)}\tArg1:{allowed(one.head_types)}, Arg2:{allowed(one.tail_types)}"
        + ", <REL-TYPE>:symmetric" * one.symmetric
        for one in contents.relations
    ]
    nesting = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    types = dict.fromkeys(map(_name, contents.types))
    return "\n".join(
        ["[entities]", *types, "", "[relations]", *relations, nesting, "", "[events]", "", "[attributes]", ""]
    )
