from sudmad_bench.manuscript.result import Author as Author  # FORWARD
from sudmad_bench.manuscript.result import Division as Division  # FORWARD
from sudmad_bench.manuscript.result import Passage as Passage  # FORWARD
