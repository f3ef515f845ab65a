"""Segmenting and merging by the marginal likelihood of a Dirichlet-multinomial word model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln

from sudmad_bench.model import Indices, Labels
from sudmad_bench.support.kernels import kernel
from sudmad_decomposers.shared.base import Floats


@dataclass(frozen=True, eq=False)
class MarginalLikelihood:
    """Tables of the log-likelihood of N tokens from V words, under a Dirichlet prior α.

    It is log Γ(Vα) - log Γ(N + Vα), which is `by_length[N]`, plus the sum over the words' counts n
    of log Γ(n + α) - log Γ(α), which is `by_count[n]`.
    """

    by_count: Floats
    by_length: Floats

    @classmethod
    def for_text(cls, counts: sparse.csr_array, concentration: float) -> "MarginalLikelihood":
        """Make tables that are long enough for any part of this text."""
        word_counts = np.arange(counts.sum(axis=0).max(initial=0) + 1)
        lengths = np.arange(counts.sum() + 1)
        total = concentration * max(1, counts.shape[1])
        return cls(
            gammaln(word_counts + concentration) - gammaln(concentration),
            gammaln(total) - gammaln(lengths + total),
        )

    def gains(self, clusters: sparse.csr_array, samples: sparse.csr_array) -> Floats:
        """Return what joining each cluster (a row) to each sample (a column) adds to the total."""
        own, theirs = clusters.sum(axis=1)[:, None], samples.sum(axis=1)
        gains = self.by_length[own + theirs] - self.by_length[own] - self.by_length[theirs]
        entries, table = clusters.tocoo(), self.by_count
        for column, counts in enumerate(samples.toarray()[:, entries.col]):
            by_word = table[entries.data + counts] - table[entries.data] - table[counts]
            gains[:, column] += np.bincount(entries.row, by_word, len(gains))
        return gains


def segment(
    counts: sparse.csr_array, likelihood: MarginalLikelihood, penalty: float, longest: int
) -> Indices:
    """Return the segments' first sentences in the likeliest segmentation, less `penalty` apiece."""
    # Unsigned, which spares the compiled loop a test for negative indices.
    tokens = np.repeat(counts.indices, counts.data).astype(np.uint32)
    offsets = np.append(0, np.cumsum(counts.sum(axis=1))).astype(np.int64)
    seen = np.zeros(counts.shape[1], dtype=np.uint32)
    last_start = _last_starts(
        tokens, offsets, seen, np.diff(likelihood.by_count), likelihood.by_length, penalty, longest
    )
    starts = [last_start[-1]]
    while starts[-1]:
        starts.append(last_start[starts[-1]])
    return np.array(starts[::-1])


def merge(
    segments: sparse.csr_array,
    likelihood: MarginalLikelihood,
    n_clusters: int | None,
    tolerance: float = 0.0,
) -> Labels:
    """Join the pair that gains most, until `n_clusters` are left or, with None, no pair gains.

    Clusters of m and n tokens gain a further `tolerance` × mn / (m + n), since the evidence for any
    fixed difference between two texts grows in that proportion.
    """
    n_segments = segments.shape[0]
    by_word = segments.tocsc()
    firsts, holders, counts = (
        part.astype(np.int64) for part in (by_word.indptr, by_word.indices, by_word.data)
    )
    ends = firsts[1:].copy()
    words = np.split(segments.indices.astype(np.int64), segments.indptr[1:-1])
    lengths = segments.sum(axis=1).astype(np.int64)
    alive = np.ones(n_segments, dtype=bool)

    def gains_with(kept: int, absorbed: int) -> Floats:
        gains = np.zeros(n_segments)
        _absorb(
            kept, absorbed, words[kept], firsts, ends, holders, counts, likelihood.by_count, gains
        )
        others = alive & (np.arange(n_segments) != kept)
        own, theirs, table = lengths[kept], lengths[others], likelihood.by_length
        gains[others] += table[own + theirs] - table[own] - table[theirs]
        gains[others] += tolerance * own * theirs / np.maximum(own + theirs, 1)
        return np.where(others, gains, -np.inf)

    gains = np.array([gains_with(cluster, -1) for cluster in range(n_segments)])
    partner = gains.argmax(axis=1)
    clusters = np.arange(n_segments)
    for _ in range(n_segments - (n_clusters or 1)):
        best = gains[np.arange(n_segments), partner]
        if n_clusters is None and best.max() <= 0:
            break
        kept = int(best.argmax())
        absorbed = int(partner[kept])
        clusters[clusters == absorbed] = kept
        words[kept] = np.union1d(words[kept], words[absorbed])
        lengths[kept] += lengths[absorbed]
        alive[absorbed] = False
        gains[absorbed] = gains[:, absorbed] = -np.inf
        gains[kept] = gains[:, kept] = gains_with(kept, absorbed)
        stale = alive & ((partner == kept) | (partner == absorbed) | (gains[kept] > best))
        partner[stale] = gains[stale].argmax(axis=1)
    return np.unique(clusters, return_inverse=True)[1]


@kernel()
def _last_starts(
    tokens: NDArray[np.uint32],
    offsets: Indices,
    seen: NDArray[np.uint32],
    by_repeat: Floats,
    by_length: Floats,
    penalty: float,
    longest: int,
) -> Indices:
    """Return for each j where the last segment starts in the best segmentation of j sentences."""
    n_sentences = len(offsets) - 1
    best = np.zeros(n_sentences + 1)
    last_start = np.zeros(n_sentences + 1, np.int64)
    for stop in range(1, n_sentences + 1):
        earliest, words, top = max(0, stop - longest), 0.0, -np.inf
        for start in range(stop - 1, earliest - 1, -1):
            for word in tokens[offsets[start] : offsets[start + 1]]:
                words += by_repeat[seen[word]]
                seen[word] += 1
            score = best[start] + words + by_length[offsets[stop] - offsets[start]] - penalty
            if score >= top:
                top, last_start[stop] = score, start
        best[stop] = top
        for word in tokens[offsets[earliest] : offsets[stop]]:
            seen[word] = 0
    return last_start


@kernel()
def _absorb(
    kept: int,
    absorbed: int,
    words: Indices,
    firsts: Indices,
    ends: Indices,
    holders: Indices,
    counts: Indices,
    by_count: Floats,
    gains: Floats,
) -> None:
    """Move `absorbed`'s counts to `kept`, and add to `gains` what its words gain with each other.

    Word w is held by the clusters `holders[firsts[w]:ends[w]]`, with those `counts`.
    """
    for word in words:
        own, end = 0, firsts[word]
        for entry in range(firsts[word], ends[word]):
            if holders[entry] == kept or holders[entry] == absorbed:
                own += counts[entry]
            else:
                holders[end], counts[end] = holders[entry], counts[entry]
                end += 1
        for entry in range(firsts[word], end):
            theirs = counts[entry]
            gains[holders[entry]] += by_count[own + theirs] - by_count[own] - by_count[theirs]
        holders[end], counts[end], ends[word] = kept, own, end + 1
