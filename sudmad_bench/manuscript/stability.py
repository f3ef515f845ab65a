from sudmad_bench.manuscript.robustness import aligned as aligned  # FORWARD
