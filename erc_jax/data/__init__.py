"""Dialogues and their labels, from corpora and from files."""
