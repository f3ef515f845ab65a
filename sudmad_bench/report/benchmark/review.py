from sudmad_bench.report.benchmark.summaries import print_citations as print_citations  # FORWARD
from sudmad_bench.report.benchmark.summaries import print_verification as print_verification  # FORWARD
