"""Do the leaderboard's intervals and tests hold their stated error rates? A seeded simulation.

    python benchmarks/error_rates.py [--runs N]

A score is the sum of an effect for each of its authors, one for its group and one for its merge,
each drawn afresh for every method. The functions that judge the scores are the leaderboard's own.
It fails if, on normal effects, misses or false alarms exceed 5% by more than chance explains.
"""

import argparse
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from sudmad_bench.analysis.evidence import evidence_for
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.statistics import ALPHA, Jackknife, Numbers, holm, indicator
from sudmad_bench.report.tables import to_markdown

TOLERANCE = 3.5
"""In standard errors of a simulated rate. It is the worst of some 200 rates that is judged."""
METHODS = (2, 5, 13)
ROTATIONS = {5: 5000, 13: 600}
"""By the number of methods. So few save time, though 600 add about 0.7 false alarms in 100."""
SOURCES = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0.5, 0.5)]
"""Standard deviations for an author, a group and a merge: each alone, and all together."""
SHAPES: dict[str, Callable[[Numbers], Numbers]] = {
    "normal": lambda noise: noise,
    "skewed": lambda noise: expit(3 + noise),
    "0 or 1": lambda noise: (noise > -0.7).astype(float),
}
Groups = list[tuple[int, ...]]


@dataclass(frozen=True)
class Design:
    """Each group of authors, with its number of merges and, if there are any, its stratum."""

    kind: str
    groups: Groups
    merges: Sequence[int] | int = 1
    strata: Sequence[tuple[str, str]] = ()

    @property
    def group_of(self) -> np.ndarray:
        """Each problem's group."""
        return np.repeat(np.arange(len(self.groups)), self.merges)

    def jackknife(self, question: Question = Question.NEW_AUTHORS) -> Jackknife | None:
        """Return the leaderboard's jackknife, if these problems can answer the question."""
        groups = pd.DataFrame(self.strata or [("", "")] * len(self.groups))
        groups = groups.set_axis(["counts_for", "half"], axis="columns")
        groups["authors"] = [",".join(map(str, group)) for group in self.groups]
        problems = groups.iloc[self.group_of].reset_index(drop=True)
        same = {"corpus": "c", "part": "", "merge_label": "m", "unit": "sentences"}
        problems = problems.assign(text_digest=problems.index, **same)
        return evidence_for(problems, [question]).jackknife

    def noise(self, rng: np.random.Generator, source: tuple[float, ...], *shape: int) -> Numbers:
        """Draw scores with mean 0 and a row a problem. Strata differ in their spread."""
        sizes, columns = np.array(list(map(len, self.groups))), int(np.prod(shape))
        members = indicator(np.repeat(np.arange(len(sizes)), sizes))
        shares = sparse.diags_array(1 / sizes) @ members @ indicator(np.concatenate(self.groups)).T
        scores = np.zeros((len(self.group_of), columns))
        by_group = indicator(self.group_of).T
        effects = (by_group @ shares, by_group, sparse.eye_array(len(scores)))
        for spread, effect in zip(source, effects, strict=True):
            if spread:
                scores += spread * (effect @ rng.standard_normal((effect.shape[1], columns)))
        if self.strata:
            _, stratum = np.unique(self.strata, axis=0, return_inverse=True)
            scores *= np.array([1, 2, 0.5])[stratum.ravel()[self.group_of] % 3, None]
        return scores.reshape(-1, *shape)


def designs(authors: int, rng: np.random.Generator) -> Iterator[Design]:
    """Yield even and uneven ways to group and merge so many authors."""
    pairs, fours = (list(itertools.combinations(range(authors), size)) for size in (2, 4))

    def some(groups: Groups, count: int) -> Groups:
        return [groups[n] for n in rng.permutation(len(groups))[:count]]

    yield Design("all pairs", pairs, 2)
    yield Design("five pairs", some(pairs, 5), 2)
    yield Design("pairs and fours", some(pairs, 10) + some(fours, 10), 2)
    drawn = some(pairs, 2 * authors)
    yield Design("1 to 10 merges a pair", drawn, rng.integers(1, 11, len(drawn)).tolist())
    yield Design("one pair has half the merges", drawn, [len(drawn) - 1] + [1] * (len(drawn) - 1))
    yield Design("one author in all pairs but one", [*pairs[: authors - 1], pairs[-1]], 2)
    yield Design("separate pairs", [(2 * n, 2 * n + 1) for n in range(authors)], 3)
    yield chains([1] * authors + [2, 4])


def chains(lengths: Sequence[int]) -> Design:
    """Return separate clusters of these numbers of pairs, each sharing an author with the next."""
    starts = np.cumsum([0, *lengths[:-1]]) + np.arange(len(lengths))
    firsts = (start + n for start, size in zip(starts, lengths, strict=True) for n in range(size))
    return Design("small clusters", [(first, first + 1) for first in firsts])


def tracks(sources: int, writers: int, problems: int, rng: np.random.Generator) -> Design:
    """Return five tracks, two of them in halves, with so many problems a source in each stratum."""
    sizes = {
        ("merges", ""): [2, 4],
        ("hands", "one"): [1],
        ("hands", "several"): [2, 4, 8],
        ("guest", "one"): [1],
        ("guest", "several"): [2],
        ("documents", ""): [1, 3, writers // 4, writers // 2, writers],
        ("names", ""): [1, 2],
    }
    strata = [stratum for stratum in sizes for _ in range(problems)]
    groups = [
        tuple(source * writers + rng.permutation(writers)[: rng.choice(sizes[stratum])])
        for source in range(sources)
        for stratum in strata
    ]
    return Design(f"tracks, {len(groups):,} problems", groups, 1, strata * sources)


def coverage(jackknife: Jackknife, scores: Numbers, truth: float = 0) -> float:
    """Return how often the 95% interval holds the truth, of the times that there is one."""
    found = jackknife.estimate(scores)
    return float(np.mean(((found.low <= truth) & (truth <= found.high))[np.isfinite(found.low)]))


def rejections(jackknife: Jackknife, scores: Numbers) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that each experiment tells apart, by Holm's test and by resampling."""
    pairs = np.triu_indices(scores.shape[-1], 1)
    raw = jackknife.test(scores, pairs)
    by_holm = holm(raw) < ALPHA
    resampled = by_holm.copy()
    # The resampled p lies between the raw one and Holm's, so it is needed only where they differ.
    for run in np.flatnonzero(((raw < ALPHA) != by_holm).any(axis=1)):
        rotations = ROTATIONS[scores.shape[-1]]
        resampled[run] = jackknife.step_down(scores[:, run], pairs, rotations) < ALPHA
    return by_holm, resampled


def false_alarms(jackknife: Jackknife, scores: Numbers) -> dict[str, float]:
    """Return how often any of some equal methods is said to beat another, by their number."""
    return {
        f"{count} methods": rejections(jackknife, scores[..., :count])[1].any(axis=1).mean()
        for count in METHODS
    }


def error_rates(
    design: Design, source: tuple[float, ...], shape: str, runs: int, rng: np.random.Generator
) -> dict[str, float]:
    """Return the coverage and false alarms for new authors, or nothing if there is no interval."""
    if (jackknife := design.jackknife()) is None:
        return {}
    scores = SHAPES[shape](design.noise(rng, source, runs, max(METHODS)))
    truth = 0 if shape == "normal" else jackknife.estimate(scores).mean.mean()
    return {"coverage": coverage(jackknife, scores, truth)} | false_alarms(jackknife, scores)


def rates_for_these_texts(
    merges: list[int], runs: int, rng: np.random.Generator
) -> dict[str, float]:
    """Return the same for fixed groups, which differ in their spread and in who wins on them."""
    design = Design("", list(itertools.combinations(range(5), 2))[: len(merges)], merges)
    jackknife = design.jackknife(Question.THESE_TEXTS)
    assert jackknife
    spread = rng.lognormal(0, 0.5, len(merges))[design.group_of, None, None]
    fixed = design.noise(rng, (1, 1, 0), 1, max(METHODS))
    scores = spread * design.noise(rng, (0, 0, 1), runs, max(METHODS)) + fixed - fixed.mean(axis=0)
    return {"coverage": coverage(jackknife, scores)} | false_alarms(jackknife, scores)


def worst_rates(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return the worst rates of each kind of design and score, over sizes and sources of noise."""
    every = [design for authors in (4, 8, 16) for design in designs(authors, rng)]
    every += [tracks(6, 12, 2, rng), tracks(20, 60, 9, rng)]
    settings = [("normal", source) for source in SOURCES[:2]] + [(s, SOURCES[-1]) for s in SHAPES]
    rows = [
        {"scores": shape, "design": design.kind} | error_rates(design, source, shape, runs, rng)
        for shape, source in settings
        for design in every
    ]
    rows += [
        {"scores": "normal", "design": "these texts"} | rates_for_these_texts(merges, runs, rng)
        for merges in ([3], [10], [2] * 4, [10] * 4, [3] * 10, [3, 10], [2, 3, 10, 10])
    ]
    worst = {"coverage": "min"} | {f"{count} methods": "max" for count in METHODS}
    found = pd.DataFrame(rows).groupby(["scores", "design"], sort=False).agg(worst)
    return found.loc[list(SHAPES)]


def power(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return the share of true differences that are found, and the false alarms beside them.

    Seven of 13 methods lead the rest by four standard errors. If the methods are `alike`, those on
    each side share most of their noise, as the settings of one method do.
    """
    rows, leads = {}, np.arange(13) < 7
    differ = np.not_equal(*(leads[side] for side in np.triu_indices(13, 1)))
    kinds = {"8 authors, all pairs": next(designs(8, rng)), "24 books": chains([1] * 20 + [4])}
    kinds["tracks, 1,260 problems"] = tracks(20, 60, 9, rng)
    for (kind, design), alike in itertools.product(kinds.items(), (False, True)):
        jackknife = design.jackknife()
        assert jackknife
        noise = design.noise(rng, SOURCES[-1], runs, 15)
        scores = noise[..., :13] + 3 * alike * noise[..., 13 + leads]
        error = jackknife.estimate(scores[..., 0] - scores[..., -1]).mean.std()
        by_holm, resampled = rejections(jackknife, scores + 4 * error * leads)
        rows[kind, "alike" if alike else "independent"] = {
            "found by Holm's test": by_holm[:, differ].mean(),
            "found by resampling": resampled[:, differ].mean(),
            "false alarms": resampled[:, ~differ].any(axis=1).mean(),
        }
    return pd.DataFrame(rows).T.rename_axis(["design", "methods"])


def collapses(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return the coverage where a score of 0.97 falls to 0.55 on one merge in ten."""
    rows = {}
    for authors, merges in ((2, 10), (2, 30), (4, 3), (8, 3)):
        design, row = Design("", list(itertools.combinations(range(authors), 2)), merges), {}
        collapsed = rng.random((len(design.group_of), runs)) < 0.1
        for question, source in zip(Question, (SOURCES[-1], SOURCES[2]), strict=True):
            if jackknife := design.jackknife(question):
                scores = np.where(collapsed, 0.55, 0.97) + 0.01 * design.noise(rng, source, runs)
                row[question.subject] = coverage(jackknife, scores, 0.928)
        rows[authors, merges] = row
    return pd.DataFrame(rows).T.rename_axis(["authors", "merges a pair"])


def main() -> None:
    """Print the tables, and fail if a stated error rate is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2000, help="simulated experiments a setting")
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    rates, found = worst_rates(runs, rng), power(runs, rng)
    for title, table in {
        "Coverage and false alarms in the worst setting of each design": rates,
        "Power": found,
        "Coverage where scores collapse": collapses(runs, rng),
    }.items():
        shown = (100 * table).map("{:.1f}".format, na_action="ignore").reset_index()
        print(f"{title}, in percent\n\n{to_markdown(shown)}")
    normal = rates.loc["normal"]
    alarms = max(normal.drop(columns="coverage").max(axis=None), found["false alarms"].max())
    most = ALPHA + TOLERANCE * np.sqrt(ALPHA * (1 - ALPHA) / runs)
    if max(1 - normal["coverage"].min(), alarms) > most:
        sys.exit("An error rate is missed.")


if __name__ == "__main__":
    main()
