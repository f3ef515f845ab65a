"""Digests, settings files, progress and compiled kernels, which every layer uses."""
