"""Linear models on lexical features, from before neural networks."""
