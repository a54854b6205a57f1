"""Encoders: from tokens to one vector a turn."""
