"""The p-value of a suspected passage: its rank among like passages of one-writer texts."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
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
    OTHER_WORK: "the passage is from another of that writer's works",
    PIECES: "separate pieces are put together",
    ONE_WORK: "the passage is part of one continuous work",
}
"""The ways in which one person may have written it all."""
KINDS = ("older books", "articles", "speeches")
DISTANCES = {
    (): f"{BACKGROUND} {SUBJECT} evenly spread: log distance",
    (SUBJECT,): f"{BACKGROUND} function words and signs: log distance",
    (BACKGROUND,): "pairs: log distance",
    (BACKGROUND, SUBJECT): "pairs: log distance",
}
"""What each of the four rankings is without, and its distance between the parts of one work."""
SHARED_NAMES = f"{SUBJECT} {BACKGROUND} new names: cosine"
_COMPARED = 300
_OTHER_KIND = 6


@dataclass(frozen=True, eq=False)
class PassageRanking:
    """A network that scores how much a passage differs, and passages to rank a new one among.

    Each has its family, kind and `shape_of`. Its three `measures` are the network's score, its
    distance from the rest, and the names that it shares with the rest. They come from a network and
    a background that had not seen its writer. Those by a `GUEST` show the test's power, by whether
    they were `found`.
    """

    network: Network
    families: NDArray[np.str_]
    kinds: NDArray[np.str_]
    shapes: Floats
    measures: Floats
    found: Mask

    def test(
        self, measures: Floats, shape: Floats, kind: str | None, p_names: float | None = None
    ) -> SuspectTest:
        """Rank a passage in each family, and in each kind if that is unknown, and keep the worst.

        A mixture of the families would hide the false alarms on the hardest of them. But a passage
        that shares more names with the rest than separate works do is part of the same work, and
        need only be further from the rest than such parts are. `p_names` is that evidence, if it
        was taken before the names were removed.
        """
        gaps, kinds = np.square(self.shapes - shape).sum(axis=1), [kind] if kind else KINDS
        counts = {
            family: np.max(
                [(self.measures[self._near(gaps, family, k)] >= measures).sum(0) for k in kinds], 0
            ).tolist()
            for family in FAMILIES
        }
        family = max(counts, key=lambda family: counts[family][0])
        count, p_within = counts[family][0], p_value(counts[ONE_WORK][1])
        p_any, how = p_value(count), FAMILIES[family]
        if kind and p_names is None:
            p_names = p_value(counts[OTHER_WORK][2])
        if p_names is not None and max(p_within, p_names) < min(p_any, SuspectTest.LEVEL):
            count, p_any = counts[ONE_WORK][1], max(p_within, p_names)
            how = f"{FAMILIES[ONE_WORK]}, as the names in yours suggest that it is"
        which = f"mostly {kind}" if kind else "in other languages, since we have none in this one"
        return SuspectTest(
            p_value=p_any,
            p_within_work=p_within,
            p_shared_names=p_names,
            difference=float(measures[0]),
            n_as_different=count,
            n_compared=_COMPARED,
            compared_with=f"texts by one writer ({which}) in which {how}",
            power=float(np.mean([self.found[self._near(gaps, GUEST, k)] for k in kinds])),
        )

    def _near(self, gaps: Floats, family: str, kind: str) -> Indices:
        """Return the passages of a family that are nearest in kind and shape."""
        own, is_other = self._members[family, kind]
        return own[np.argpartition(gaps[own] + _OTHER_KIND * is_other, _COMPARED)[:_COMPARED]]

    @cached_property
    def _members(self) -> dict[tuple[str, str], tuple[Indices, Mask]]:
        """Each family's passages and, for each kind, whether they are of another."""
        own = {family: np.flatnonzero(self.families == family) for family in (*FAMILIES, GUEST)}
        return {(f, k): (own[f], self.kinds[own[f]] != k) for f in own for k in KINDS}

    def save(self, lacking: Sequence[str]) -> None:
        """Replace the bundled file of the ranking that lacks these statistics."""
        arrays = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        np.savez_compressed(_file(lacking), **arrays, **vars(self.network))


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


def prose_of(background: Background) -> str:
    """Return the kind of text that a bundled background was learnt from."""
    return KINDS[0 if background.kind == "literary" else 1 if background.language == "en" else 2]


def compare_with_rest(
    sentences: Sequence[str],
    suspected: Sequence[bool],
    p_shared_names: float | None = None,
    backgrounds: Sequence[Background] | None = None,
) -> SuspectTest:
    """Test the suspected sentences against the others, with and without their subject words.

    `p_shared_names` is that of the whole text, if these sentences are only what is left of it.
    The `backgrounds` to choose from are by default the bundled ones.
    """
    passage, rest = (list(compress(sentences, np.equal(suspected, side))) for side in (1, 0))
    try:
        sides = Sides.of(
            passage, rest, bundled().backgrounds if backgrounds is None else backgrounds
        )
    except TooLittleText as reason:
        return SuspectTest(reason=str(reason))
    statistics, kind = sides.statistics(), prose_of(sides.background) if sides.background else None

    def test(*lacking: str) -> SuspectTest:
        ranking = _bundled_ranking(lacking)
        (score,) = ranking.network.score({name: [value] for name, value in statistics.items()})
        measures = score, statistics[DISTANCES[lacking]], statistics.get(SHARED_NAMES, 0)
        shape = shape_of(statistics, stretches_of(suspected))
        return ranking.test(np.array(measures, np.float32), shape, kind, p_shared_names)

    lacking = () if kind else (BACKGROUND,)
    return replace(test(*lacking), without={"subject words": test(*lacking, SUBJECT).p_value})


@cache
def _bundled_ranking(lacking: Sequence[str]) -> PassageRanking:
    """Read what `PassageRanking.save` wrote."""
    with np.load(_file(lacking)) as stored:
        arrays = dict(stored)
    return PassageRanking(Network(*(arrays.pop(each.name) for each in fields(Network))), **arrays)


def _file(lacking: Sequence[str]) -> Path:
    """Return the file of the ranking that lacks these statistics."""
    return Path(__file__).parent / "data" / f"{'-no-'.join(['ranking', *lacking])}.npz"
