from sudmad_bench.store.queries import column_types as column_types  # FORWARD
from sudmad_bench.store.queries import stream_view as stream_view  # FORWARD
