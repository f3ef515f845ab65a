"""The method, step by step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import sudmad_bench as sb
from sudmad_bench.labels import spread
from sudmad_bench.model import Indices
from sudmad_decomposers.shared.groups import in_order
from sudmad_decomposers.style_hmm import verdict
from sudmad_decomposers.style_hmm.answer import label, one_author, renumbered
from sudmad_decomposers.style_hmm.background import (
    Background,
    UnusableBackground,
    learn_background,
    nearest_background,
)
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.fitted import Fitted
from sudmad_decomposers.style_hmm.known import KnownPassages
from sudmad_decomposers.style_hmm.names import named
from sudmad_decomposers.style_hmm.posterior import weigh_count, weigh_every_count
from sudmad_decomposers.style_hmm.samples import Samples
from sudmad_decomposers.style_hmm.search import Search
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.statistics import Describer
from sudmad_decomposers.style_hmm.text import Text

_LONG_SENTENCE = 30
"""In characters."""


def decompose(problem: sb.Problem, settings: Settings, fitted: Fitted) -> sb.Decomposition:
    """Measure the text, cut it into blocks, divide them, and name the authors."""
    problem, places = _with_documents_sorted(problem)
    text = Text.of(problem, settings)
    backgrounds, unused = _backgrounds(problem, text, fitted)
    blocked = BlockedText.of(text, problem.n_authors or 2, backgrounds)
    samples = Samples.of(problem, blocked)
    answer = renumbered(_divide(problem, blocked, samples, fitted), places)
    if samples:
        answer = named(answer, blocked, samples, fitted.names)
    return spread(replace(answer, warnings=answer.warnings + unused), places)


def _divide(
    problem: sb.Problem, blocked: BlockedText, samples: Samples | None, fitted: Fitted
) -> sb.Decomposition:
    """Propose divisions, weigh them, choose the count if none is given, and label the sentences."""
    whole, reference = one_author(len(blocked.text)), fitted.reference
    most = problem.n_authors or blocked.text.settings.max_authors or len(blocked.text) + 1
    if most == 1:
        return whole
    if len(blocked) == 1:
        return verdict.undecidable(whole)
    known = KnownPassages.of(problem.known, blocked) if problem.known else None
    search, describer = Search(blocked, samples, known), Describer(blocked, samples)
    if problem.n_authors:
        count = min(problem.n_authors, len(blocked))
        posterior = weigh_count(search, describer, fitted.divisions, count)
        answer = label(blocked, posterior.rankings[count], known)
        return verdict.doubted(answer, posterior.log_odds([count], {1, count - 1}), blocked)
    least = min(known.n_writers, len(blocked), most) if known else 1
    posterior = weigh_every_count(search, describer, fitted.divisions, least, most)
    answer = label(blocked, posterior.rankings[posterior.count_if_several()], known)
    if posterior.several < 0:
        answer = replace(whole, rejected=answer.labels)
    answer = replace(answer, n_authors_range=posterior.count_range(answer.n_authors))
    return verdict.judged(answer, posterior.several, blocked, reference)


def _with_documents_sorted(problem: sb.Problem) -> tuple[sb.Problem, Indices]:
    """Put documents in the order of their text, so that the order given cannot matter.

    A long sentence that recurs, as in a speech given many times, is no new evidence, and is kept
    only once. Returns the problem, and for each sentence as it was given a place in its document.
    """
    places = np.arange(len(problem.sentences))
    if problem.documents is None:
        return problem, places
    documents = np.split(places.copy(), np.flatnonzero(np.diff(problem.documents)) + 1)
    documents.sort(key=lambda own: problem.sentences[own[0] : own[-1] + 1])
    order: list[int] = []
    seen: set[str] = set()
    for own in documents:
        texts = {at: problem.sentences[at] for at in own.tolist()}
        new = [at for at, text in texts.items() if len(text) < _LONG_SENTENCE or text not in seen]
        places[own] = len(order)
        # A document that is mostly a copy has too little else to be placed by.
        order += new if 3 * len(new) > len(own) else texts
        seen.update(texts.values())
    ordered = sb.Problem(
        tuple(problem.sentences[at] for at in order),
        problem.n_authors,
        tuple(in_order(np.array(problem.documents)[order]).tolist()),
        samples=problem.samples,
        known=problem.known and tuple(problem.known[at] for at in order),
        background=problem.background,
    )
    return ordered, places


def _backgrounds(
    problem: sb.Problem, text: Text, fitted: Fitted
) -> tuple[Sequence[Background], tuple[str, ...]]:
    """Return the backgrounds to choose from, and a warning if the problem's own is not used."""
    bundled = fitted.backgrounds if text.settings.bundled_backgrounds else ()
    if not problem.background:
        return bundled, ()
    try:
        given = learn_background(problem.background)
        if not nearest_background(text.features.tokens, [given])[0]:
            raise UnusableBackground("the text has few of its common words, as in another language")
    except UnusableBackground as reason:
        return bundled, (f"The writing given with --background was not used: {reason}.",)
    return [given], ()
