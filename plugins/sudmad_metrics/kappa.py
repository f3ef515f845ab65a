"""Cohen's kappa, for corpora in which the same named authors recur."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

import sudmad_bench as sb

_NO_ONE = 0


class CohenKappa(sb.CollectiveMetric):
    """Agreement on the authors' names over all problems' units, corrected so that chance is 0."""

    name = "cohen-kappa"
    worst = -1.0

    def observe(self, truth: sb.Truth, answer: sb.Decomposition) -> Sequence[float] | None:
        """A true author, a predicted one and their count of units, for each pair that occurs.

        A name is a positive code. In an answer without names, the nth commonest label is -n.
        """
        if truth.changes_only:
            return None
        labels = answer.labels.tolist()
        ranked = [label for label, _ in Counter(labels).most_common() if label != sb.UNASSIGNED]
        said = {
            label: _code(answer.name_of(label)) if any(answer.names) else -rank
            for rank, label in enumerate(ranked, 1)
        }
        names = truth.authors or [str(label) for label in range(truth.labels.max() + 1)]
        true = np.array(list(map(_code, names)))[truth.labels].tolist()
        cells = Counter(zip(true, (said.get(label, _NO_ONE) for label in labels), strict=True))
        return [number for pair, count in cells.items() for number in (*pair, count)]

    def combine(self, observations: Sequence[Sequence[float]]) -> float | None:
        if not observations:
            return None
        true, said, counts = np.concatenate(observations).reshape(-1, 3).T
        authors, author = np.unique(true, return_inverse=True)
        shares = np.bincount(author, counts) / counts.sum()
        if len(authors) < 2:
            return None
        by_size = authors[np.argsort(-shares, kind="stable")]
        ranks = (said < 0) & (-said <= len(authors))
        said[ranks] = by_size[-said[ranks].astype(int) - 1]
        nearest = authors.searchsorted(said).clip(max=len(authors) - 1)
        luck = np.where(authors[nearest] == said, shares[nearest], 0)
        # Otherwise withdrawing a wrong name would lower the chance agreement, and so pay.
        luck[said == _NO_ONE] = shares.max()
        agreement, chance = (np.average(each, weights=counts) for each in (true == said, luck))
        return max(self.worst, round(float((agreement - chance) / (1 - chance)), 12))


def _code(name: str | None) -> int:
    return _NO_ONE if name is None else 1 + zlib.crc32(name.casefold().encode(errors="replace"))
