"""Readers for corpora, labelled rows, knowledge bases, relation tables and verdicts."""

from mlcore.formats.kb import read_kb
from mlcore.formats.knowledge import Entity, Triple
from mlcore.formats.options import ReadOptions, Unclear
from mlcore.formats.registry import FORMATS, Format, detect, is_lossless, read, read_documents, read_rows
from mlcore.formats.relations import RelationRow, read_relations
from mlcore.formats.report import BadRow, Note
from mlcore.formats.source import open_lines
from mlcore.formats.verdicts import VerdictRow, read_verdicts

__all__ = [
    "FORMATS",
    "BadRow",
    "Entity",
    "Format",
    "Note",
    "ReadOptions",
    "RelationRow",
    "Triple",
    "Unclear",
    "VerdictRow",
    "detect",
    "is_lossless",
    "open_lines",
    "read",
    "read_documents",
    "read_kb",
    "read_relations",
    "read_rows",
    "read_verdicts",
]
