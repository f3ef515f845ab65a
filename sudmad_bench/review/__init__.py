"""What lets others check a benchmark: verifying trials, importing answers and citing sources."""
