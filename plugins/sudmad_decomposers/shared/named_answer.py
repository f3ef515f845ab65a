"""Putting the candidates' names on a method's answer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import sudmad_bench as sb
from sudmad_bench.labels import majority_labels
from sudmad_bench.model import Labels
from sudmad_decomposers.shared.groups import members_of
from sudmad_decomposers.shared.naming import Candidates

_DOUBTFUL = 0.8

Claimed = dict[int, tuple[str, float]]
"""A new label's name, and the chance of its likeliest document."""


def named_answer(
    divide: Callable[[int | None], sb.Decomposition],
    problem: sb.Problem,
    candidates: Candidates,
    most_authors: int | None,
) -> sb.Decomposition:
    """`divide` takes a count, or None, and gives probabilities and a label for every sentence."""
    answer, count = divide(problem.n_authors), problem.n_authors
    if problem.documents is None or not candidates.n_sampled:
        return _named(answer, candidates, {})
    owners = np.array(problem.documents)
    wider, claimed = _with_claims(answer, owners, candidates)
    if count and 0 < len(claimed) < count:
        wider, claimed = _with_claims(divide(count - len(claimed)), owners, candidates)
    fits = wider.n_authors == count if count else wider.n_authors <= (most_authors or len(owners))
    return _named(wider, candidates, claimed) if fits else _named(answer, candidates, {})


def _named(answer: sb.Decomposition, candidates: Candidates, claimed: Claimed) -> sb.Decomposition:
    naming = candidates.name(answer.labels)
    names, chances = list(naming.names), list(naming.chances)
    for label, (name, chance) in claimed.items():
        if name not in names and names[label] is None:
            names[label], chances[label] = name, chance
    rated = {name: p for name, p in zip(names, chances, strict=True) if name and p}
    listed = "; ".join(f"{name} {min(p, 0.99):.0%}" for name, p in rated.items())
    grounds = (f"If the division is right, so are the names with these chances: {listed}.",)
    doubts = tuple(
        f"The evidence for the name {name} is weak. Longer samples or more candidates may help."
        for name, chance in rated.items()
        if chance < _DOUBTFUL
    )
    return replace(
        answer,
        names=tuple(names),
        grounds=answer.grounds + (grounds if rated else ()),
        warnings=answer.warnings + doubts,
    )


def _with_claims(
    answer: sb.Decomposition, owners: Labels, candidates: Candidates
) -> tuple[sb.Decomposition, Claimed]:
    """A group for each candidate with a few documents, which are too few to stand out unaided."""
    documents = candidates.pooled(members_of(owners))
    used, labels = np.unique(majority_labels(answer.labels, owners), return_inverse=True)
    claims = documents.claims(labels)
    if not claims or answer.probabilities is None:
        return answer, {}
    writers = sorted({writer for writer, _ in claims.values()})
    shares = np.pad(answer.probabilities, ((0, 0), (0, len(writers))))
    claimed: Claimed = {}
    for document, (writer, chance) in claims.items():
        label = answer.probabilities.shape[1] + writers.index(writer)
        shares[owners == document] *= 1 - chance
        shares[owners == document, label] = chance
        claimed[label] = max(claimed.get(label, ("", 0.0)), (candidates.names[writer], chance))
    labels = shares.argmax(axis=1)
    answer = replace(answer, labels=labels, confidence=shares.max(axis=1), probabilities=shares)
    if len(used) == 1 < answer.n_authors and answer.p_several is not None:
        p_several = max(answer.p_several, *(chance for _, chance in claims.values()))
        grounds = ("The documents alone show one author, but the samples show more.",)
        answer = replace(answer, p_several=p_several, verdict="several", grounds=grounds)
    return replace(answer, rejected=None), claimed
