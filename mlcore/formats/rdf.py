"""N-Triples and Turtle. A file is read twice: for the names, and then for the facts."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO, cast

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from mlcore.errors import InputError
from mlcore.formats import rdf_terms
from mlcore.formats.knowledge import Entity, Triple
from mlcore.formats.options import Unclear
from mlcore.formats.report import BadRow, Count
from mlcore.formats.source import Source
from mlcore.formats.writing import Contents

LONGEST_LITERAL = 100
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_LABEL, _ALIAS = "http://www.w3.org/2000/01/rdf-schema#label", "http://www.w3.org/2004/02/skos/core#altLabel"
_NAMES = ("label", "preflabel", "name", "type.object.name")
_ALIASES = (
    "altlabel",
    "hiddenlabel",
    "alternatename",
    "alias",
    "nick",
    "synonym",
    "hasexactsynonym",
    "common.topic.alias",
)
_BASE = "http://example.org/"
_MOST_ERRORS = 1000


class _Utf8(io.RawIOBase):
    """The parser takes no other encoding."""

    def __init__(self, source: Source) -> None:
        self._chunks, self._left = source.chunks(2**16), io.BytesIO()

    def read(self, size: int = -1, /) -> bytes:
        if not (content := self._left.read(size)):
            self._left = io.BytesIO(next(self._chunks, "").encode(errors="surrogateescape"))
            return self._left.read(size)
        return content


def _statements(source: Source) -> Iterator[Any]:
    by_line = re.search(r"\.n[tq](\.gz)?$", source.name, re.IGNORECASE)
    syntax = RdfFormat.N_QUADS if by_line else RdfFormat.TRIG
    parser = parse(cast(BinaryIO, _Utf8(source)), syntax, base_iri=_BASE, lenient=True)
    for _ in range(_MOST_ERRORS):
        try:
            yield from parser
            return
        except SyntaxError as error:
            yield BadRow(source.name, error.lineno or 1, re.sub(r"^Parser error.*?: ", "", error.msg)[:200])
        except (OSError, MemoryError) as error:
            raise InputError(f"{source.name}: {error}") from None
    raise InputError(f"{source.name}: over {_MOST_ERRORS:,} statements are not valid N-Triples or Turtle.")


@lru_cache(maxsize=2**12)
def _role(predicate: str) -> str:
    name = rdf_terms.local_name(predicate).lower()
    return "name" if name in _NAMES else "alias" if name in _ALIASES else ""


class _Names:
    def __init__(self, source: Source) -> None:
        wanted, self.types = source.options.language or "en", dict[str, str]()
        self.names: dict[str, dict[str, int]] = defaultdict(dict)
        languages = Counter[str]()
        for one in _statements(source):
            if isinstance(one, BadRow) or not isinstance(one.subject, NamedNode):
                continue
            key, predicate, value = rdf_terms.entity_id(one.subject.value), one.predicate.value, one.object
            if predicate == _TYPE and isinstance(value, NamedNode):
                self.types.setdefault(key, _storable(rdf_terms.local_name(value.value)))
            elif isinstance(value, Literal) and (role := _role(predicate)):
                languages[language := value.language or ""] += 1
                if rdf_terms.is_in(language, wanted) and (name := _storable(value.value)):
                    rank = 2 * (role == "alias") + (language.lower() != wanted.lower())
                    self.names[key][name] = min(rank, self.names[key].get(name, rank))
        if languages and not any(rdf_terms.is_in(language, wanted) for language in languages):
            listed = ", ".join(language for language, _ in languages.most_common(10))
            raise Unclear(
                f"{source.name}: no name is in “{wanted}”. Choose from {listed} with --language.", "language"
            )

    def entity(self, iri: str) -> Entity:
        key = rdf_terms.entity_id(iri)
        ranks = self.names.get(key, {})
        names = sorted(ranks, key=ranks.__getitem__)
        if not names or ranks[names[0]] > 1:
            names.insert(0, _storable(rdf_terms.name_in(iri)))
        return Entity(_storable(key) or "_", names[0], tuple(names[1:]), self.types.get(key, ""))

    def relation(self, iri: str) -> str:
        labelled = rdf_terms.entity_id(iri) in self.names and self.entity(iri).name
        return labelled or _storable(rdf_terms.local_name(iri)) or "_"


def _storable(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def read(source: Source) -> Iterator[Triple | Entity | BadRow | Count]:
    names, counts = _Names(source), Counter[str]()
    entity, relation, used = lru_cache(2**16)(names.entity), lru_cache(2**12)(names.relation), set()
    for one in _statements(source):
        if isinstance(one, BadRow):
            yield one
            continue
        predicate, value = one.predicate.value, one.object
        if not isinstance(one.subject, NamedNode) or not isinstance(value, NamedNode | Literal):
            counts["Statements about blank nodes, which were left out"] += 1
        elif predicate == _TYPE:
            counts["Statements of a type, the first of which is an entity's type"] += 1
        elif isinstance(value, Literal) and not rdf_terms.is_in(
            value.language or "", source.options.language or "en"
        ):
            counts["Texts in other languages, which were left out"] += 1
        elif isinstance(value, Literal) and _role(predicate):
            counts["Names and aliases"] += 1
        elif isinstance(value, Literal) and not 0 < len(_storable(value.value)) <= LONGEST_LITERAL:
            counts[
                f"Values that are empty or have over {LONGEST_LITERAL} characters, which were left out"
            ] += 1
        else:
            text = rdf_terms.day_of(_storable(value.value))
            head, tail = (
                entity(one.subject.value),
                Entity(text, text) if isinstance(value, Literal) else entity(value.value),
            )
            used |= {head.id, tail.id, rdf_terms.entity_id(predicate)}
            yield Triple(head, relation(predicate), tail)
    # Names may come in a file of their own.
    yield from (names.entity(rdf_terms.iri_of(key)) for key in names.names if key not in used)
    yield from (Count(what, times) for what, times in counts.items())


def write(triples: Iterable[Triple], stream: BinaryIO, contents: Contents) -> None:
    named = set()
    for triple in triples:
        head, tail = _node(triple.head.id), _node(triple.tail.id)
        lines = [(head, _node(triple.predicate), tail)]
        for node, one in ((head, triple.head), (tail, triple.tail)):
            if one.id not in named:
                named.add(one.id)
                lines += [(node, NamedNode(_TYPE), _node(one.type))] if one.type else []
                names = zip([_LABEL, *[_ALIAS] * len(one.aliases)], [one.name, *one.aliases], strict=True)
                lines += [(node, NamedNode(role), Literal(name)) for role, name in names if name]  # type: ignore[misc]
        stream.write("".join(f"{first} {second} {third} .\n" for first, second, third in lines).encode())


def _node(key: str) -> NamedNode:
    try:
        return NamedNode(rdf_terms.iri_of(key))
    except ValueError:  # It only looks like an IRI.
        return NamedNode(rdf_terms.own_iri(key))
