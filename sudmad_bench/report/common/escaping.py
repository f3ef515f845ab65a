from sudmad_bench.report.escaping import for_latex as for_latex  # FORWARD
from sudmad_bench.report.escaping import for_markdown as for_markdown  # FORWARD
from sudmad_bench.report.escaping import for_spreadsheet as for_spreadsheet  # FORWARD
from sudmad_bench.report.escaping import for_terminal as for_terminal  # FORWARD
from sudmad_bench.report.escaping import one_line as one_line  # FORWARD
