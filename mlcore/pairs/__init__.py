"""Models that classify pairs of given mentions, within a sentence or across a few."""
