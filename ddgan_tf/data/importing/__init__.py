"""Turning a user's clips and captions into a data set."""
