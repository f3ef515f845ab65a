"""The built-in merge strategies."""

import sudmad_bench as sb
from sudmad_merges.exponential import Exponential
from sudmad_merges.insertion import Insertion
from sudmad_merges.uniform import Alternating, Articles, Uniform
from sudmad_merges.whole import Documents, Natural
from sudmad_merges.with_samples import DocumentsWithSamples, NaturalWithSamples, UniformWithSamples


@sb.hookimpl
def sudmad_merge_strategies() -> list[type[sb.MergeStrategy]]:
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
