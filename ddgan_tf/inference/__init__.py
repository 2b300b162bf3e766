"""Saved models, and drawing clips from them."""
