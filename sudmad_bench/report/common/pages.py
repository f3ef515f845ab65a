from sudmad_bench.report.files import check_output as check_output  # FORWARD
from sudmad_bench.report.files import write_page as write_page  # FORWARD
