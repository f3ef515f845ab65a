"""The method, step by step."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

import sudmad_bench as sb
from sudmad_decomposers.shared.hmm import Floats
from sudmad_decomposers.shared.named_answer import named_answer
from sudmad_decomposers.shared.naming import Candidates
from sudmad_decomposers.style_hmm import verdict
from sudmad_decomposers.style_hmm.background import choose_background
from sudmad_decomposers.style_hmm.choosing import Ranking, rank_counts, rank_given, safest
from sudmad_decomposers.style_hmm.climbing import margins
from sudmad_decomposers.style_hmm.consensus import vote, with_dissent
from sudmad_decomposers.style_hmm.fitted import Fitted, bundled
from sudmad_decomposers.style_hmm.guidance import Guide
from sudmad_decomposers.style_hmm.labelling import Labeller, Labelling
from sudmad_decomposers.style_hmm.quick_turns import find_quick_turns
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.study import Study
from sudmad_decomposers.style_hmm.text import Text, measure

_LONG = 1000
_CLEAR = 1.6
_SENTENCES_A_NEIGHBOUR = 150


def decompose(
    problem: sb.Problem, seed: int, settings: Settings, fitted: Fitted | None = None
) -> sb.Decomposition:
    """`fitted` replaces the bundled weights, as when a book is left out of them."""
    if not (problem.samples or problem.known):
        return _divide(problem, seed, settings, fitted, None)
    candidates = Candidates.of(problem)

    def divide(count: int | None) -> sb.Decomposition:
        return _divide(replace(problem, n_authors=count), seed, settings, fitted, candidates)

    return named_answer(divide, problem, candidates, settings.max_authors)


def _divide(
    problem: sb.Problem,
    seed: int,
    settings: Settings,
    fitted: Fitted | None,
    candidates: Candidates | None,
) -> sb.Decomposition:
    if (problem.n_authors or settings.max_authors) == 1:
        return _one_author(len(problem.sentences))
    fitted = fitted or bundled("sentences" if problem.documents is None else "documents")
    text, rng = measure(problem, settings), np.random.default_rng(seed)
    background, unused = choose_background(
        problem.background, text.features, settings.english_background
    )
    study = Study(text, problem.n_authors or 2, background, settings)
    guide = Guide(candidates, study, fitted) if candidates else None
    if len(study.blocks) == 1:
        answer = replace(_one_author(len(text)), warnings=(verdict.TOO_SHORT,))
        answer = replace(answer, p_several=0.5, verdict="undecided")
    elif problem.n_authors:
        count = min(problem.n_authors, len(study.blocks))
        answer = _with_count(text, study, count, fitted, rng, guide)
    else:
        answer = _without_count(text, study, fitted, rng, guide)
    return replace(answer, warnings=answer.warnings + unused)


def _with_count(
    text: Text,
    study: Study,
    count: int,
    fitted: Fitted,
    rng: np.random.Generator,
    guide: Guide | None,
) -> sb.Decomposition:
    ranking = rank_given(study, count, fitted)
    if guide:
        [ranking], _ = guide.rerank([ranking], np.ones(1))
    answer = label(text, study, ranking, rng, guide)
    if answer.diagnostics["quick_turns"]:  # They overrule the blocks, and so their evidence.
        return answer
    return replace(answer, warnings=verdict.doubt_split(ranking.odds.min(), text, study.settings))


def _without_count(
    text: Text, study: Study, fitted: Fitted, rng: np.random.Generator, guide: Guide | None
) -> sb.Decomposition:
    rankings, chances = rank_counts(study, fitted)
    odds, favour = rankings[0].odds[0], 0.0
    if guide:
        rankings, chances = guide.rerank(rankings, chances)
        favour = guide.favour(safest(rankings, chances))
    found = verdict.judge(odds, text, fitted, study.settings, favour)
    # An undecided text is shown divided, unless samples too leave one author likelier.
    if found.verdict == "one" or (favour and found.p_several < 0.5):
        strongest = label(text, study, rankings[0], None).labels
        answer = replace(_one_author(len(text)), rejected=strongest)
    else:
        chosen = safest(rankings, chances)
        answer = label(text, study, chosen, rng, guide)
        by_count = {ranking.count: p for ranking, p in zip(rankings, chances, strict=True)}
        close = verdict.close_count(by_count, chosen.count)
        answer = replace(answer, warnings=found.warnings or close)
    return replace(answer, p_several=found.p_several, verdict=found.verdict, grounds=found.grounds)


def label(
    text: Text,
    study: Study,
    ranking: Ranking,
    rng: np.random.Generator | None,
    guide: Guide | None = None,
) -> sb.Decomposition:
    """Labels for every sentence, from the blocks' divisions. Quick turns are sought with `rng`."""
    settings, members = study.settings, study.blocks.members
    labeller = labeller_for(text, settings)
    diagnostics = {"p_division": float(ranking.chances[0]), "quick_turns": False}
    if not study.ordered:
        return replace(_answer(_label_documents(study, ranking, labeller)), diagnostics=diagnostics)

    best, changes = np.eye(ranking.count)[ranking.divisions[0]], np.zeros(len(text))
    unsampled = len(text) / members.nnz
    changes[study.blocks.starts[1:]] = (np.diff(ranking.divisions[0]) != 0) * unsampled
    # The blocks saw more at once than a sentence can, and this keeps the labels from drifting off.
    anchor = members.T @ (settings.anchor * best / members.sum(axis=1)[:, None])
    anchor += guide.pins(ranking) if guide else 0
    start = Labelling(members.T @ best, changes)
    labelling = labeller.improve(start, settings.label_rounds, anchor)
    shares = labelling.shares
    if settings.average_splits:
        shares = with_dissent(shares, _casting_vote(best, vote(ranking, study.sizes)), members)
    if len(np.unique(shares.argmax(axis=1))) < ranking.count:
        # The sentences alone do not bear out some group. It stays, and they are marked as doubtful.
        shares = _casting_vote(start.shares, shares)

    unclear = ranking.pairs["common separation"].min() < _CLEAR and not study.has_sections
    sought = settings.quick_turns and unclear and len(text) >= _LONG
    if sought and rng and (rival := find_quick_turns(text, labelling, settings, rng)):
        shares = labeller.improve(rival, 2 * settings.label_rounds).shares
        diagnostics["quick_turns"] = True
    return replace(_answer(shares), diagnostics=diagnostics)


def _casting_vote(chosen: Floats, shares: Floats) -> Floats:
    """`shares`, moved towards `chosen` until it has a majority in each row that has a choice."""
    shortfall = np.maximum(0, 1 - 0.49 / (1 - (chosen * shares).sum(axis=1, keepdims=True) + 1e-9))
    return shortfall * chosen + (1 - shortfall * chosen.sum(axis=1, keepdims=True)) * shares


def labeller_for(text: Text, settings: Settings) -> Labeller:
    reach = min(settings.neighbourhood, len(text) // _SENTENCES_A_NEIGHBOUR)
    return Labeller(text, text.even_nearby**settings.label_power, reach, settings.learn_temper)


def _label_documents(study: Study, ranking: Ranking, labeller: Labeller) -> Floats:
    """The best division's labels, extended to any documents that the search left out."""
    labels = ranking.divisions[0]
    lost = margins(study.search.precision, study.sizes, labels)
    lost = np.minimum(lost, 1e-6 * (np.eye(ranking.count)[labels] - 1))
    scale = study.settings.document_temper * np.sqrt(len(labels))
    shares = study.blocks.members.T @ softmax(scale * lost, axis=1)
    searched = shares.any(axis=1, keepdims=True)
    if searched.all():
        return shares
    extended = labeller.improve(Labelling(shares, np.zeros(len(shares))), 1)
    return np.where(searched, shares, extended.shares)


def _one_author(n_sentences: int) -> sb.Decomposition:
    return _answer(np.ones((n_sentences, 1)))


def _answer(shares: Floats) -> sb.Decomposition:
    """Labels are numbered in order of appearance. An author with no sentence has a late column."""
    labels = shares.argmax(axis=1)
    firsts = np.full(shares.shape[1], len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    order = firsts.argsort(kind="stable")
    return sb.Decomposition(
        order.argsort()[labels], shares.max(axis=1).clip(0, 1), shares[:, order]
    )
