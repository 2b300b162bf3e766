"""The made data sets: bouncing digits and sums."""
