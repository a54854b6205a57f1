"""Trained models: saving, loading and labelling."""
