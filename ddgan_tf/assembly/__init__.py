"""Joins the generic parts with those for digits, as a model or a data set needs."""
