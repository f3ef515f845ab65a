from sudmad_bench.experiment.problems import Sampler as Sampler  # FORWARD
