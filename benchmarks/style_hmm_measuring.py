"""The problems that style-hmm is fitted on, as their proposed divisions and how right each is."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import style_hmm_problems as real
from scipy.optimize import linear_sum_assignment
from style_hmm_problems import Case
from style_hmm_simulation import ONE_SUBJECT, on_one_subject, simulated, unusual
from style_hmm_writers import background_without_source, backgrounds_without, half_of, sources
from threadpoolctl import threadpool_limits

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.style_hmm.background import Background, UnusableBackground, learn_background
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.method import StyleHmm
from sudmad_decomposers.style_hmm.names import block_shares
from sudmad_decomposers.style_hmm.network import Statistics
from sudmad_decomposers.style_hmm.samples import Samples
from sudmad_decomposers.style_hmm.search import FEW_GROUPS, FIRST_REACH, Search
from sudmad_decomposers.style_hmm.statistics import Describer
from sudmad_decomposers.style_hmm.text import Text
from sudmad_decomposers.style_hmm.verdict import kind_of

# The weight of each kind of problem, whatever its number. Texts by one writer weigh about as much
# as like texts by several.
SIMULATED = {
    "whole book": 2.5, "whole omnibus": 0.3, "whole continuation": 0.7, "whole imitation": 0.7,
    "named whole book": 0.5, "named whole continuation": 0.8,
    "book": 5, "omnibus": 1, "continuation": 1.5, "article": 2, "pieces": 7, "report": 7,
    "volume": 2.5, "merge": 3, "own guest": 1.4, "guest": 1.4, "page": 0.8, "shared page": 0.8,
    "shuffled": 1, "own documents": 3, "documents": 3, "one document each": 1.5, "own shelf": 0.8,
    "shelf": 3, "crowd": 1.5, "own recycled": 0.4, "recycled": 0.6,
    "own long parts": 0.8, "long parts": 1.2,
    "named book": 1, "named continuation": 1.2, "named pieces": 1.5, "named report": 2.5,
    "named merge": 0.7, "named own documents": 0.4, "named documents": 0.8,
}  # fmt: skip
SHARED = {
    "whole book": 0.6, "whole continuation": 0.9, "whole imitation": 0.7,
    "named whole continuation": 0.4, "named continuation": 0.6,
    "book": 1.6, "continuation": 2, "imitation": 0.8, "pieces": 1, "report": 1.2,
    "own letters": 1.2, "letters": 1.6, "own long parts": 0.4, "long parts": 1, "merge": 0.6,
}  # fmt: skip
UNUSUAL = {"made-up writers": 3.5, "mixed sources": 2, "own background": 2}
REAL = {
    "collaboration": 3, "single book": 1.5, "flat collaboration": 1, "flat single book": 0.6,
    "chapters of a collaboration": 0.5, "chapters of a single book": 0.5,
    "excerpt of a collaboration": 2.5, "excerpt of a single book": 1.8,
    "named collaboration": 0.8, "named single book": 0.6,
    "same genre": 1.5, "bible": 1.5, "long merge": 0.7, "insertion": 0.6, "whole corpus": 0.7,
    "short runs": 1, "articles": 1.2, "columns": 1.4, "own columns": 1.2,
    "named columns": 0.8,
    "merges/pair": 2, "merges/four": 0.7, "hands/book": 3, "hands/omnibus": 0.3,
    "hands/continuation": 0.7, "hands/pieces": 2.5, "hands/report": 2.5, "hands/volume": 0.8,
    "hands/debate": 0.7, "guest/own": 0.6, "guest/other": 0.6, "documents/one": 0.5,
    "documents/few": 0.4, "documents/mixed": 0.7, "documents/each": 0.3,
    "names/present": 0.6, "names/absent": 0.3,
}  # fmt: skip
WEIGHTS = SIMULATED | UNUSUAL | REAL | {ONE_SUBJECT + kind: w for kind, w in SHARED.items()}
JOBS = [
    "books",
    "papers",
    "benchmark",
    "columnists",
    *(kind for kind in WEIGHTS if kind not in REAL),
]
CASES_A_WEIGHT = 140
FOLDS = 5
_EVERY_COUNT = {"shuffled", "article", "own guest", "made-up writers"}
"""These are also divided among far too many authors, as a user may ask with a given count."""


@dataclass(frozen=True, eq=False)
class Measured:
    """A case's proposed `divisions` of its blocks, with their counts, statistics and scores.

    Each block has a share of the sentences, in `shares`, and `owners` says how much of it is by
    the writer of each of the `samples`.
    """

    kind: str
    fold: int
    n_authors: int
    form: str
    tokens: int
    counts: Labels
    statistics: Sequence[Statistics]
    accuracy: Floats
    merit: Floats
    divisions: Labels
    samples: Samples | None
    owners: Floats
    shares: Floats


def backgrounds_for(case: Case, rng: np.random.Generator) -> list[Background]:
    """Return backgrounds without most of a case's writers and, at times, without its source, its
    kind of prose or its language. Users' texts are like that.
    """
    if case.problem.background:
        with suppress(UnusableBackground):
            return [learn_background(case.problem.background)]
    half, luck = round(np.mean(list(map(half_of, case.names)))), rng.random()
    usual = backgrounds_without(*case.quarters or (half, half + 2))
    source = next((s for s in sources() if s.name == case.source), None)
    if case.kind in ("collaboration", "single book"):
        return backgrounds_without()
    if "/" in case.kind:
        return usual
    if luck < 0.2:
        return []
    if luck < 0.27 and source:
        return [background for background in usual if background.kind != source.kind]
    return (
        background_without_source(source.name)
        if luck < 0.6 and source and source[:2] == ("en", "modern")
        else usual
    )


def measure(case: Case, rng: np.random.Generator) -> Measured:
    """Propose and describe a case's divisions as the method does, and score them by the truth."""
    text, n_authors = Text.of(case.problem, StyleHmm()), len(case.names)
    blocked = BlockedText.of(text, 2, backgrounds_for(case, rng))
    samples = Samples.of(case.problem, blocked)
    search, describer = Search(blocked, samples, None), Describer(blocked, samples)
    reach = FEW_GROUPS if case.kind in _EVERY_COUNT else min(n_authors + 1, FEW_GROUPS)
    search.explore(range(2, max(FIRST_REACH, reach) + 1))
    search.cut_trees()
    search.cut_trees([n_authors])
    truth = block_shares(blocked, case.authors)
    units = truth * np.bincount(blocked.blocks)[:, None] if text.ordered else truth
    found = list(map(search.divisions, search.counts))
    scores = [_scores(memberships(z).T @ units, text.ordered) for own in found for z in own]
    candidates = samples.names if samples else []
    owners = np.array([[name == candidate for candidate in candidates] for name in case.names])
    # A real book, or a writer's own texts, are never in the fit that scores them. The papers have
    # too few writers to leave any out.
    unit = (
        case.source if "single book" in case.kind or "collaboration" in case.kind else case.names[0]
    )
    if case.source in ("nyt", "becker-posner", "speeches") or case.source.startswith("bible"):
        unit = str(text.n_tokens)
    return Measured(
        case.kind,
        fold_of(unit),
        n_authors,
        kind_of(blocked),
        text.n_tokens,
        np.repeat(search.counts, list(map(len, found))),
        [{n: v.astype(np.float32) for n, v in describer.describe(own).items()} for own in found],
        *np.array(scores).T,
        np.vstack(found).astype(np.int16),
        samples,
        truth @ owners,
        np.bincount(blocked.blocks) / len(text),
    )


def _scores(table: Floats, ordered: bool) -> tuple[float, float]:
    """Return a division's accuracy and merit from its table of groups by authors.

    For documents both are BCubed F. Otherwise the merit is the mean of matching accuracy and of
    the authors' F1, so that a short contribution counts.
    """
    groups, authors = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    if not ordered:
        precision, recall = ((table**2 / each).sum() / table.sum() for each in (groups, authors))
        return (2 * precision * recall / (precision + recall),) * 2
    paired = linear_sum_assignment(-table)
    accuracy = table[paired].sum() / table.sum()
    return accuracy, (
        accuracy + (2 * table / (groups + authors))[paired].sum() / max(table.shape)
    ) / 2


def measure_job(job: str) -> list[Measured]:
    """Measure the simulated cases of one kind, or one set of real ones."""
    rng = np.random.default_rng(list(job.encode()))
    count = round(CASES_A_WEIGHT * WEIGHTS.get(job, 0))
    if "named" in job and "whole" not in job:  # The network for names has only these to learn from.
        count *= 2
    if job in SIMULATED:
        cases = simulated(job, count, rng)
    elif job in UNUSUAL:
        cases = unusual(job, [kind for kind in SIMULATED if "whole" not in kind], count, rng)
    elif job in WEIGHTS:
        cases = on_one_subject(job.removeprefix(ONE_SUBJECT), count, rng)
    else:
        cases = getattr(real, job)(rng)
    with threadpool_limits(1):
        return [measure(case, rng) for case in cases]


def fold_of(name: str) -> int:
    """Return the fold of a book or a writer."""
    return zlib.crc32(name.encode()) % FOLDS
