from sudmad_bench.report.files import draft_of as draft_of  # FORWARD
