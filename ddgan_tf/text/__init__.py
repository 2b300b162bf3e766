"""Captions: their canonical form, free wording and tokens."""
