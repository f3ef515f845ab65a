from sudmad_bench.analysis.caveats import explain_caveats as explained  # FORWARD
from sudmad_bench.analysis.caveats import with_caveats as with_marks  # FORWARD
from sudmad_bench.analysis.caveats import caveats_in as marks_in  # FORWARD
