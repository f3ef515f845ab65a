"""Real corpora for the tests of methods, each read once in a process."""

from functools import cache

import pytest

from sudmad_bench.corpora import load_corpus
from sudmad_bench.plugin.registry import Registry


@cache
def first_part(folder, name):
    """The corpus `name`, whose downloads are in `folder`, or the first of its problems."""
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("SUDMAD_BENCH_DATA", str(folder))
        return load_corpus(name, Registry.discover()).parts[0]
