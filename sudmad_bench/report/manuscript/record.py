from sudmad_bench.report.manuscript.summary import summary_json as summary_json  # FORWARD
