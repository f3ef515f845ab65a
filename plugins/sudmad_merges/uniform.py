from sudmad_merges.runs import Alternating as Alternating  # FORWARD
from sudmad_merges.runs import Uniform as Uniform  # FORWARD
