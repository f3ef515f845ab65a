from sudmad_bench.analysis.mistakes import ErrorProfile as ErrorProfile  # FORWARD
from sudmad_bench.analysis.mistakes import error_profile as error_profile  # FORWARD
