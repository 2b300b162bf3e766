"""Keeping an illegible sum from being shown."""
