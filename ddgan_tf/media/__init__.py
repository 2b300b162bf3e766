"""Reading and writing clips as files."""
