"""`python -m sudmad_bench`, which is the `sudmad-bench` command."""

from sudmad_bench.cli import main

main()
