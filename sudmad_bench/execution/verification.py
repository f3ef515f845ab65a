from sudmad_bench.review.verification import DIFFERENT as DIFFERENT  # FORWARD
from sudmad_bench.review.verification import NOT_CHECKED as NOT_CHECKED  # FORWARD
