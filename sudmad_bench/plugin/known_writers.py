"""Holding any method's answer to the passages whose writers are known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sudmad_bench.labels import with_range_held
from sudmad_bench.model import UNASSIGNED, Decomposition, Labels

_NOTABLE_SHARE = 0.05


def impose_known(
    result: Decomposition, known: Sequence[str | None], n_authors: int | None
) -> Decomposition:
    """Return the answer with each known sentence under its writer's name, and no other change."""
    writers = list(dict.fromkeys(filter(None, known)))
    if not writers:
        return result
    number = {name: at for at, name in enumerate(writers)}
    fixed = np.flatnonzero([name is not None for name in known])
    writer_of = np.array([number[name] for name in known if name is not None])
    label_of = _labels_of(writers, writer_of, result, fixed, n_authors)
    labels = result.labels.copy()
    labels[fixed] = label_of[writer_of]
    width = max(labels.max() + 1, len(result.names))
    names = [None if name in number else name for name in map(result.name_of, range(width))]
    for writer, label in zip(writers, label_of, strict=True):
        names[label] = writer

    confidence, probabilities = result.confidence, result.probabilities
    if confidence is not None:
        confidence = confidence.copy()
        confidence[fixed] = 1
    if probabilities is not None:
        probabilities = np.pad(probabilities, ((0, 0), (0, max(0, width - probabilities.shape[1]))))
        probabilities[fixed] = 0
        probabilities[fixed, labels[fixed]] = 1
    moved = np.count_nonzero((labels != result.labels) & (result.labels != UNASSIGNED))
    warning = (
        f"The method’s own division contradicted {moved / len(fixed):.0%} of the known sentences."
        " They were corrected, but it may be as wrong elsewhere."
    )
    held = replace(
        result,
        labels=labels,
        confidence=confidence,
        probabilities=probabilities,
        names=tuple(names),
        warnings=result.warnings + ((warning,) if moved > _NOTABLE_SHARE * len(fixed) else ()),
    )
    held = with_range_held(held, least=len(writers))
    if len(writers) == 1 or n_authors or (result.verdict is None and result.p_several is None):
        return replace(held, rejected=held.rejected if held.n_authors == 1 else None)
    grounds = (f"The known passages are by {len(writers)} writers.",)
    return replace(held, verdict="several", p_several=1.0, grounds=grounds, rejected=None)


def _labels_of(
    writers: Sequence[str],
    writer_of: Labels,
    result: Decomposition,
    fixed: Labels,
    n_authors: int | None,
) -> Labels:
    """Return each writer's label: the one with their name, or most of their text, or a new one."""
    from scipy.optimize import linear_sum_assignment

    groups = np.setdiff1d(result.labels, [UNASSIGNED])
    spare = len(writers) if n_authors is None else n_authors - len(groups)
    first_new = max(result.labels.max() + 1, len(result.names))
    options = np.concatenate([groups, first_new + np.arange(min(spare, len(writers)))])
    # A group with none of a writer's text is theirs only if the count leaves no other.
    merit = np.tile(np.where(options < first_new, 0, 0.5), (len(writers), 1))
    seen = result.labels[fixed] != UNASSIGNED
    np.add.at(merit, (writer_of[seen], groups.searchsorted(result.labels[fixed][seen])), 1)
    for row, writer in enumerate(writers):
        if writer in result.names:
            merit[row, options == result.names.index(writer)] = 2 * len(fixed)
    return options[linear_sum_assignment(merit, maximize=True)[1]].astype(np.int64)
