from sudmad_bench.store.reading import Origin as Origin  # FORWARD
from sudmad_bench.store.reading import origins as origins  # FORWARD
from sudmad_bench.store.reading import sole_experiment as sole_experiment  # FORWARD
from sudmad_bench.store.reading import surviving_plugins as surviving_plugins  # FORWARD
