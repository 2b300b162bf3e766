"""The layered generator, which draws each glyph once and moves it, and its objective."""
