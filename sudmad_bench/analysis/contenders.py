"""Which methods a leaderboard ranks, and on which problems."""

from collections import defaultdict

import numpy as np
import pandas as pd

from sudmad_bench.analysis.evidence import FEWEST_UNITS

_FEWER = "To rank on fewer, name the methods with -d or split the problems with --by."


def contenders(trials: pd.DataFrame, named: bool) -> tuple[pd.Index, pd.Index, list[str]]:
    """Return the methods to rank, the problems that all attempted, and notes on the rest.

    A method that lacks or skips problems is set aside, so that it cannot choose the ground for the
    others. Methods that were `named` are ranked on whatever they share.
    """
    status = trials.pivot(index="problem_id", columns="method", values="status")
    met, skipped = status.notna(), status == "skipped"
    attempted = met & ~skipped
    # A suite may repeat its slow methods less often, so only the first few repetitions are due.
    repetitions = trials.groupby("problem_id")["repetition"].first()
    due = repetitions.rank(method="dense") <= FEWEST_UNITS
    methods = status.columns[attempted.any()]
    if not (named and met[methods].all(axis="columns").any()):
        methods = _complete(met.loc[due, methods])
    skips = skipped.loc[met[methods].all(axis="columns"), methods].any()
    methods = _complete(attempted[methods]) if skips.all() else methods[~skips]
    shared = status.index[attempted[methods].all(axis="columns") & (len(methods) > 0)]
    errors = trials[trials["status"] == "skipped"].groupby("method")["error"].first()
    apart = defaultdict(list)
    for method in status.columns.difference(methods):
        count = met.loc[shared, method].sum()
        why = f"run on {count:,} of the {len(shared):,} problems. {_FEWER}"
        if method in errors and count == len(shared):
            why = f"skipped {skipped[method].sum():,} problems. {errors[method]}"
        if attempted[method].any() or not trials["track"].iloc[0]:  # Entering a track is optional.
            apart[why].append(method)
    notes = [
        f"{', '.join(own)} {'are' if own[1:] else 'is'} not ranked, having {why}"
        for why, own in apart.items()
    ]
    if unshared := int(attempted[methods].any(axis="columns").sum()) - len(shared):
        notes.append(f"{unshared} problems are left out, because not every method has run on them.")
    return methods, shared, notes


def _complete(met: pd.DataFrame) -> pd.Index:
    """Return the methods that have met the whole of the ground, given a row a problem.

    The ground is the largest set of problems that has been completed by two methods or more, which
    have half of all the trials between them. Failing that, it is the set with the most trials.
    A method with only a problem or two has no say while another has more.
    """
    sizes = met.sum()
    voters = met.loc[:, sizes >= min(FEWEST_UNITS, sizes.max())]
    if voters.empty:
        return met.columns
    # Problems that the same methods have met are alike, and there are few kinds of them.
    kinds, counts = np.unique(voters.to_numpy(), axis=0, return_counts=True)
    grounds = np.unique(np.vstack([kinds.T, ~(kinds @ ~kinds.T)[kinds.any(axis=1)]]), axis=0)
    complete, problems = ~(grounds @ ~kinds), grounds @ counts
    methods, trials = complete.sum(axis=1), counts @ kinds
    agreed = (methods > 1) & (2 * (complete @ trials) >= trials.sum())
    chosen = voters.columns[complete[np.lexsort((methods * problems, agreed * problems))[-1]]]
    return met.columns[met[voters[chosen].all(axis="columns")].all()]
