"""The method, step by step."""

from dataclasses import replace

import numpy as np

import sudmad_bench as sb
from sudmad_decomposers.shared.naming import Candidates, named_answer
from sudmad_decomposers.style_hmm import verdict
from sudmad_decomposers.style_hmm.answer import label, one_author
from sudmad_decomposers.style_hmm.background import choose_background
from sudmad_decomposers.style_hmm.choosing import rank_counts, rank_given, safest
from sudmad_decomposers.style_hmm.fitted import Fitted, bundled
from sudmad_decomposers.style_hmm.guidance import Guide
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.study import Study
from sudmad_decomposers.style_hmm.text import measure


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
    """Find the marks, compare blocks by them, and go on with the count or without it."""
    if (problem.n_authors or settings.max_authors) == 1:
        return one_author(len(problem.sentences))
    fitted = fitted or bundled("sentences" if problem.documents is None else "documents")
    text, rng = measure(problem, settings), np.random.default_rng(seed)
    background, unused = choose_background(
        problem.background, text.features, settings.english_background
    )
    study = Study(text, problem.n_authors or 2, background, settings)
    guide = Guide(candidates, study, fitted) if candidates else None
    if len(study.blocks) == 1:
        answer = verdict.INDIVISIBLE.added_to(one_author(len(text)))
    elif problem.n_authors:
        answer = _with_count(study, min(problem.n_authors, len(study.blocks)), fitted, rng, guide)
    else:
        answer = _without_count(study, fitted, rng, guide)
    return replace(answer, warnings=answer.warnings + unused)


def _with_count(
    study: Study, count: int, fitted: Fitted, rng: np.random.Generator, guide: Guide | None
) -> sb.Decomposition:
    """Search, choose a division, label its sentences, and warn if it is weak."""
    ranking = rank_given(study, count, fitted)
    if guide:
        [ranking], _ = guide.rerank([ranking], np.ones(1))
    answer = label(study, ranking, rng, guide)
    if answer.diagnostics["quick_turns"]:  # They overrule the blocks, and so their evidence.
        return answer
    doubts = verdict.doubt_split(ranking.odds.min(), study.text, study.settings)
    return replace(answer, warnings=doubts)


def _without_count(
    study: Study, fitted: Fitted, rng: np.random.Generator, guide: Guide | None
) -> sb.Decomposition:
    """Search, choose a division for each count, give the verdict, choose a count, and label."""
    rankings, chances = rank_counts(study, fitted)
    odds, favour = rankings[0].odds[0], 0.0
    if guide:
        rankings, chances = guide.rerank(rankings, chances)
        favour = guide.favour(safest(rankings, chances))
    found = verdict.judge(odds, study.text, fitted, study.settings, favour)
    # An undecided text is shown divided, unless samples too leave one author likelier.
    if found.verdict == "one" or (favour and found.p_several < 0.5):
        strongest = label(study, rankings[0], None).labels
        undivided = replace(one_author(len(study.text)), rejected=strongest)
        return replace(found, warnings=()).added_to(undivided)  # They speak of a division.
    chosen = safest(rankings, chances)
    by_count = {ranking.count: p for ranking, p in zip(rankings, chances, strict=True)}
    doubts = found.warnings or verdict.close_count(by_count, chosen.count)
    return replace(found, warnings=doubts).added_to(label(study, chosen, rng, guide))
