"""Ids and names for IRIs and literals, wherever a file has them."""

import re
from urllib.parse import quote, unquote

from mlcore.formats.json_records import parse_object

_WIKIDATA = re.compile(r"https?://www\.wikidata\.org/(?:entity|wiki|prop(?:/direct)?)/([QPL]\d+)")
_IRI = re.compile(r"(?:https?://|urn:)[^\s<>\"{}|\\^`]+")
_LITERAL = re.compile(r'(".*")(?:@([A-Za-z-]+)|\^\^<[^<>]*>)', re.DOTALL)
_OPAQUE = re.compile(r"[QPL]\d+|m\.[0-9a-z_]+")
_OURS = "urn:relsift:"
_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)T00:00:00Z$")


def is_iri(text: str) -> bool:
    return bool(_IRI.fullmatch(text))


def entity_id(iri: str) -> str:
    """Wikidata's are shortened to the form that corpora have."""
    if iri.startswith(_OURS):
        return unquote(iri.removeprefix(_OURS))
    return found[1] if (found := _WIKIDATA.fullmatch(iri)) else iri


def iri_of(key: str) -> str:
    """The reverse of `entity_id`."""
    if re.fullmatch(r"Q\d+", key):
        return f"http://www.wikidata.org/entity/{key}"
    return key if is_iri(key) and entity_id(key) == key else own_iri(key)


def own_iri(key: str) -> str:
    return _OURS + quote(key, safe="")


def local_name(iri: str) -> str:
    if iri.startswith(_OURS):
        return entity_id(iri)
    # DBpedia's names may have slashes of their own, as in AC/DC.
    return unquote(
        iri.partition("/resource/")[2] or re.split("[/#]" if "/" in iri else ":", iri.rstrip("/#"))[-1]
    )


def name_in(iri: str) -> str:
    """Empty if it is a mere number. A remark in brackets is not a part of how texts name it."""
    name = local_name(iri)
    return "" if _OPAQUE.fullmatch(name) else re.sub(r" \([^()]*\)$", "", name.replace("_", " ")).strip()


def plain(cell: str) -> tuple[str, str]:
    """The value and the language of a cell that may be written as an RDF term."""
    if cell[:1] == "<" and cell[-1] == ">" and is_iri(cell[1:-1]):
        return cell[1:-1], ""
    if cell[:1] == '"' and (found := _LITERAL.fullmatch(cell)):
        value = (parse_object(f'{{"v": {found[1]}}}') or {}).get("v", found[1][1:-1])
        return day_of(str(value).replace("\0", "")), found[2] or ""
    return day_of(cell) if cell[-1:] == "Z" else cell, ""


def day_of(value: str) -> str:
    return _MIDNIGHT.sub("", value)


def is_in(language: str, wanted: str) -> bool:
    """A text without a language, or in Wikidata's "mul", is in every one."""
    own, wanted = language.lower(), wanted.lower()
    return own in ("", "mul", wanted) or own.startswith(f"{wanted}-")
