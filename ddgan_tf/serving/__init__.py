"""Exports for TF-Serving, and its gRPC protocol."""
