"""Models that score the relations of an entity pair from its sentences."""
