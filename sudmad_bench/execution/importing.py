from sudmad_bench.review.importing import ImportSummary as Imported  # FORWARD
