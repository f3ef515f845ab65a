from sudmad_bench.manuscript.inputs import AttributionRequest as Request  # FORWARD
