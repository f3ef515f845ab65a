from sudmad_bench.manuscript.pipeline import cluster as cluster  # FORWARD
from sudmad_bench.manuscript.pipeline import decompose as decompose  # FORWARD
