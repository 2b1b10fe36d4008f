"""Distant supervision: labelling the sentences of a corpus with the facts of a knowledge base."""

from mlcore.alignment.aligner import Aligner, Match
from mlcore.alignment.settings import AlignSettings

__all__ = ["AlignSettings", "Aligner", "Match"]
