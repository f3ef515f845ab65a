"""The p-value of a suspected passage: its rank among like passages of one-writer texts."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sudmad_bench.model import Indices, SuspectTest
from sudmad_decomposers.shared.base import Floats, Mask
from sudmad_decomposers.style_hmm.background import Background
from sudmad_decomposers.style_hmm.fitted import bundled
from sudmad_decomposers.style_hmm.network import Network
from sudmad_decomposers.style_hmm.suspect.sides import BACKGROUND, SUBJECT, Sides, TooLittleText

ONE_WORK, OTHER_WORK, PIECES, GUEST = "one work", "other work", "pieces", "guest"
FAMILIES = {
    OTHER_WORK: "the passage comes from another work by the same writer",
    PIECES: "the writer's separate pieces are put together",
    ONE_WORK: "the passage is part of one continuous work",
}
"""The ways in which one person may have written it all."""
KINDS = ("older books", "articles", "speeches")
LACKING = ((), (SUBJECT,), (BACKGROUND,), (BACKGROUND, SUBJECT))
"""What the statistics of each of the four rankings are without."""
_COMPARED = 300
_OTHER_KIND = 6


@dataclass(frozen=True, eq=False)
class PassageRanking:
    """A network that scores how much a passage differs, and passages to rank a score among.

    Each has its family, kind and `shape_of`, and a score from a network and a background that had
    not seen its writer. Those by a `GUEST` show the test's power, by whether they were `found`.
    """

    network: Network
    families: NDArray[np.str_]
    kinds: NDArray[np.str_]
    shapes: Floats
    scores: Floats
    found: Mask

    def test(self, score: float, shape: Floats, kind: str | None) -> SuspectTest:
        """Rank a score in each family, and in each kind if that is unknown, and keep the worst.

        A mixture of the families would hide the false alarms on the hardest of them.
        """
        distances = np.square(self.shapes - shape).sum(axis=1)
        kinds = [kind] if kind else KINDS
        counts = {
            (family, each): int(
                (self.scores[self._nearest(distances, family, each)] >= score).sum()
            )
            for family in FAMILIES
            for each in kinds
        }
        family, hardest = max(counts, key=counts.__getitem__)
        guests = np.hstack([self._nearest(distances, GUEST, each) for each in kinds])
        return SuspectTest(
            p_value=p_value(counts[family, hardest]),
            p_within_work=p_value(max(counts[ONE_WORK, each] for each in kinds)),
            difference=score,
            n_as_different=counts[family, hardest],
            n_compared=_COMPARED,
            compared_with=f"one-writer texts, mostly {hardest}, where {FAMILIES[family]}",
            power=float(self.found[guests].mean()),
        )

    def _nearest(self, distances: Floats, family: str, kind: str) -> Indices:
        """Return the passages of a family that are nearest in kind and shape."""
        own = np.flatnonzero(self.families == family)
        costs = distances[own] + _OTHER_KIND * (self.kinds[own] != kind)
        return own[np.argsort(costs, kind="stable")[:_COMPARED]]

    def save(self, lacking: Sequence[str]) -> None:
        """Replace the bundled file of the ranking that lacks these statistics."""
        arrays = {**vars(self), **vars(self.network)}
        del arrays["network"]
        np.savez_compressed(_file(lacking), **arrays)


def p_value(as_different: int) -> float:
    """Return (k + 1 + √k) / (n + 1), where k of n passages differ as much.

    The root is one standard error, since those passages come from a limited number of writers.
    """
    return min(1.0, (as_different + 1 + as_different**0.5) / (_COMPARED + 1))


def shape_of(statistics: dict[str, float], stretches: int) -> Floats:
    """Return a passage's length, that of the rest and its number of runs, as a point."""
    runs = np.log(min(stretches, 8))
    return np.array([statistics["log passage"], 0.6 * statistics["log rest"], 0.3 * runs])


def stretches_of(suspected: Sequence[bool] | Mask) -> int:
    """Return the number of runs of suspected sentences."""
    return int(np.count_nonzero(np.diff(np.array(suspected, int), prepend=0) > 0))


def kind_of(background: Background) -> str:
    """Return the kind of text that a bundled background was learnt from."""
    return KINDS[0 if background.kind == "literary" else 1 if background.language == "en" else 2]


def compare_with_rest(
    sentences: Sequence[str],
    suspected: Sequence[bool],
    backgrounds: Sequence[Background] | None = None,
) -> SuspectTest:
    """Test the suspected sentences against the others, with and without their subject words.

    The `backgrounds` to choose from are by default the bundled ones.
    """
    passage, rest = (list(compress(sentences, np.equal(suspected, side))) for side in (1, 0))
    try:
        sides = Sides.of(
            passage, rest, bundled().backgrounds if backgrounds is None else backgrounds
        )
    except TooLittleText as reason:
        return SuspectTest(reason=str(reason))
    statistics, kind = sides.statistics(), sides.background and kind_of(sides.background)
    shape, row = (
        shape_of(statistics, stretches_of(suspected)),
        {n: [v] for n, v in statistics.items()},
    )
    full, plain = (
        ranking.test(float(ranking.network.score(row)[0]), shape, kind)
        for ranking in map(_bundled_ranking, LACKING[:2] if kind else LACKING[2:])
    )
    return replace(full, without={"subject words": plain.p_value})


@cache
def _bundled_ranking(lacking: Sequence[str]) -> PassageRanking:
    """Read what `PassageRanking.save` wrote."""
    with np.load(_file(lacking)) as stored:
        arrays = dict(stored)
    return PassageRanking(Network(*(arrays.pop(each.name) for each in fields(Network))), **arrays)


def _file(lacking: Sequence[str]) -> Path:
    """Return the file of the ranking that lacks these statistics."""
    return Path(__file__).parent / "data" / f"{'-no-'.join(['ranking', *lacking])}.npz"
