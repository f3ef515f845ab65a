"""Fit all that style-hmm learns, and print how it does on problems that were left out of the fit.

    python benchmarks/style_hmm_fit.py [--write] [--jobs N]

It downloads `development-writers`, `standard-development`, `books` and the papers' corpora, and
takes about ten minutes on two cores. `--write` replaces the bundled backgrounds and weights.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import style_hmm_problems as real
from common import parser_for, parts, print_table
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score
from style_hmm_problems import Case, half_of, percent, score
from style_hmm_simulation import ONE_SUBJECT, Source, on_one_subject, simulated, sources, unusual
from style_hmm_weights import NEVER, Choice, averaged, fit
from threadpoolctl import threadpool_limits

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.style_hmm.background import Background, UnusableBackground, learn_background
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.fitted import Fitted
from sudmad_decomposers.style_hmm.method import StyleHmm
from sudmad_decomposers.style_hmm.names import CHANCE_TO_NAME, block_shares
from sudmad_decomposers.style_hmm.network import Network, Statistics, table_of
from sudmad_decomposers.style_hmm.posterior import DivisionPosterior, Ranking
from sudmad_decomposers.style_hmm.samples import Samples
from sudmad_decomposers.style_hmm.search import FEW_GROUPS, FIRST_REACH, Search
from sudmad_decomposers.style_hmm.statistics import Describer
from sudmad_decomposers.style_hmm.steps import decompose
from sudmad_decomposers.style_hmm.text import Text
from sudmad_decomposers.style_hmm.verdict import OneWriterTexts, kind_of

# The weight of each kind of problem, whatever its number. Texts by one writer weigh about as much
# as like texts by several.
SIMULATED = {
    "book": 5, "omnibus": 1, "continuation": 1.5, "article": 2, "pieces": 7, "report": 7,
    "volume": 2.5, "merge": 3, "own guest": 1.4, "guest": 1.4, "page": 0.8, "shared page": 0.8,
    "shuffled": 1, "own documents": 3, "documents": 3, "one document each": 1.5, "own shelf": 0.8,
    "shelf": 3, "crowd": 0.8,
    "own long parts": 0.8, "long parts": 1.2,
    "named book": 1, "named continuation": 1.2, "named pieces": 1.5, "named report": 2.5,
    "named merge": 0.7, "named own documents": 0.4, "named documents": 0.8,
}  # fmt: skip
SHARED = {
    "book": 1.6, "continuation": 2, "pieces": 1, "report": 1.2, "own letters": 1.2, "letters": 1.6,
    "merge": 0.6,
}  # fmt: skip
UNUSUAL = {"made-up writers": 3.5, "mixed sources": 2, "own background": 2}
REAL = {
    "collaboration": 3, "single book": 1.5, "flat collaboration": 1, "flat single book": 0.6,
    "chapters of a collaboration": 0.5, "chapters of a single book": 0.5,
    "excerpt of a collaboration": 2.5, "excerpt of a single book": 1.8,
    "named collaboration": 0.8, "named single book": 0.6,
    "same genre": 1.5, "bible": 1.5, "long merge": 0.7, "insertion": 0.6, "whole corpus": 0.7,
    "short runs": 1, "articles": 1.2, "columns": 1.4, "own columns": 1.2,
    "merges/pair": 2, "merges/four": 0.7, "hands/book": 3, "hands/omnibus": 0.3,
    "hands/continuation": 0.7, "hands/pieces": 2.5, "hands/report": 2.5, "hands/volume": 0.8,
    "hands/debate": 0.7, "guest/own": 0.6, "guest/other": 0.6, "documents/one": 0.5,
    "documents/few": 0.4, "documents/mixed": 0.7, "documents/each": 0.3,
    "names/present": 0.6, "names/absent": 0.3,
}  # fmt: skip
WEIGHTS = SIMULATED | UNUSUAL | REAL | {ONE_SUBJECT + kind: w for kind, w in SHARED.items()}
JOBS = ["books", "papers", "benchmark", *(kind for kind in WEIGHTS if kind not in REAL)]
CASES_A_WEIGHT = 140
_NATURAL = (SIMULATED | REAL).keys() - {"shuffled"}
FOLDS, NETWORKS_A_FOLD = 5, 2
ONE_WRITER = defaultdict(
    lambda: 1.5, {"pieces": 2.8, "hands/pieces": 2.8, "book": 2, "hands/book": 2}
)
"""The prior odds of one writer, since a false division does more harm than a missed one. The 23
real books by one author were chosen to be hard, and keep odds of 1."""
SHARPNESS = 18
"""A division counts as right with the weight exp(SHARPNESS * its merit)."""


@dataclass(frozen=True, eq=False)
class Measured:
    """A case's proposed divisions, as their counts, statistics, accuracies and merits.

    `names` has, for each way to group the text, the statistics of each group with each sample, the
    right sample for each group or -1, and the groups' shares of the text.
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
    names: Sequence[tuple[Statistics, Labels, Floats]]


def learn_backgrounds(wanted: Callable[[Source], bool]) -> list[Background]:
    """Learn a background for each language and kind of prose, from the sources that are wanted."""
    writings: dict[tuple[str, str], dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for source, writers in sources().items():
        for name, works in writers.items() if wanted(source) else ():
            writings[source.language, source.kind][name] += [
                tuple(s.text for section in work for s in section[:100]) for work in works[:4]
            ]
    return [
        replace(
            learn_background({n: tuple(w) for n, w in own.items()}), language=language, kind=kind
        )
        for (language, kind), own in sorted(writings.items())
    ]


@cache
def _without_half(half: int) -> list[Background]:
    """Return the backgrounds of the other half of the writers."""
    return learn_backgrounds(lambda source: source.half != half)


@cache
def _without_source(name: str) -> list[Background]:
    """Return the background of modern English without one source."""
    return learn_backgrounds(lambda s: s[:2] == ("en", "modern") and s.name != name)


def larger_halves() -> list[Background]:
    """Return, for each language and kind of prose, the background of the half with more writers.

    One of all the writers would give lower cosines than the networks were fitted on.
    """
    sizes: Counter[tuple[str, str, int]] = Counter()
    for source, writers in sources().items():
        sizes[source.language, source.kind, source.half] += len(writers)
    return learn_backgrounds(
        lambda s: s.half == max((0, 1), key=lambda half: sizes[s.language, s.kind, half])
    )


def backgrounds_for(case: Case, rng: np.random.Generator) -> list[Background]:
    """Return backgrounds without most of a case's writers and, at times, without its source, its
    kind of prose or its language. Users' texts are like that.
    """
    if case.problem.background:
        with suppress(UnusableBackground):
            return [learn_background(case.problem.background)]
    usual, luck = _without_half(round(np.mean(list(map(half_of, case.names))))), rng.random()
    source = next((s for s in sources() if s.name == case.source), None)
    if "/" in case.kind or case.kind in ("collaboration", "single book"):
        return usual
    if luck < 0.2:
        return []
    if luck < 0.27 and source:
        return [background for background in usual if background.kind != source.kind]
    return (
        _without_source(source.name)
        if luck < 0.6 and source and source[:2] == ("en", "modern")
        else usual
    )


def measure(case: Case, rng: np.random.Generator) -> Measured:
    """Propose and describe a case's divisions as the method does, and score them by the truth."""
    text, n_authors = Text.of(case.problem, StyleHmm()), len(case.names)
    blocked = BlockedText.of(text, 2, backgrounds_for(case, rng))
    samples = Samples.of(case.problem, blocked)
    search, describer = Search(blocked, samples, None), Describer(blocked, samples)
    search.explore(range(2, max(FIRST_REACH, min(n_authors + 1, FEW_GROUPS)) + 1))
    search.cut_trees()
    search.cut_trees([n_authors])
    truth = block_shares(blocked, case.authors)
    units = truth * np.bincount(blocked.blocks)[:, None] if text.ordered else truth
    found = list(map(search.divisions, search.counts))
    scores = [_scores(memberships(z).T @ units, text.ordered) for own in found for z in own]
    right = np.array(
        [
            (samples.names if samples else []).index(n)
            if n in case.problem.samples and samples
            else -1
            for n in case.names
        ]
    )
    shares, names = np.bincount(case.authors) / len(text), []
    if samples:
        names.append((samples.describe_pairs(truth), right, shares))
        if n_authors > 1 and rng.random() < 0.2:  # A text by several may be taken for one's.
            whole = samples.describe_pairs(np.ones((len(blocked), 1)))
            names.append((whole, rng.choice(right, 1, p=shares), np.ones(1)))
    # A real book, or a writer's own texts, are never in the fit that scores them. The papers have
    # too few writers to leave any out.
    unit = (
        case.source if "single book" in case.kind or "collaboration" in case.kind else case.names[0]
    )
    if case.source in ("nyt", "becker-posner", "speeches") or case.source.startswith("bible"):
        unit = str(text.n_tokens)
    return Measured(
        case.kind,
        _fold_of(unit),
        n_authors,
        kind_of(blocked),
        text.n_tokens,
        np.repeat(search.counts, list(map(len, found))),
        [{n: v.astype(np.float32) for n, v in describer.describe(own).items()} for own in found],
        *np.array(scores).T,
        names,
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
    if job in SIMULATED:
        cases = simulated(job, count, rng)
    elif job in UNUSUAL:
        cases = unusual(job, [*SIMULATED], count, rng)
    elif job in WEIGHTS:
        cases = on_one_subject(job.removeprefix(ONE_SUBJECT), count, rng)
    else:
        cases = getattr(real, job)(rng)
    with threadpool_limits(1):
        return [measure(case, rng) for case in cases]


def _fit_by_folds(
    choices: Sequence[Choice], inputs: Sequence[str], weights: Floats, folds: Labels, steps: int
) -> list[Network]:
    """Return, for each fold, a network that was fitted on the others."""
    masks = [folds != fold for fold in range(FOLDS) for _ in range(NETWORKS_A_FOLD)]
    networks = fit(inputs, choices, weights, masks, steps)
    return [
        averaged(networks[at : at + NETWORKS_A_FOLD])
        for at in range(0, len(masks), NETWORKS_A_FOLD)
    ]


def fit_divisions(cases: Sequence[Measured]) -> list[Network]:
    """Fit on three questions: which division, whether several, and which one given the count."""
    inputs, choices = sorted({n for case in cases for own in case.statistics for n in own}), []
    for case in cases:
        merit, always = SHARPNESS * case.merit, np.zeros(len(case.counts))
        side = np.where((case.counts > 1) == (case.n_authors > 1), 0, NEVER)
        given = np.where(case.counts == case.n_authors, 0, NEVER)
        among, right = [always, always, given], [side + merit, side, merit * (given == 0)]
        rows = np.vstack([table_of(own, inputs) for own in case.statistics])
        choices.append(Choice(rows, *(np.array(each, np.float32).T for each in (among, right))))
    numbers = Counter(case.kind for case in cases)
    weights = np.array([WEIGHTS[case.kind] / numbers[case.kind] for case in cases])
    weights *= [
        ONE_WRITER[c.kind] if c.n_authors == 1 and "single book" not in c.kind else 1 for c in cases
    ]
    return _fit_by_folds(choices, inputs, weights, np.array([case.fold for case in cases]), 4500)


def fit_names(cases: Sequence[Measured]) -> list[Network]:
    """Fit on which sample, if any, is by the writer of each group."""
    inputs = sorted({name for case in cases for pairs, _, _ in case.names for name in pairs})
    choices, weights, folds = [], [], []
    for case in cases:
        for pairs, right, shares in case.names:
            for rows, own, share in zip(
                np.split(table_of(pairs, inputs), len(right)), right, shares, strict=True
            ):
                wanted = np.full((len(rows) + 1, 1), NEVER)
                wanted[own] = 0
                choices.append(Choice(np.vstack([rows, np.nan * rows[:1]]), 0 * wanted, wanted))
                weights.append(share)
                folds.append(case.fold)
    return _fit_by_folds(choices, inputs, np.array(weights), np.array(folds), 1500)


def left_out(case: Measured, networks: Sequence[Network]) -> DivisionPosterior:
    """Return a case's posterior from the network that was not fitted on it.

    Each division stands for itself by its accuracy.
    """
    counts = np.unique(case.counts).tolist()
    return DivisionPosterior(
        {
            count: Ranking(case.accuracy[case.counts == count], networks[case.fold].score(own))
            for count, own in zip(counts, case.statistics, strict=True)
        }
    )


def table_rows(
    cases: Sequence[Measured], divisions: Sequence[Network], names: Sequence[Network]
) -> Iterator[list[str]]:
    """Yield each kind's figures, for the blocks and before the HMM, and for true groups' names."""
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        posterior, own = left_out(case, divisions), figures[case.kind]
        count = posterior.count_if_several() if posterior.several > 0 else 1
        own["withheld"].append(float(posterior.rankings[count].best))
        own["given"].append(
            float(posterior.rankings.get(case.n_authors, posterior.rankings[1]).best)
        )
        own["divided"].append(count > 1)
        own["p"].append(expit(posterior.several))
        for pairs, right, _ in case.names[:1]:
            scores = names[case.fold].score(pairs).reshape(len(right), -1)
            chances = softmax(np.pad(scores, ((0, 0), (0, 1))), axis=1)[:, :-1]
            given = np.where(chances.max(axis=1) > CHANCE_TO_NAME, chances.argmax(axis=1), -1)
            own["named"] += list((given == right)[right >= 0])
            own["misnamed"] += list(given[right < 0] >= 0)
    for kind, own in figures.items():
        columns = ("withheld", "given", "divided", "p", "named", "misnamed")
        yield [kind, str(len(own["p"])), *(percent(own[column]) for column in columns)]


def book_rows(fitted: Fitted, divisions: Sequence[Network]) -> Iterator[list[str]]:
    """Yield the whole method's figures on the real books, each left out of its network's fit."""
    for kind, merge in (("With sections", "natural"), ("Flat", "natural[sections=false]")):
        rng, given, withheld, found = np.random.default_rng(0), [], [], []
        for book in parts("books"):
            case, several = real.merged("", book.part, book, merge, rng), len(book.authors) > 1
            own = replace(fitted, divisions=divisions[_fold_of(book.part)])
            answer = decompose(case.problem, StyleHmm(), own)
            found.append((several, answer.p_several, answer.verdict))
            if several:
                counted = replace(case.problem, n_authors=len(book.authors))
                given.append(score(case, decompose(counted, StyleHmm(), own)))
                withheld.append(score(case, answer))
        several, chances, verdicts = map(np.array, zip(*found, strict=True))
        counts = (
            (chances[~several] < 0.5).sum(),
            (verdicts != "undecided").sum(),
            (verdicts[~several] == "several").sum(),
            (verdicts[several] == "one").sum(),
        )
        auc = f"{roc_auc_score(several, chances):.3f}"
        yield [kind, percent(given), percent(withheld), auc, *map(str, counts)]


def _fold_of(name: str) -> int:
    """Return the fold of a book or a writer."""
    return zlib.crc32(name.encode()) % FOLDS


def fit_all(cases: Sequence[Measured]) -> Fitted:
    """Fit the method on measured cases, and print how it does on each when it is left out."""
    divisions, names = fit_divisions(cases), fit_names(cases)
    header = [
        "Kind",
        "Cases",
        "Count withheld",
        "Given",
        "Divided",
        "p_several",
        "Named",
        "Misnamed",
    ]
    print_table(header, table_rows(cases, divisions, names))
    single = [c for c in cases if c.n_authors == 1 and c.kind in _NATURAL and not c.names]
    reference = OneWriterTexts(
        [case.form for case in single],
        np.array([case.tokens for case in single], float),
        np.array([left_out(case, divisions).several for case in single]),
    )
    fitted = Fitted(larger_halves(), averaged(divisions), averaged(names), reference)
    header = ["Books", "Given", "Withheld", "AUC", "Whole", "Decided", "False several", "False one"]
    print_table(header, book_rows(fitted, divisions))
    return fitted


def main() -> None:
    """Measure every case, fit the method, and write it if asked."""
    parser = parser_for(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the bundled fit")
    parser.add_argument("--jobs", type=int, default=2, help="how many processes measure the cases")
    options = parser.parse_args()
    sources()  # Download once, before the processes start.
    with ProcessPoolExecutor(options.jobs) as processes:
        cases = [case for found in processes.map(measure_job, JOBS) for case in found]
    with threadpool_limits(1):
        fitted = fit_all(cases)
    if options.write:
        fitted.save()


if __name__ == "__main__":
    main()
