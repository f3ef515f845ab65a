from sudmad_bench.manuscript.vocabulary import Numbers as Numbers  # FORWARD
from sudmad_bench.manuscript.vocabulary import DeltaProfiles as Profiles  # FORWARD
from sudmad_bench.manuscript.vocabulary import RESAMPLES as RESAMPLES  # FORWARD
from sudmad_bench.manuscript.vocabulary import BootstrapTree as Tree  # FORWARD
