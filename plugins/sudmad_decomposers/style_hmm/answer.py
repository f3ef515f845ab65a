"""From the chosen division of the blocks to a label for every sentence."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

import sudmad_bench as sb
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.style_hmm.choosing import Ranking
from sudmad_decomposers.style_hmm.climbing import margins
from sudmad_decomposers.style_hmm.consensus import casting_vote, vote, with_dissent
from sudmad_decomposers.style_hmm.guidance import Guide
from sudmad_decomposers.style_hmm.labelling import Labeller, Labelling
from sudmad_decomposers.style_hmm.quick_turns import find_quick_turns
from sudmad_decomposers.style_hmm.study import Study

_LONG = 1000


def label(
    study: Study, ranking: Ranking, rng: np.random.Generator | None, guide: Guide | None = None
) -> sb.Decomposition:
    """Quick turns are sought only with an `rng`."""
    text, settings = study.text, study.settings
    labeller = Labeller.usual(text, settings)
    # p_division is the chosen division's share among those found.
    diagnostics = {"p_division": float(ranking.chances[0]), "quick_turns": False}
    if not study.ordered:
        return replace(_answer(_label_documents(study, ranking, labeller)), diagnostics=diagnostics)

    labelling = _label_sentences(study, ranking, labeller, guide)
    shares = _with_doubts(study, ranking, labelling.shares)
    unclear = ranking.pairs["common separation"].min() < settings.clear_separation
    sought = settings.quick_turns and unclear and not study.has_sections and len(text) >= _LONG
    if sought and rng and (rival := find_quick_turns(text, labelling, settings, rng)):
        shares = labeller.improve(rival, 2 * settings.label_rounds).shares
        diagnostics["quick_turns"] = True
    return replace(_answer(shares), diagnostics=diagnostics)


def one_author(n_sentences: int) -> sb.Decomposition:
    return _answer(np.ones((n_sentences, 1)))


def _label_sentences(
    study: Study, ranking: Ranking, labeller: Labeller, guide: Guide | None
) -> Labelling:
    """EM, started from the best division."""
    settings, members, size = study.settings, study.blocks.members, len(study.text)
    best, changes = memberships(ranking.divisions[0]), np.zeros(size)
    unsampled = size / members.nnz
    changes[study.blocks.starts[1:]] = (np.diff(ranking.divisions[0]) != 0) * unsampled
    # The blocks saw more at once than a sentence can, and this keeps the labels from drifting off.
    anchor = members.T @ (settings.anchor * best / members.sum(axis=1)[:, None])
    anchor += guide.pins(ranking) if guide else 0
    return labeller.improve(Labelling(members.T @ best, changes), settings.label_rounds, anchor)


def _with_doubts(study: Study, ranking: Ranking, shares: Floats) -> Floats:
    """Less sure where the good divisions disagree, or where the sentences and blocks do."""
    best, members = memberships(ranking.divisions[0]), study.blocks.members
    if study.settings.average_splits:
        shares = with_dissent(shares, casting_vote(best, vote(ranking, study.sizes)), members)
    if len(np.unique(shares.argmax(axis=1))) < ranking.count:
        # The sentences alone do not bear out some group. It stays, and they are marked as doubtful.
        shares = casting_vote(members.T @ best, shares)
    return shares


def _label_documents(study: Study, ranking: Ranking, labeller: Labeller) -> Floats:
    """The best division's labels, extended to any documents that the search left out."""
    labels = ranking.divisions[0]
    lost = margins(study.search.precision, study.sizes, labels)
    lost = np.minimum(lost, 1e-6 * (memberships(labels) - 1))
    scale = study.settings.document_temper * np.sqrt(len(labels))
    shares = study.blocks.members.T @ softmax(scale * lost, axis=1)
    searched = shares.any(axis=1, keepdims=True)
    if searched.all():
        return shares
    extended = labeller.improve(Labelling(shares, np.zeros(len(shares))), 1)
    return np.where(searched, shares, extended.shares)


def _answer(shares: Floats) -> sb.Decomposition:
    """Labels are numbered in order of appearance. An author with no sentence has a late column."""
    labels = shares.argmax(axis=1)
    firsts = np.full(shares.shape[1], len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    order = firsts.argsort(kind="stable")
    return sb.Decomposition(
        order.argsort()[labels], shares.max(axis=1).clip(0, 1), shares[:, order]
    )
