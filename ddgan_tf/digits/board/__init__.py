"""The classroom model: a generator of handwriting, and the board on which it writes questions."""
