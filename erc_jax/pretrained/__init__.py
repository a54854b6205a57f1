"""Weights that were trained elsewhere: transformers and word vectors."""
