from sudmad_bench.manuscript.vocabulary import DistinctiveWord as DistinctiveWord  # FORWARD
from sudmad_bench.manuscript.vocabulary import even_edges as even_edges  # FORWARD
