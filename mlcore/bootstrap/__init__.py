"""From a few pairs of a relation to more, by way of the patterns that join them in a corpus."""
