from sudmad_bench.manuscript.result import Attribution as Findings  # FORWARD
