"""The sampling units of a set of problems, and how much independent evidence they are."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from sudmad_bench.analysis.question import Question, Questions
from sudmad_bench.analysis.statistics import ALPHA, Jackknife, Numbers, indicator
from sudmad_bench.analysis.tracks import weights_of
from sudmad_bench.experiment.groups import authors_of
from sudmad_bench.model import Indices

FEWEST_UNITS = 3
_CORRELATION = 0.1
"""How alike a cluster's problems are supposed to be. It chooses the units, and enters no test."""
_STRATUM = ["counts_for", "half"]


@dataclass(frozen=True)
class EvidenceBase:
    """The jackknife for one question. `basis` says what it rests on or, if there is none, why.

    `effective_units` is the number of equal, independent units that would be as much evidence.
    """

    question: Question
    basis: str
    jackknife: Jackknife | None = None
    effective_units: int | None = None


def evidence_for(problems: pd.DataFrame, questions: Questions) -> EvidenceBase:
    """Return the evidence for the first question that the problems can answer, or for the first."""
    over = {Question.NEW_AUTHORS: _over_authors, Question.THESE_TEXTS: _over_merges}
    found = [over[question](problems) for question in questions]
    return next((evidence for evidence in found if evidence.jackknife), found[0])


def _over_authors(problems: pd.DataFrame) -> EvidenceBase:
    """Return the evidence for new authors. A unit holds all the problems of one or more authors."""
    keys = pd.MultiIndex.from_frame(problems[["corpus", "part", "authors"]])
    group_of, groups = keys.factorize(sort=True)
    appearances: dict[Hashable, list[int]] = defaultdict(list)
    for number, group in enumerate(groups):
        for author in authors_of(*group):
            appearances[author].append(number)
    together = Counter(map(tuple, appearances.values()))
    units = sorted(together)
    named = sum(isinstance(author, str) for author in appearances)
    counts = {"author": named, "anonymous problem": len(appearances) - named}
    who = " and ".join(f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n)
    if len(units) == 1:
        why = f"every problem is by the same {who}" if named else "there is only one problem"
        return EvidenceBase(Question.NEW_AUTHORS, why)
    rows = np.repeat(np.arange(len(units)), list(map(len, units)))
    by_group = indicator(group_of)
    by_author = sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(units)))) @ by_group
    strata, weights = problems.groupby(_STRATUM).ngroup().to_numpy(), weights_of(problems)
    if _holds_a_stratum(by_author, strata).any():
        where = " of a track, or of its half" if strata.any() else ""
        return EvidenceBase(Question.NEW_AUTHORS, f"one author has a part in every problem{where}")
    if len(units) < FEWEST_UNITS:
        return EvidenceBase(Question.NEW_AUTHORS, "there are only two separate groups of authors")
    # A problem's authors have equal shares in its variance, however many they are.
    shares = by_author * np.array([together[unit] for unit in units])[:, None]
    effects = (shares / shares.sum(axis=0)).sqrt().tocsr()
    members = _sampling_units(by_author, strata, weights)
    jackknife = Jackknife(members, strata, weights, [effects, by_group])
    effective = round(jackknife.freedom.item()) + 1
    if effective < len(appearances):
        who += f" (worth about {effective:,} independent cases)"
    return EvidenceBase(Question.NEW_AUTHORS, who, jackknife, effective)


def _holds_a_stratum(members: sparse.csr_array, strata: Indices) -> np.ndarray:
    """Return whether each unit has all of a stratum, which would have no mean without it."""
    held = (members @ indicator(strata).T).toarray()
    return np.asarray((held == np.bincount(strata)).any(axis=1))


def _sampling_units(
    by_author: sparse.csr_array, strata: Indices, weights: Numbers
) -> sparse.csr_array:
    """Return a row a unit: a whole cluster of problems joined by shared authors, or an author.

    Either is sound. Leaving out authors counts a problem once for each of them, which widens the
    interval, and leaving out a large cluster costs degrees of freedom. So clusters are made whole,
    cheapest first, as far as gives the narrowest interval to be expected. No score has a say.
    """
    count, cluster_of = connected_components(by_author @ by_author.T, directed=False)
    clusters = (indicator(cluster_of) @ by_author).sign()

    def moments(units: sparse.csr_array) -> Numbers:
        """Return for each unit 1, its variance, and the sum of its squared covariances."""
        own = units @ weights**2
        variances = (1 - _CORRELATION) * own + _CORRELATION * (units @ weights) ** 2
        scaled = sparse.diags_array(np.sqrt(variances / own)) @ units @ sparse.diags_array(weights)
        return np.array([np.ones(len(own)), variances, ((scaled @ scaled.T) ** 2).sum(axis=1)])

    apart = moments(by_author) @ indicator(cluster_of).T
    changes = moments(clusters) - apart
    open_to_it = np.flatnonzero((changes[1] < 0) & ~_holds_a_stratum(clusters, strata))
    order = open_to_it[np.argsort(-changes[2, open_to_it] / changes[1, open_to_it], kind="stable")]
    units, total, squares = np.column_stack([apart.sum(axis=1), changes[:, order]]).cumsum(axis=1)
    # Satterthwaite's degrees of freedom, less one for the mean.
    margins = np.sqrt(total) * stdtrit(np.maximum(total**2 / squares - 1, 0.1), 1 - ALPHA / 2)
    joined = np.isin(np.arange(count), order[: margins[units >= FEWEST_UNITS].argmin()])
    return sparse.vstack([clusters[joined], by_author[~joined[cluster_of]]], format="csr")


def _over_merges(problems: pd.DataFrame) -> EvidenceBase:
    """Return the evidence for these texts. A unit is a merge, within its authors and strategy."""
    alike = [*_STRATUM, "corpus", "part", "authors", "merge_label"]
    strata = problems.groupby(alike).ngroup().to_numpy()
    # Whole documents in another order are the same text.
    texts = problems["text_digest"].where(problems["unit"] != "documents", "")
    text_of, distinct = pd.MultiIndex.from_arrays([strata, texts]).factorize()
    counts = np.bincount(distinct.get_level_values(0))
    if counts.min() > 1 and len(distinct) >= FEWEST_UNITS:
        jackknife = Jackknife(indicator(text_of), strata, weights_of(problems))
        merges = len(distinct)
        return EvidenceBase(Question.THESE_TEXTS, f"{merges:,} merges", jackknife, merges)
    why = "they were merged too few times, which --repeats can put right"
    if (np.bincount(strata)[counts == 1] > 1).any() or (problems["unit"] == "documents").any():
        why = "repeating a text, or shuffling the same documents, gives no new evidence"
    elif (problems["part"] != "").any():
        why = "a ready-made problem comes in one form only"
    return EvidenceBase(Question.THESE_TEXTS, why)
