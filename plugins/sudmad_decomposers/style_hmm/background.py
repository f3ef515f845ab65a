"""A background: how other writers of a text's language and kind use the common features.

It gives a passage a point in a space where the mean writer is at the origin. So two passages whose
points have a high cosine depart from other writers in the same way.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices, Writings
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of, pool, windows_of
from sudmad_decomposers.shared.mixture import unit_rows
from sudmad_decomposers.style_hmm.features import Tokens

LEAST_WRITERS, LEAST_TOKENS = 3, 3000
WINDOW = 1000
"""The tokens within which a feature's uses count as one burst. Rates are for as many tokens."""
_FEATURES, _DIRECTIONS, _COMMON_WORDS = 12_000, 24, 300
_SAME_LANGUAGE = 0.55
_WRITERS_A_DIRECTION = 4
_RARE = 0.1
PLAIN_SIGNS = str.maketrans("“”„«»‘’–", 5 * '"' + "''—")


class UnusableBackground(Exception):
    """A background that cannot be learnt. The message gives the reason, as a clause."""


@dataclass(frozen=True, eq=False)
class Background:
    """The common features of some writers, with the mean rate and the weight of each.

    The features are the `tokens`, commonest first, and then the `pairs`, each of which is written
    as first * len(tokens) + second. `directions` are those in which texts differ most, as dialogue
    does from narration, scaled by the root of the share of each that is taken out. `mean_error` is
    the expected squared distance from these writers' mean to that of all writers. A bundled
    background says which `language` and `kind` of prose it has.
    """

    tokens: Sequence[str]
    pairs: Indices
    rates: Floats
    weights: Floats
    directions: Floats
    mean_error: float
    cosine_within_works: float
    language: str = ""
    kind: str = ""

    @cached_property
    def _words(self) -> dict[str, float]:
        """The rates of the commonest words."""
        words = [pair for pair in zip(self.tokens, self.rates, strict=False) if pair[0].isalpha()]
        return dict(words[:_COMMON_WORDS])

    def affinity(self, rates: Mapping[str, float]) -> float:
        """Return how alike a text's common words are to these: about 1 for a text of this kind.

        It is Bhattacharyya's coefficient, Σ √(p q) / Σ p, for the background's rates p.
        """
        ours = np.array([*self._words.values()], dtype=float)
        return float(
            np.sqrt(ours * [rates.get(word, 0) for word in self._words]).sum() / ours.sum()
        )

    def place(self, text: Tokens, sections: Indices, blocks: Indices) -> Floats:
        """Return a point for each block. A group's point is the sum of those of its blocks."""
        counts = pool(_count(text, self.tokens, self.pairs), blocks)
        sizes = np.bincount(blocks, text.lengths) / WINDOW
        windows = windows_of(sizes, sections[np.unique(blocks, return_index=True)[1]])
        totals = pool(counts, windows)
        kept = _damped(totals, members_of(windows) @ sizes, self.rates)
        kept.data /= totals.data
        points = counts.multiply(kept[windows]).astype(np.float32).toarray()
        points -= sizes.astype(np.float32)[:, None] * self.rates.astype(np.float32)
        points *= self.weights.astype(np.float32)
        directions = self.directions.astype(np.float32)
        return points - (points @ directions.T) @ directions

    def products(self, points: Floats, tokens: Floats) -> Floats:
        """Return the inner products of points with so many `tokens`, near 0 for unrelated writers.

        All points share the error of the mean, which is greater for a background of few writers.
        """
        shared = float(self.mean_error) * np.outer(tokens, tokens) / WINDOW**2
        found = (points @ points.T).astype(np.float64)
        return found - shared * (1 - np.eye(len(found)))


def nearest_background(
    text: Tokens, backgrounds: Iterable[Background]
) -> tuple[Background | None, float]:
    """Return the background most like a text and its affinity, or None if none suits it."""
    uses = np.bincount(text.numbers, minlength=len(text.vocabulary)) * WINDOW / len(text.numbers)
    rates = dict(zip(text.vocabulary, uses.tolist(), strict=True))
    found = [(background, background.affinity(rates)) for background in backgrounds]
    # A short text lacks some common words by chance.
    enough = _SAME_LANGUAGE * len(text.numbers) / (len(text.numbers) + 200)
    best = max(found, key=lambda pair: pair[1], default=(None, 0.0))
    return best if best[1] > enough else (None, 0.0)


def learn_background(writings: Writings, least_tokens: int = LEAST_TOKENS) -> Background:
    """Learn a background from each writer's works.

    A feature with rate λ has the weight 1 / (b √(λ + 0.1)), where b is its burstiness.
    """
    works = [(writer, work) for writer, own in enumerate(writings.values()) for work in own]
    text = Tokens.of(list(chain.from_iterable(work for _, work in works)))
    work_of = np.repeat(np.arange(len(works)), [len(work) for _, work in works])
    writer_of = np.array([writer for writer, _ in works])
    amounts = np.bincount(writer_of[work_of], text.lengths)
    if (amounts >= least_tokens).sum() < LEAST_WRITERS:
        raise UnusableBackground(
            f"it needs {LEAST_WRITERS} writers with {LEAST_TOKENS:,} words each, and has"
            f" {(amounts >= least_tokens).sum()}"
        )
    tokens, pairs = _common_features(text, writer_of[work_of])
    windows = windows_of(text.lengths / WINDOW, work_of)
    counts = pool(_count(text, tokens, pairs), windows)
    sizes = np.bincount(windows, text.lengths) / WINDOW
    raw = counts.sum(axis=0) / sizes.sum()
    damped = _damped(counts, sizes, raw)
    rates = damped.sum(axis=0) / sizes.sum()

    # A feature is bursty if it is in fewer windows than its rate would put it in by chance.
    present = np.bincount(counts.indices, minlength=len(rates)) / len(sizes)
    implied = -np.log1p(-np.minimum(present, 0.99)) / sizes.mean()
    burstiness = np.where(present > 0.9, 1, np.maximum(1, (raw + 0.002) / (implied + 0.002)))
    surplus = damped.astype(np.float32).toarray()
    surplus -= sizes.astype(np.float32)[:, None] * rates.astype(np.float32)
    surplus /= np.sqrt(sizes, dtype=np.float32)[:, None]
    weights = 1 / burstiness / np.sqrt(rates + _RARE)
    surplus *= weights.astype(np.float32)
    count = min(_DIRECTIONS, 1 + len(writings) // _WRITERS_A_DIRECTION)
    directions = _leading_directions(surplus, count)
    works_of_windows = work_of[np.unique(windows, return_index=True)[1]]
    error = _mean_error(surplus, sizes, writer_of[works_of_windows], directions)
    within = (
        _cosine_within_works(surplus, works_of_windows) - error / np.square(surplus).sum(1).mean()
    )
    return Background(tokens, pairs, rates, weights, directions, error, float(within))


def _mean_error(surplus: Floats, sizes: Floats, writers: Indices, directions: Floats) -> float:
    """Return the variance of the mean point, from how far each writer pulls it."""
    members = members_of(writers)
    pulls = (members * np.sqrt(sizes).astype(np.float32)) @ surplus / sizes.sum()
    pulls -= (pulls @ directions.T) @ directions
    return float(np.square(pulls).sum(axis=1) @ (1 / (1 - members @ sizes / sizes.sum())))


def _cosine_within_works(points: Floats, works: Indices) -> float:
    """Return the mean cosine of two windows of one work, or NaN if no work has two."""
    sums, sizes = members_of(works) @ unit_rows(points), np.bincount(works)
    pairs = (sizes * (sizes - 1)).sum()
    return float((np.square(sums).sum() - len(works)) / pairs) if pairs else np.nan


def _common_features(text: Tokens, writers: Indices) -> tuple[list[str], Indices]:
    """Return the tokens and pairs that most writers use. `writers` has each sentence's."""
    spellings, plain = np.unique(
        [t.translate(PLAIN_SIGNS)[:30] for t in text.vocabulary], return_inverse=True
    )
    numbers, width = plain[text.numbers], len(spellings)
    keys, features = np.unique(
        np.append(numbers[:-1], width + numbers[:-1] * width + numbers[1:]), return_inverse=True
    )
    users = np.tile(np.repeat(writers, text.lengths), 2)
    reach = np.diff(sparse.csr_array((np.ones(len(users)), (features, users))).indptr)
    # A pair is never used by more writers than its tokens are, and the stable sort puts them first.
    chosen = np.argsort(-reach, kind="stable")[:_FEATURES]
    chosen = chosen[reach[chosen] >= LEAST_WRITERS]
    chosen = keys[chosen[np.argsort(-np.bincount(features)[chosen], kind="stable")]]
    singles = chosen[chosen < width]
    if sum(map(str.isalpha, spellings[singles])) < _DIRECTIONS:
        raise UnusableBackground("its writers share too few words, and may differ in language")
    position = np.zeros(width, np.int64)
    position[singles] = np.arange(len(singles))
    first, second = position[np.array(np.divmod(chosen[chosen >= width] - width, width))]
    return spellings[singles].tolist(), np.sort(first * len(singles) + second)


def _count(text: Tokens, tokens: Sequence[str], pairs: Indices) -> sparse.csr_array:
    """Return how often each sentence has each of these tokens, and then each of these pairs."""
    position = {token: at for at, token in enumerate(tokens)}
    position |= {
        chr(odd): position[chr(to)] for odd, to in PLAIN_SIGNS.items() if chr(to) in position
    }
    unknown = len(tokens)
    numbers = np.array([position.get(token, unknown) for token in text.vocabulary])[text.numbers]
    column_of_pair = np.zeros((unknown + 1, unknown + 1), np.int16)
    column_of_pair[np.divmod(pairs, unknown)] = unknown + np.arange(len(pairs))
    columns = np.column_stack([numbers[:-1], column_of_pair[numbers[:-1], numbers[1:]]])
    known = np.column_stack([columns[:, 0] < unknown, columns[:, 1] > 0]).ravel()
    pointers = np.append(0, known.cumsum())[2 * text.pointers]
    entries = np.ones(pointers[-1], np.float32), columns.ravel()[known], pointers
    return sparse.csr_array(entries, shape=(len(pointers) - 1, len(tokens) + len(pairs)))


def _damped(counts: sparse.csr_array, sizes: Floats, rates: Floats) -> sparse.csr_array:
    """Return the counts with any excess over the expected λ + 1 made to grow logarithmically."""
    due = rates[counts.indices] * np.repeat(sizes, np.diff(counts.indptr))
    excess, scale = np.maximum(counts.data - due - 1, 0), 1.5 * np.sqrt(due) + 0.7
    amounts = counts.data - excess + scale * np.log1p(excess / scale)
    return sparse.csr_array((amounts, counts.indices, counts.indptr), counts.shape)


def _leading_directions(points: Floats, count: int) -> Floats:
    """Return the principal directions, each scaled so that a stronger one is shrunk more."""
    from sklearn.utils.extmath import randomized_svd

    _, strengths, directions = randomized_svd(points, count, n_iter=3, random_state=0)
    return directions * np.sqrt(1 - (strengths[-1] / (strengths + 1e-9)) ** 2)[:, None]
