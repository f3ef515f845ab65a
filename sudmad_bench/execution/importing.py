from sudmad_bench.review.importing import Imported as Imported  # FORWARD
