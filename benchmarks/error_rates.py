"""Do the leaderboard's intervals and tests hold their stated error rates? A seeded simulation.

    python benchmarks/error_rates.py [--runs N]

A score is the sum of an effect for each of its authors, one for its group and one for its merge,
each drawn afresh for every method. The functions that judge the scores are the leaderboard's own.
It fails if, on normal effects, coverage is under 93% or false alarms are over 6%.
"""

import argparse
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.statistics import Jackknife, Numbers, beats, corrected, evidence_for
from sudmad_bench.report.tables import to_markdown

LEAST_COVERAGE, MOST_FALSE_ALARMS = 0.93, 0.06
METHODS = (2, 5, 13)
SOURCES = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0.5, 0.5)]
"""Standard deviations for an author, a group and a merge: each alone, and all together."""


@dataclass(frozen=True)
class Design:
    """Each group of authors, with its number of merges."""

    kind: str
    groups: list[tuple[int, ...]]
    merges: list[int]

    def jackknife(self, question: Question) -> Jackknife | None:
        """Return the leaderboard's jackknife, if these problems can answer the question."""
        names = np.repeat([",".join(map(str, group)) for group in self.groups], self.merges)
        problems = pd.DataFrame({"authors": names, "text_digest": range(len(names))})
        same = {"corpus": "c", "part": "", "merge_label": "m", "unit": "sentences"}
        return evidence_for(problems.assign(**same), [question]).jackknife

    def noise(self, rng: np.random.Generator, source: tuple[float, ...], *shape: int) -> Numbers:
        """Draw scores with mean 0 and a row a problem, from one of the `SOURCES`."""
        shares = np.zeros((len(self.groups), max(map(max, self.groups)) + 1))
        for row, group in zip(shares, self.groups, strict=True):
            row[list(group)] = 1 / len(group)
        author, group_effect, merge = source
        by_group = author * np.tensordot(shares, rng.normal(size=(shares.shape[1], *shape)), 1)
        if group_effect:
            by_group += group_effect * rng.normal(size=by_group.shape)
        scores = by_group.repeat(self.merges, axis=0)
        return scores + merge * rng.normal(size=scores.shape) if merge else scores


def designs(authors: int, rng: np.random.Generator) -> Iterator[Design]:
    """Yield even and uneven ways to group and merge so many authors."""
    pairs, fours = (list(itertools.combinations(range(authors), size)) for size in (2, 4))

    def some(groups: list[tuple[int, ...]], count: int) -> list[tuple[int, ...]]:
        return [groups[n] for n in rng.permutation(len(groups))[:count]]

    def equal(kind: str, groups: list[tuple[int, ...]]) -> Design:
        return Design(kind, groups, [2] * len(groups))

    yield equal("all pairs", pairs)
    yield equal("five pairs", some(pairs, 5))
    yield equal("groups of four", some(fours, 30))
    yield equal("pairs and fours", some(pairs, 10) + some(fours, 10))
    drawn = some(pairs, 2 * authors)
    yield Design("1 to 10 merges a pair", drawn, rng.integers(1, 11, len(drawn)).tolist())
    yield Design("one pair has half the merges", drawn, [len(drawn) - 1] + [1] * (len(drawn) - 1))
    hub = [*pairs[: authors - 1], pairs[-1]]
    yield equal("one author in all pairs but one", hub)


def coverage(jackknife: Jackknife, scores: Numbers, truth: float = 0) -> float:
    """Return how often the 95% interval holds the truth."""
    found = jackknife.estimate(scores)
    return float(np.mean((found.low <= truth) & (truth <= found.high)))


def verdicts(jackknife: Jackknife, scores: Numbers) -> np.ndarray:
    """Return which method beats which, in each simulated experiment."""
    return beats(scores.mean(axis=0), corrected(jackknife.pairs(scores)))


def false_alarms(jackknife: Jackknife, scores: Numbers) -> float:
    """Return how often any of some equally good methods is said to beat another."""
    return float(verdicts(jackknife, scores).any(axis=(-2, -1)).mean())


def error_rates(
    design: Design,
    question: Question,
    runs: int,
    rng: np.random.Generator,
    sources: list[tuple[float, float, float]] = SOURCES,
) -> Iterator[dict[str, float]]:
    """Yield the coverage and false alarms for each source of noise, if there is an interval."""
    if (jackknife := design.jackknife(question)) is None:
        return
    for source in sources:
        scores = design.noise(rng, source, runs, max(METHODS))
        if question == Question.THESE_TEXTS:
            # The groups stay as they are, and differ in their spread and in who wins on them.
            spread = np.repeat(rng.lognormal(0, 0.5, len(design.groups)), design.merges)
            fixed = design.noise(rng, (1, 1, 0), 1, max(METHODS))
            scores = spread[:, None, None] * scores + fixed - fixed.mean(axis=0)
        alarms = {count: false_alarms(jackknife, scores[..., :count]) for count in METHODS}
        yield {"coverage": coverage(jackknife, scores)} | {
            f"false alarms, {count} methods": rate for count, rate in alarms.items()
        }


def worst_rates(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return the worst rates of each kind of design, over its sizes and sources of noise."""
    rows = [
        {"question": "new authors", "design": design.kind} | rates
        for authors in (4, 5, 8, 16)
        for design in designs(authors, rng)
        for rates in error_rates(design, Question.NEW_AUTHORS, runs, rng)
    ]
    pairs = list(itertools.combinations(range(5), 2))
    for kind, merges in {
        "one pair": [[3], [10]],
        "four pairs": [[2] * 4, [3] * 4, [10] * 4],
        "ten pairs": [[2] * 10, [3] * 10, [10] * 10],
        "unequal merges": [[3, 10], [2, 3, 10, 10]],
    }.items():
        for counts in merges:
            design = Design(kind, pairs[: len(counts)], counts)
            [rates] = error_rates(design, Question.THESE_TEXTS, runs, rng, [(0, 0, 1)])
            rows.append({"question": "these texts", "design": kind} | rates)
    worst = {name: "min" if name == "coverage" else "max" for name in rates}
    return pd.DataFrame(rows).groupby(["question", "design"], sort=False).agg(worst)


def all_pairs(authors: int, merges: int) -> Design:
    """Return the design in which every pair of authors is merged equally often."""
    pairs = list(itertools.combinations(range(authors), 2))
    return Design("all pairs", pairs, [merges] * len(pairs))


def power(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return how often a method that trails the rest is beaten, by its gap in authors' spreads."""
    rows = {}
    for authors, count in itertools.product((4, 5, 8, 16), (2, 13)):
        design = all_pairs(authors, 3)
        jackknife = design.jackknife(Question.NEW_AUTHORS)
        assert jackknife
        scores, last = design.noise(rng, SOURCES[-1], runs, count), np.eye(count)[-1]
        rows[authors, count] = {
            f"gap {gap}": verdicts(jackknife, scores - gap * last)[..., -1].any(axis=-1).mean()
            for gap in (1, 2, 4, 8)
        }
    return pd.DataFrame(rows).T.rename_axis(["authors", "methods"])


def awkward_scores(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return the coverage where 0.97 falls to 0.55 on one merge in ten, or scores are skewed."""
    rows = {}
    for authors, merges in ((2, 10), (2, 30), (2, 100), (4, 3), (4, 10), (5, 10), (8, 3), (16, 3)):
        design, row = all_pairs(authors, merges), {}
        collapsed = rng.random((sum(design.merges), runs)) < 0.1
        for question, source in zip(Question, (SOURCES[-1], SOURCES[2]), strict=True):
            if jackknife := design.jackknife(question):
                scores = np.where(collapsed, 0.55, 0.97) + 0.01 * design.noise(rng, source, runs)
                row[f"collapses, {question.subject}"] = coverage(jackknife, scores, 0.928)
        if jackknife := design.jackknife(Question.NEW_AUTHORS):
            skewed = expit(3 + design.noise(rng, SOURCES[-1], runs))
            row["skewed, new authors"] = coverage(jackknife, skewed, skewed.mean())
        rows[authors, merges] = row
    return pd.DataFrame(rows).T.rename_axis(["authors", "merges a pair"])


def main() -> None:
    """Print the tables, and fail if a stated error rate is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5000, help="simulated experiments a setting")
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    rates = worst_rates(runs, rng)
    for title, table in {
        "The worst setting of each design": rates,
        "Power": power(runs, rng),
        "Coverage on awkward scores": awkward_scores(runs, rng),
    }.items():
        shown = (100 * table).map("{:.1f}".format, na_action="ignore").reset_index()
        print(f"{title}, in percent\n\n{to_markdown(shown)}")
    alarms = rates.drop(columns="coverage").max(axis=None)
    if rates["coverage"].min() < LEAST_COVERAGE or alarms > MOST_FALSE_ALARMS:
        sys.exit("An error rate is missed.")


if __name__ == "__main__":
    main()
