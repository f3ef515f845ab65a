from sudmad_bench.analysis.board import boards as boards  # FORWARD
from sudmad_bench.analysis.board import board_of as board_of  # FORWARD
