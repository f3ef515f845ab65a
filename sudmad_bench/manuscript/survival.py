"""In sentences, how a result stood up to resampling and to the loss of dialogue or names."""

from collections.abc import Iterator, Sequence

import numpy as np

from sudmad_bench.manuscript.stability import aligned
from sudmad_bench.manuscript.wording import counted, listed
from sudmad_bench.model import UNASSIGNED, Decomposition


def after_resampling(result: Decomposition, unit: str) -> Iterator[str]:
    if result.stability is None:
        yield "Stability was not measured, as there is no division to test."
        return
    stability = result.stability
    firm = np.count_nonzero(stability.support >= stability.level)
    yield (
        f"In {stability.runs} reruns, each on half the vocabulary, {firm:,} of the"
        f" {counted(len(result.labels), unit)} kept their author at least {stability.level:.0%} of"
        " the time. The reruns were told the number of authors, and do not test it."
    )


def after_ignoring(
    result: Decomposition, unabridged: Decomposition, kinds: Sequence[str], unit: str
) -> Iterator[str]:
    ignored, share = listed(kinds), float(result.diagnostics["share_ignored"] or 0)
    if not share:
        yield f"No {listed(kinds, 'or')} could be found to ignore."
        return
    yield f"This result ignores {ignored}: {share:.1%} of the words."
    found = f"With nothing ignored, the method finds {counted(unabridged.n_authors, 'author')}"
    if min(result.n_authors, unabridged.n_authors) < 2:
        yield f"{found}."
        return
    labels = unabridged.labels
    same = aligned(result.labels, labels) == labels
    least = min(same[labels == label].mean() for label in np.setdiff1d(labels, [UNASSIGNED]))
    kept = "all" if least == 1 else f"at least {int(100 * least)}%"
    yield f"{found}, each of whom keeps {kept} of their {unit}s here."
