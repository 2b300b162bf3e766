"""Captions of digits and sums: free wording to one canonical form."""
