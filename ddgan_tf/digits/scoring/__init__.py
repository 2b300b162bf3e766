"""Reading clips of digits and sums with frozen networks, and their scores."""
