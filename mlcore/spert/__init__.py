"""SpERT (Eberts and Ulges, 2020): mentions and their relations from one pass of a pretrained encoder."""
