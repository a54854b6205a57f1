"""Emotion recognition in conversations, in JAX and Flax."""
