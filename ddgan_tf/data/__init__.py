"""Data sets: making, importing, storing and feeding them."""
