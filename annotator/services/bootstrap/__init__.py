"""From a few known pairs to many."""
