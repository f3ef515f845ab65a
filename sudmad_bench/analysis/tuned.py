from sudmad_bench.analysis.caveats import TUNED_SIGN as SEEN  # FORWARD
from sudmad_bench.analysis.caveats import TUNED_NOTE as SEEN_MEANS  # FORWARD
