"""Fit the test of a suspected passage, and print how it does on writers left out of the fit.

    python benchmarks/suspect_fit.py [--write]

It downloads `development-writers` and `standard-development`, and takes about six minutes on one
core. `--write` replaces the bundled rankings. Run it again whenever the backgrounds change.
"""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from common import parser_for, print_table
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from style_hmm_weights import averaged
from style_hmm_writers import backgrounds_without
from suspect_problems import Suspicion, real, simulated
from threadpoolctl import threadpool_limits

from sudmad_bench.model import SuspectTest
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.style_hmm.network import Network, standardised
from sudmad_decomposers.style_hmm.suspect.ranking import (
    DISTANCES,
    GUEST,
    ONE_WORK,
    OTHER_WORK,
    PIECES,
    SHARED_NAMES,
    PassageRanking,
    prose_of,
    shape_of,
)
from sudmad_decomposers.style_hmm.suspect.sides import BACKGROUND, Sides, TooLittleText

COUNTS = {
    (ONE_WORK, False): 1200, (OTHER_WORK, False): 3600, (PIECES, False): 2400,
    (OTHER_WORK, True): 2800, (PIECES, True): 1800,
}  # fmt: skip
"""How many passages of each family are drawn, by the text's own writer and by a guest."""
WEIGHTS = {ONE_WORK: 0.15, OTHER_WORK: 1.3, "debate": 6}
"""The parts of one work are easy. Debates have the few guests who share a host's subject."""
FOLDS, NETWORKS_A_FOLD = 5, 2
_LABELS = ["family", "guest", "fold", "kind", "chosen", "shape"]
"""`kind` is that of the text, and `chosen` that of the background which it was given."""


def measured(suspicions: Iterator[Suspicion], rng: np.random.Generator) -> Iterator[dict]:
    """Yield labels and statistics. Some texts lose their own background, as users' texts do."""
    for each in suspicions:
        backgrounds = backgrounds_without(each.quarter)
        own = next((b for b in backgrounds if (b.language, b.kind) == each.prose), None)
        if rng.random() < 0.1:
            backgrounds = [background for background in backgrounds if background is not own]
        with suppress(TooLittleText):
            sides = Sides.of(each.passage, each.rest, backgrounds)
            statistics, chosen = sides.statistics(), sides.background
            labels = (
                each.family,
                each.guest,
                zlib.crc32(each.writer.encode()) % FOLDS,
                prose_of(own) if own else "",
                prose_of(chosen) if chosen else "",
                shape_of(statistics, each.stretches).astype(np.float32),
            )
            yield dict(zip(_LABELS, labels, strict=True)) | statistics


def measure_all() -> pd.DataFrame:
    """Return a row for each real or simulated suspicion."""
    rng = np.random.default_rng(0)
    drawn = [real(rng), *(simulated(*kind, n, rng) for kind, n in COUNTS.items())]
    return pd.DataFrame(row for suspicions in drawn for row in measured(suspicions, rng))


def fit_networks(cases: pd.DataFrame, inputs: Sequence[str]) -> list[Network]:
    """Return, for each fold, a network that tells guests from hosts in the other folds."""
    values = cases[inputs].to_numpy(np.float32)
    mean, scale = values.mean(axis=0), values.std(axis=0) + 1e-6
    rows, weights = standardised(values, mean, scale), cases.family.map(WEIGHTS).fillna(1)

    def network(fold: int, seed: int) -> Network:
        chances = (weights * (cases.fold != fold)).to_numpy(float)
        drawn = np.random.default_rng(seed).choice(len(rows), 30_000, p=chances / chances.sum())
        model = MLPClassifier(
            (32,), alpha=2, batch_size=256, learning_rate_init=0.003, max_iter=5, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(rows[drawn], cases.guest.to_numpy(bool)[drawn])
        (hidden, output), (bias, intercept) = model.coefs_, model.intercepts_
        # One more unit, which is always 1, carries the intercept.
        layers = np.pad(hidden, ((0, 0), (0, 1))), np.append(bias, 1), np.append(output, intercept)
        return Network(inputs, mean, scale, *layers, 0 * mean)

    seeds = np.arange(FOLDS * NETWORKS_A_FOLD).reshape(FOLDS, -1).tolist()
    return [averaged([network(fold, seed) for seed in seeds[fold]]) for fold in range(FOLDS)]


def fit_ranking(
    cases: pd.DataFrame, lacking: tuple[str, ...]
) -> tuple[PassageRanking, pd.DataFrame]:
    """Return a ranking, and some of the cases with the p-values that they have when left out."""
    inputs = [n for n in cases.columns.drop(_LABELS) if not any(word in n for word in lacking)]
    if BACKGROUND not in lacking:
        cases = cases[cases.chosen != ""].assign(kind=cases.chosen)
    networks, scores = fit_networks(cases, inputs), np.zeros(len(cases), np.float32)
    for fold, network in enumerate(networks):
        own = cases[cases.fold == fold]
        scores[cases.fold == fold] = network.score({name: own[name] for name in inputs})
    measures = np.column_stack([scores, cases[DISTANCES[lacking]], cases[SHARED_NAMES].fillna(0)])
    cases = cases[_LABELS].assign(measures=list(measures.astype(np.float32)))
    is_guest = cases.guest & (cases.family == OTHER_WORK)

    def ranking(kept: pd.DataFrame, found: Floats) -> PassageRanking:
        families = kept.family.mask(kept.guest, GUEST).to_numpy(str)
        labels = families, kept.kind.to_numpy(str), np.vstack(kept["shape"])
        return PassageRanking(averaged(networks), *labels, np.vstack(kept.measures), found)

    kept = ~cases.guest | is_guest
    for fold in range(FOLDS):
        others, own = cases[kept & (cases.fold != fold)], cases[cases.fold == fold]
        test = ranking(others, np.zeros(len(others))).test
        kinds = [None] * len(own) if BACKGROUND in lacking else own.kind
        tests = list(map(test, own.measures, own["shape"], kinds))
        cases.loc[own.index, "found"] = [each.p_value <= SuspectTest.LEVEL for each in tests]
    return ranking(cases[kept], cases.found[kept].to_numpy(bool)), cases


def main() -> None:
    """Measure the suspicions, fit the four rankings, and write them if asked."""
    parser = parser_for(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the bundled rankings")
    write, columns = parser.parse_args().write, {}
    with threadpool_limits(1):
        cases = measure_all()
        for lacking in DISTANCES:
            ranking, tested = fit_ranking(cases, lacking)
            found = tested.groupby(["guest", "family", "kind"]).found.mean()
            columns[f"Without {' or '.join(lacking)}" if lacking else "Found"] = found
            if write:
                ranking.save(lacking)
    table = pd.DataFrame(columns).dropna().map("{:.1%}".format).reset_index().astype(str)
    print_table(table.columns, table.to_numpy(), labels=3)


if __name__ == "__main__":
    main()
