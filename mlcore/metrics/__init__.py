"""Held-out evaluation of bag models."""

from mlcore.metrics.ranking import HeldOut, Scored, facts_of, held_out

__all__ = ["HeldOut", "Scored", "facts_of", "held_out"]
