"""Attributing a user's own files: the inputs, the pipeline, its checks, and the result."""
