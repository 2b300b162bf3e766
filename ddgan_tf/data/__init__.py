"""Data sets: importing, storing and feeding them."""
