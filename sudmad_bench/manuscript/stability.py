"""Measuring how firm a division is, by running the method again with half the vocabulary hidden.

That shakes an estimate as much as a bootstrap does. It is done to the text, and serves any method.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import numpy as np

from sudmad_bench.labels import to_runs
from sudmad_bench.manuscript.ignoring import with_works_edited
from sudmad_bench.model import (
    UNASSIGNED,
    Boundary,
    Decomposition,
    Labels,
    Problem,
    Stability,
)
from sudmad_bench.support.digests import seed_from
from sudmad_bench.text.tokens import rewriter

RERUNS = 19
"""One more draw falls within the range of 19 in 90% of cases."""

_BLANK = "0"


def strongest_division(result: Decomposition) -> Decomposition | None:
    """The answer if it has several authors, or else its alternative, or None if it has neither."""
    if result.n_authors < 2 and result.rejected is not None:
        result = Decomposition(result.rejected, stability=result.stability)
    return result if result.n_authors > 1 else None


def resampled_problems(
    problem: Problem, n_authors: int, seed: int
) -> Iterator[tuple[Problem, int]]:
    """Each rerun's problem and seed. The count is held, since half the words would lower it."""
    for run in range(RERUNS):
        own_seed = seed_from(seed, "rerun", run)
        hide = _hider(np.random.default_rng(own_seed))
        sentences = tuple(map(hide, problem.sentences))
        halved = with_works_edited(problem, partial(map, hide))
        yield replace(halved, sentences=sentences, n_authors=n_authors), own_seed


def aligned(other: Labels, labels: Labels) -> Labels:
    """The labels `other`, renamed to agree with `labels` as well as a one-to-one pairing can."""
    from scipy.optimize import linear_sum_assignment

    ours, theirs = (np.setdiff1d(each, [UNASSIGNED]) for each in (labels, other))
    both = (labels != UNASSIGNED) & (other != UNASSIGNED)
    shared = np.zeros((len(theirs), len(ours)))
    np.add.at(shared, (theirs.searchsorted(other[both]), ours.searchsorted(labels[both])), 1)
    rows, columns = linear_sum_assignment(shared, maximize=True)
    called = np.append(labels.max() + 1 + np.arange(len(theirs)), UNASSIGNED)
    called[rows] = ours[columns]
    return called[np.where(other == UNASSIGNED, -1, theirs.searchsorted(other))]


def stability_of(labels: Labels, answers: Iterable[Labels], ordered: bool = True) -> Stability:
    """Each unit's support and each boundary's interval, from the reruns' `answers`.

    Only `ordered` units have boundaries. The range of n reruns holds one more draw with probability
    (n − 1) / (n + 1), which is the level claimed.
    """
    reruns = np.array([aligned(answer, labels) for answer in answers])
    passages = to_runs(labels) if ordered else []
    boundaries = tuple(
        _boundary(reruns[:, start:stop], start, at, before, after)
        for (start, at, before), (_, stop, after) in pairwise(passages)
    )
    runs = len(reruns)
    support = (reruns == labels).mean(axis=0)
    return Stability(runs, (runs - 1) / (runs + 1), support, boundaries, reruns)


def _boundary(reruns: Labels, start: int, at: int, before: int, after: int) -> Boundary:
    """A boundary's support and interval, from the cut that best fits each rerun.

    `reruns` covers the passages on both sides, which begin at `start`. A rerun without this change
    fits best with one passage gone, and so widens the interval to that.
    """
    gains = (reruns == before).astype(int) - (reruns == after)
    fit = np.pad(gains.cumsum(axis=1), ((0, 0), (1, 0)))
    best = fit == fit.max(axis=1, keepdims=True)
    cuts = start + np.flatnonzero(best.any(axis=0))
    # The interval's ends are sentences, so it stops short of the text's own ends.
    earliest, latest = np.clip([cuts[0], cuts[-1]], start + 1, start + reruns.shape[1] - 1).tolist()
    support = float(np.mean(~best[:, 0] & ~best[:, -1]))
    return Boundary(at, min(earliest, at), max(latest, at), support)


def _hider(rng: np.random.Generator) -> Callable[[str], str]:
    """A function that hides a random half of all words and signs, the same in each sentence.

    A hidden word, unlike a sign, leaves a blank, so that lengths stay as they were.
    """
    is_hidden = cache(lambda token: rng.random() < 0.5)

    def shown(token: str) -> str:
        if not is_hidden(token.lower()):
            return token
        return _BLANK if token[0].isalnum() else " "

    rewrite = rewriter(shown)
    return lambda sentence: " ".join(rewrite(sentence).split()) or _BLANK
