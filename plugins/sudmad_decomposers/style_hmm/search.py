"""Many starts of a small Gaussian HMM over blocks, ranked by how cleanly each divides them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from sudmad_bench.model import Labels
from sudmad_decomposers.shared.hmm import Floats
from sudmad_decomposers.shared.mixture import spherical_mixture
from sudmad_decomposers.style_hmm.block_hmm import BlockHmm
from sudmad_decomposers.style_hmm.likeness import Likeness
from sudmad_decomposers.style_hmm.settings import Settings
from sudmad_decomposers.style_hmm.text import Text

SPARE_DIRECTIONS = 12
_SPARE_GROUPS = 3
_MANY_GROUPS = 20
_PRESENCE = 3.0
_ENOUGH_SHARE, _ENOUGH_SENTENCES = 0.25, 200
_RIDGE = 0.07
_BLUNT_RIDGE = 10.0
_LEAST_NOISE, _MOST_NOISE, _SENTENCES_A_NOISE = 0.2, 2.3, 110
_TRUSTED_BLOCKS = 100
_BREAK_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class Split:
    """A label a block. Of two splits into as many groups, the one with more `merit` is better.

    `clarity` is the squared distance between the two closest groups, in standard deviations.
    """

    labels: Labels
    merit: float
    clarity: float


def find_splits(
    text: Text, likeness: Likeness, n_groups: int, settings: Settings, rng: np.random.Generator
) -> list[Split]:
    """One split a start, best first."""
    model = _block_hmm(text, likeness, n_groups, settings)
    splits = []
    # A start's cost grows steeply with the groups, so that very many groups get fewer starts.
    for start in range(math.ceil(settings.starts * min(1, (_MANY_GROUPS / n_groups) ** 2))):
        shares, rate = model.fit(_random_start(model, n_groups + start % (_SPARE_GROUPS + 1), rng))
        while shares.shape[1] > n_groups:
            shares, rate = model.fit(_merge_two(model, shares, rng))
        means, sizes, within = model.groups(shares)
        merit = _merit(model, shares, within, rate)
        if text.n_authors:
            merit += _presence(text, sizes)
        splits.append(Split(shares.argmax(axis=1), merit, closest_pair(means, within)))
    return sorted(splits, key=lambda split: -split.merit)


def leading_split(likeness: Likeness, n_groups: int, rng: np.random.Generator) -> Labels:
    """Groups along the strongest directions alone, whether or not they are clean or lasting."""
    if n_groups == 2:
        return (likeness.axes[:, 0] > 0).astype(np.int64)
    return spherical_mixture(likeness.axes[:, : n_groups - 1], n_groups, rng)


def closest_pair(means: Floats, within: Floats) -> float:
    """The least squared Mahalanobis distance between two of the `means`."""
    return float(pdist(means @ np.linalg.cholesky(np.linalg.inv(within)), "sqeuclidean").min())


def _block_hmm(text: Text, likeness: Likeness, n_groups: int, settings: Settings) -> BlockHmm:
    sizes, strengths = likeness.sizes, likeness.strengths[: n_groups + SPARE_DIRECTIONS]
    unit = strengths[: n_groups - 1].mean() / len(sizes)
    points = likeness.axes[:, : len(strengths)] * np.sqrt(strengths / unit / sizes[:, None])
    # Noise makes faint differences count for little against the cost of changing author.
    noise = _LEAST_NOISE + (len(text) / _SENTENCES_A_NOISE if text.documents is None else 0)
    ridge = (_RIDGE if settings.prefer_clean else _BLUNT_RIDGE) + min(noise, _MOST_NOISE) / unit
    proneness = text.breaks[likeness.blocks.starts] + _BREAK_FLOOR
    return BlockHmm(
        np.ascontiguousarray(points),
        sizes,
        np.diag(strengths / unit / len(sizes) + ridge),
        proneness / proneness.mean(),
        ordered=text.documents is None,
    )


def _random_start(model: BlockHmm, n_groups: int, rng: np.random.Generator) -> Floats:
    centres = model.points[rng.integers(len(model.points), size=n_groups)]
    if rng.random() < 1 / 3:
        centres = rng.standard_normal(centres.shape) / np.sqrt(np.diag(model.spread))
    return np.eye(n_groups)[(model.points @ centres.T).argmax(axis=1)]


def _merge_two(model: BlockHmm, shares: Floats, rng: np.random.Generator) -> Floats:
    """Join two close groups. Chance has a say, so that starts explore different joins."""
    means, totals, within = model.groups(shares)
    if rng.random() < 0.5:
        means = means @ np.linalg.cholesky(np.linalg.inv(within))
    costs = np.square(means[:, None] - means).sum(axis=2) / (1 / totals[:, None] + 1 / totals)
    costs *= rng.lognormal(0, 0.4, costs.shape)
    np.fill_diagonal(costs, np.inf)
    kept, dropped = divmod(int(costs.argmin()), len(costs))
    shares[:, kept] += shares[:, dropped]
    return np.ascontiguousarray(np.delete(shares, dropped, axis=1))


def _merit(model: BlockHmm, shares: Floats, within: Floats, rate: float) -> float:
    """The log-likelihood gained by giving each group its own mean, less a cost for changes.

    The groups share a full covariance, so cutting a continuum, such as that from narration to
    dialogue, gains little. In a long text few changes are no sign of authors: periods have fewer.
    """
    n_blocks, n_groups = shares.shape
    shrinkage = np.linalg.slogdet(model.spread)[1] - np.linalg.slogdet(within)[1]
    cost = 0.0
    if model.ordered:
        change = np.minimum(0.5, rate * model.proneness[1:])
        changed = np.diff(shares.argmax(axis=1)) != 0
        cost = -np.log(np.where(changed, change / (n_groups - 1), 1 - change)).sum()
    return float(n_blocks / 2 * shrinkage - min(1, _TRUSTED_BLOCKS / n_blocks) * cost)


def _presence(text: Text, sizes: Floats) -> float:
    """A log prior for a known count: every author wrote something, so no group is nearly empty."""
    enough = min(_ENOUGH_SHARE, _ENOUGH_SENTENCES / len(text))
    return float(_PRESENCE * np.log(np.minimum(1, sizes / sizes.sum() / enough + 0.02)).sum())
