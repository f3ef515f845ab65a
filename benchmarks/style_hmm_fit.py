"""Fit all that style-hmm learns, and print how it does on problems that were left out of the fit.

    python benchmarks/style_hmm_fit.py [--write] [--jobs N]

It downloads `development-writers`, `standard-development`, `books` and the papers' corpora, and
takes about 20 minutes on two cores. `--write` replaces the bundled backgrounds and weights. If the
backgrounds have changed, run suspect_fit.py afterwards.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
from common import parser_for, parts, print_table
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from style_hmm_measuring import FOLDS, JOBS, WEIGHTS, Measured, fold_of, measure_job
from style_hmm_problems import merged, percent, score
from style_hmm_weights import NEVER, Choice, averaged, fit
from style_hmm_writers import backgrounds_without, whole_books
from threadpoolctl import threadpool_limits

from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import memberships
from sudmad_decomposers.style_hmm.fitted import Fitted
from sudmad_decomposers.style_hmm.method import StyleHmm
from sudmad_decomposers.style_hmm.names import name_chances, named_pairs
from sudmad_decomposers.style_hmm.network import Network, table_of
from sudmad_decomposers.style_hmm.posterior import DivisionPosterior, Ranking
from sudmad_decomposers.style_hmm.steps import decompose
from sudmad_decomposers.style_hmm.verdict import OneWriterTexts

NETWORKS_A_FOLD = 2
ONE_WRITER = {"pieces": 4.5, "hands/pieces": 4.5, "book": 2, "hands/book": 2}
"""The prior odds of one writer, since a false division does more harm than a missed one. They are
1.5 for other kinds of text. They are 1 for documents, and for the real books, which are hard."""
REFERENCE = {
    "pieces", "hands/pieces", "own guest", "guest/own", "page", "own columns", "own documents",
    "own shelf", "documents/one", "omnibus", "hands/omnibus", "hands/book", "whole book",
    "whole omnibus", "single book", "flat single book", "chapters of a single book",
}  # fmt: skip
"""The texts by one writer that a verdict is compared with. Short runs of one work are left out,
because they vary less than separate pieces, and a text does not say which it is."""
SHARPNESS = 18
"""A division counts as right with the weight exp(SHARPNESS * its merit)."""


def _fit_by_folds(
    choices: Sequence[Choice], inputs: Sequence[str], weights: Floats, folds: Floats, steps: int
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
    weights *= list(map(_prior_odds, cases))
    return _fit_by_folds(choices, inputs, weights, np.array([case.fold for case in cases]), 6000)


def _prior_odds(case: Measured) -> float:
    """Return the factor on a case's weight."""
    if case.n_authors > 1 or "single book" in case.kind or case.form.startswith("documents"):
        return 1
    return ONE_WRITER.get(case.kind, 1.5)


def left_out(case: Measured, networks: Sequence[Network]) -> DivisionPosterior:
    """Return a case's posterior from the network that was not fitted on it.

    Each division stands for itself by its position in the case.
    """
    scores = np.concatenate([networks[case.fold].score(own) for own in case.statistics])
    places = {count: np.flatnonzero(case.counts == count) for count in set(case.counts.tolist())}
    return DivisionPosterior({count: Ranking(at, scores[at]) for count, at in places.items()})


def chosen(case: Measured, networks: Sequence[Network]) -> tuple[int, int]:
    """Return the position of a left-out case's best division, with its count withheld and given."""
    posterior = left_out(case, networks)
    rankings, count = posterior.rankings, posterior.count_if_several()
    withheld = rankings[count if posterior.several > 0 else 1]
    return int(withheld.best), int(rankings.get(case.n_authors, withheld).best)


def _groups(case: Measured, division: int) -> tuple[Floats, Floats]:
    """Return a division's members, and the share of the text that each group has by each candidate.

    The shares have a last column for all other writers.
    """
    members = memberships(case.divisions[division])
    owners = np.column_stack([case.owners, 1 - case.owners.sum(axis=1)])
    return members, (members.T * case.shares) @ owners


def fit_names(cases: Sequence[Measured], divisions: Sequence[Network]) -> list[Network]:
    """Fit on which candidate, if any, wrote a sentence of each group that the method finds.

    The groups have the method's own mistakes, so a name's chance allows for those.
    """
    found = [
        (case.samples.describe_pairs(members), shares, case)
        for case in cases
        if case.samples
        for members, shares in (_groups(case, at) for at in chosen(case, divisions))
    ]
    inputs = sorted({name for pairs, _, _ in found for name in pairs})
    choices, weights, folds = [], [], []
    for pairs, shares, case in found:
        by_group = np.split(table_of(pairs, inputs), len(shares))
        for group, writer in np.argwhere(shares > 0.005):
            rows = np.vstack([by_group[group], np.full(len(inputs), np.nan)])
            right = np.where(np.arange(len(rows)) == writer, 0, NEVER)[:, None]
            choices.append(Choice(rows, 0 * right, right))
            # The columnists are few, but only they have long samples of the text's own genre.
            weights.append(shares[group, writer] * (4 if case.kind == "named columns" else 1))
            folds.append(case.fold)
    return _fit_by_folds(choices, inputs, np.array(weights), np.array(folds), 2500)


def table_rows(
    cases: Sequence[Measured], divisions: Sequence[Network], names: Sequence[Network]
) -> Iterator[list[str]]:
    """Yield each kind's figures, for the blocks and before the HMM."""
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        (withheld, given), own = chosen(case, divisions), figures[case.kind]
        own["withheld"].append(case.accuracy[withheld])
        own["given"].append(case.accuracy[given])
        own["divided"].append(case.counts[withheld] > 1)
        own["p"].append(expit(left_out(case, divisions).several))
        if case.samples:
            members, shares = _groups(case, withheld)
            pairs = named_pairs(name_chances(case.samples, members, names[case.fold]))
            if (present := shares[:, :-1].sum()) > 0.01:
                own["named"].append(sum(shares[pair] for pair in pairs) / present)
            if present < 0.99:
                own["misnamed"].append(sum(shares[g, -1] for g, _ in pairs) / (1 - present))
    for kind, own in figures.items():
        columns = ("withheld", "given", "divided", "p", "named", "misnamed")
        yield [kind, str(len(own["p"])), *(percent(own[column]) for column in columns)]


def book_rows(fitted: Fitted, divisions: Sequence[Network]) -> Iterator[list[str]]:
    """Yield the whole method's figures on the real books, each left out of its network's fit."""
    for kind, merge in (("With sections", "natural"), ("Flat", "natural[sections=false]")):
        rng, given, withheld, found = np.random.default_rng(0), [], [], []
        for book in parts("books"):
            case, several = merged("", book.part, book, merge, rng), len(book.authors) > 1
            own = replace(fitted, divisions=divisions[fold_of(book.part)])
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


def fit_all(cases: Sequence[Measured]) -> Fitted:
    """Fit the method on measured cases, and print how it does on each when it is left out."""
    divisions = fit_divisions(cases)
    names = fit_names(cases, divisions)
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
    single = [c for c in cases if c.kind in REFERENCE]
    reference = OneWriterTexts(
        [case.form for case in single],
        np.array([case.tokens for case in single], float),
        np.array([left_out(case, divisions).several for case in single]),
    )
    fitted = Fitted(backgrounds_without(), averaged(divisions), averaged(names), reference)
    header = ["Books", "Given", "Withheld", "AUC", "Whole", "Decided", "False several", "False one"]
    print_table(header, book_rows(fitted, divisions))
    return fitted


def main() -> None:
    """Measure every case, fit the method, and write it if asked."""
    parser = parser_for(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the bundled fit")
    parser.add_argument("--jobs", type=int, default=2, help="how many processes measure the cases")
    options = parser.parse_args()
    backgrounds_without(), whole_books()  # Download and read once, before the processes start.
    with ProcessPoolExecutor(options.jobs) as processes:
        cases = [case for found in processes.map(measure_job, JOBS) for case in found]
    with threadpool_limits(1):
        fitted = fit_all(cases)
    if options.write:
        fitted.save()


if __name__ == "__main__":
    main()
