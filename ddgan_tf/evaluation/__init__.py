"""Metrics and reports that apply to any clips."""
