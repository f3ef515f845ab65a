"""Comparing a text's blocks, and groups of them, with the samples of candidate writers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.optimize import linear_sum_assignment

import sudmad_bench as sb
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of, windows_of
from sudmad_decomposers.style_hmm.background import (
    WINDOW,
    Background,
    UnusableBackground,
    learn_background,
)
from sudmad_decomposers.style_hmm.blocked import BlockedText
from sudmad_decomposers.style_hmm.features import Tokens
from sudmad_decomposers.style_hmm.network import Statistics
from sudmad_decomposers.style_hmm.similarity import cosines

_PARTS = 8
_SAMPLE_BLOCK = 300


@dataclass(frozen=True, eq=False)
class Samples:
    """The text's blocks and then the samples, as the `products` of their points in a background.

    `lengths` are theirs in windows. A point's product with itself is mostly noise, so `noise` has
    that part of it, and `squares` the part of its squared length that goes with it.
    """

    names: Sequence[str]
    products: Floats
    lengths: Floats
    noise: Floats
    squares: Floats
    background: Statistics

    @classmethod
    def of(cls, problem: sb.Problem, blocked: BlockedText) -> "Samples | None":
        """Measure a problem's samples. Returns None if it has none, or too few words to compare."""
        works = list(chain.from_iterable(problem.samples.values()))
        written = list(chain.from_iterable(works))
        background = written and (blocked.background or _own(problem.sentences, written))
        if not background:
            return None
        text, tokens = blocked.text, Tokens.of(written)
        work_of = np.repeat(np.arange(len(works)), list(map(len, works)))
        blocks = windows_of(tokens.lengths / _SAMPLE_BLOCK, work_of)
        ours = blocked.points
        if ours is None:
            ours = background.place(text.features.tokens, text.sections, blocked.blocks)
        points = np.vstack([ours, background.place(tokens, work_of, blocks)])
        lengths = np.append(blocked.lengths, np.bincount(blocks, tokens.lengths)) / WINDOW
        writers = np.repeat(np.arange(len(problem.samples)), [*map(len, problem.samples.values())])
        owners = writers[work_of[np.unique(blocks, return_index=True)[1]]]
        rows = members_of(np.append(np.arange(len(ours)), len(ours) + owners))
        noise = np.square(points).sum(axis=1)
        unit = noise.sum() / lengths.sum() + 1e-9
        return cls(
            list(problem.samples),
            background.products(rows @ points, rows @ lengths * WINDOW) / unit,
            rows @ lengths,
            rows @ noise / unit,
            rows @ lengths**2,
            blocked.describe_background(),
        )

    def nearness(self) -> Floats:
        """Return the cosine of each block with each sample."""
        return cosines(self.products)[: -len(self.names), -len(self.names) :]

    def describe_divisions(self, members: Floats) -> Statistics:
        """Describe how well the samples tell apart the groups of each of these divisions."""
        n_samples, count = len(self.names), members.shape[-1]
        own = self.lengths[:-n_samples]
        along = self.products[:-n_samples, -n_samples:] / np.sqrt(self.noise[-n_samples:] + 1e-9)
        lengths, whole = (own @ members)[..., None], along.sum(axis=0) / own.sum()
        near = members.swapaxes(1, 2) @ along / lengths
        lift = (near - whole) * np.sqrt(lengths)
        paired = [z[linear_sum_assignment(z, maximize=True)].sum() for z in lift.clip(0)]
        contrasts = lift - lift.mean(axis=2, keepdims=True) * (n_samples > 1)
        return {
            "log samples": np.log(n_samples),
            "sample match": np.array(paired),
            "sample gain": near.max(axis=2) * lengths[..., 0] @ np.ones(count) / own.sum()
            - whole.max(),
            "sample variance": np.log(np.square(contrasts).mean(axis=(1, 2)) + 1e-5),
            "distinct samples": np.array([len(set(z)) for z in near.argmax(axis=2).tolist()])
            / count,
        }

    def describe_pairs(self, members: Floats) -> Statistics:
        """Describe each pair of a group and a sample, group by group.

        `members` has the share of each block that is in each group.
        """
        n_samples, count = len(self.names), members.shape[1]
        both = np.zeros((len(self.lengths), count + n_samples))
        both[:-n_samples, :count], both[-n_samples:, count:] = members, np.eye(n_samples)
        products, lengths = both.T @ self.products @ both, self.lengths @ both + 1e-6
        means = products / np.outer(lengths, lengths)
        coherence = (np.diag(products) - self.noise @ both**2 + 0.02) / (
            lengths**2 - self.squares @ both**2 + 0.1
        )
        distances = np.log((coherence[:, None] + coherence - 2 * means).clip(0) + 0.01)
        found = dict(self.background) | {
            "log groups": np.log(count),
            "log samples": np.log(n_samples),
            "is whole": count == 1,
            "is only sample": n_samples == 1,
            "log group length": np.log(lengths[:count, None]),
            "log sample length": np.log(lengths[count:]),
            "group coherence": coherence[:count, None],
            "sample coherence": coherence[count:],
        }
        found |= self._agreement(members.T * self.lengths[:-n_samples] / lengths[:count, None])
        together = coherence[:count, None].clip(0) + coherence[count:].clip(0) + 0.02
        found["relative closeness"] = np.log(together) - distances[:count, count:]
        for name, matrix in {"cosine": cosines(products), "closeness": -distances}.items():
            found[name] = across = matrix[:count, count:]
            found |= {f"{name} over samples": _lead(across)} if n_samples > 1 else {}
            found |= {f"{name} over groups": _lead(across.T).T} if count > 1 else {}
        found |= (
            {"other groups": _mean_of_others(means[:count, :count])[:, None]} if count > 1 else {}
        )
        if n_samples > 1:
            found["other samples"] = _mean_of_others(means[count:, count:])
            found["distance to other samples"] = _mean_of_others(distances[count:, count:])
        return {name: np.broadcast_to(v, (count, n_samples)).ravel() for name, v in found.items()}

    def _agreement(self, weights: Floats) -> Statistics:
        """Describe how evenly each sample is near a group's blocks, which have these `weights`.

        A sample that is near only some of them may share just their subject.
        """
        near = self.nearness()
        found = {"share that is near": weights @ (near > 0), "spread": _spread(near, weights)}
        if len(self.names) > 1:
            lead = _lead(near)
            found["share that it leads"] = weights @ (lead > 0)
            found["steadiness of lead"] = weights @ lead / np.hypot(_spread(lead, weights), 0.01)
        return found


def _spread(values: Floats, weights: Floats) -> Floats:
    """Return the standard deviation of each column, for each row of weights."""
    return np.sqrt((weights @ values**2 - (weights @ values) ** 2).clip(0))


def _own(sentences: Sequence[str], samples: Sequence[str]) -> Background | None:
    """Return a background made of the samples and a like amount of the text, if they make one."""
    pooled = [*sentences[:: 1 + 2 * len(sentences) // len(samples)], *samples]
    parts = np.array_split(np.array(pooled, dtype=object), min(_PARTS, len(pooled)))
    try:
        found = learn_background({str(n): (tuple(p),) for n, p in enumerate(parts)}, least_tokens=0)
    except UnusableBackground:
        return None
    # Its leading directions tell these very writers apart, and its mean is their own.
    return replace(found, directions=found.directions[:0], mean_error=0.0)


def _lead(values: Floats) -> Floats:
    """Return each value less the greatest other in its row."""
    second, first = np.sort(values, axis=1).T[-2:, :, None]
    return values - np.where(values == first, second, first)


def _mean_of_others(matrix: Floats) -> Floats:
    """Return the mean of each row, without the diagonal."""
    return (matrix.sum(axis=1) - np.diag(matrix)) / (len(matrix) - 1)
