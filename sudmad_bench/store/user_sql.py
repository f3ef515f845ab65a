from sudmad_bench.store.queries import query_frame as query_frame  # FORWARD
from sudmad_bench.store.queries import stream_query as stream_query  # FORWARD
