"""Hashes, TOML files and bundled data, which every layer uses."""
