from sudmad_bench.report.latex import paragraph as paragraph  # FORWARD
