from sudmad_bench.analysis.ranking import References as References  # FORWARD
