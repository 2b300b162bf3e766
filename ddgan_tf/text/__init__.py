"""Captions to tokens, and text files."""
