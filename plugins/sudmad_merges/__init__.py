"""The built-in merge strategies."""

import sudmad_bench as sb
from sudmad_merges.runs import Alternating, Articles, Exponential, Insertion, Uniform
from sudmad_merges.whole import Documents, Natural
from sudmad_merges.with_samples import DocumentsWithSamples, NaturalWithSamples, UniformWithSamples


@sb.hookimpl
def sudmad_merge_strategies() -> list[type[sb.MergeStrategy]]:
    """Return the built-in merge strategies."""
    return [
        Uniform,
        Alternating,
        Exponential,
        Articles,
        Insertion,
        Documents,
        Natural,
        NaturalWithSamples,
        UniformWithSamples,
        DocumentsWithSamples,
    ]
