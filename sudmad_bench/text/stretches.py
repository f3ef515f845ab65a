from sudmad_bench.text.tokens import random_stretch as random_stretch  # FORWARD
from sudmad_bench.text.tokens import word_counts as word_counts  # FORWARD
