from sudmad_bench.experiment.groups import DEVELOPMENT as DEVELOPMENT  # FORWARD
