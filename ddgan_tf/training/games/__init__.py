"""What the critics are shown, for each way of training a generator."""
