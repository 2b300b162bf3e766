"""The frozen reader, and the scores built on it."""
