from sudmad_bench.report.tables import format_cell as format_cell  # FORWARD
from sudmad_bench.report.tables import json_objects as json_objects  # FORWARD
from sudmad_bench.report.tables import print_table as print_table  # FORWARD
from sudmad_bench.report.tables import to_latex as to_latex  # FORWARD
from sudmad_bench.report.tables import to_markdown as to_markdown  # FORWARD
from sudmad_bench.report.tables import write_csv as write_csv  # FORWARD
