from sudmad_bench.report.wording import count as count  # FORWARD
from sudmad_bench.report.wording import number as number  # FORWARD
from sudmad_bench.report.wording import places_apart as places_apart  # FORWARD
from sudmad_bench.report.wording import task_in_words as task_in_words  # FORWARD
from sudmad_bench.report.wording import text as text  # FORWARD
