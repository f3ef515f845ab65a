from sudmad_bench.manuscript.explanation import Explanation as Why  # FORWARD
from sudmad_bench.manuscript.explanation import explain_passages as reasons_for  # FORWARD
