"""Tracks: what ranks each one, and how much each problem weighs in a mean."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sudmad_bench.support.resources import defaults

OVERALL = "overall"
"""The track, and the metric, of the leaderboard that averages the tracks."""
HALVES = ("one author", "several authors")


class Track(NamedTuple):
    """A track as `defaults.toml` declares it. Any other is ranked by its task's usual metric."""

    count_given: bool | None = None
    rank_by: str = ""
    beside: Sequence[str] = ()
    halves: bool = False


@cache
def declared_tracks() -> dict[str, Track]:
    """Return the declared tracks by name, in order."""
    return {name: Track(**table) for name, table in defaults()["tracks"].items()}


def track_named(name: str) -> Track:
    """Return a track's declaration, which is empty if it has none."""
    return declared_tracks().get(name, Track())


def in_order(names: Iterable[str]) -> list[str]:
    """Return each name once: no track, the declared tracks, any others, and then the overall."""
    first, given = ["", *declared_tracks()], set(names)
    every = [*first, *sorted(given - {*first, OVERALL}), OVERALL]
    return [name for name in every if name in given]


def with_strata(trials: pd.DataFrame) -> pd.DataFrame:
    """Add `half`, and `counts_for`: the track for which a trial counts in the overall figure.

    A trial counts for none if its method was told the count and should not be, or the reverse.
    Nor do those of an undeclared track that mixes tasks.
    """
    track = trials["track"]
    halved = track.isin([name for name, own in declared_tracks().items() if own.halves])
    given = track.map({name: own.count_given for name, own in declared_tracks().items()})
    kinds = trials.groupby("track")[["unit", "count_given", "changes_only"]].transform("nunique")
    counts = np.where(given.isna(), kinds.max(axis="columns") == 1, given == trials["count_given"])
    return trials.assign(
        half=np.where(halved, np.where(trials["n_authors"] == 1, *HALVES), ""),
        counts_for=track.where(counts, ""),
    )


def lacking_half(problems: pd.DataFrame) -> str | None:
    """Return the half of their track that these problems lack, if they lack one."""
    lacking = set(HALVES).difference(problems["half"])
    return lacking.pop() if len(lacking) == 1 else None


def weights_of(problems: pd.DataFrame) -> NDArray[np.float64]:
    """Return weights that sum to 1: equal for tracks, their halves, and the problems of a half.

    A half of a track, or a track without halves, is a stratum.
    """
    halves = problems.groupby("counts_for")["half"].transform("nunique")
    alike = problems.groupby(["counts_for", "half"])["half"].transform("size")
    return (1 / (problems["counts_for"].nunique() * halves * alike)).to_numpy(np.float64)
