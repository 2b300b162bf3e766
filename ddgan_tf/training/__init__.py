"""The objective, the training loop and the run folder."""
