"""Statistics of how a passage differs from the rest of its text, in several views of the features.

Each side is cut into a few blocks, so that its likeness to the other side can be set against its
likeness to itself. A statistic's name says if it needs a `BACKGROUND` or sees `SUBJECT` words.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import sparse

from sudmad_bench.model import Indices
from sudmad_decomposers.shared.base import Floats, Mask
from sudmad_decomposers.shared.groups import without_gaps
from sudmad_decomposers.style_hmm.background import (
    PLAIN_SIGNS,
    WINDOW,
    Background,
    nearest_background,
)
from sudmad_decomposers.style_hmm.features import Tokens

BACKGROUND, SUBJECT = "background", "subject"
_LEAST_WORDS = {"passage": 150, "rest of the text": 400}
_MOST_TOKENS = 20_000
"""Of one side. The texts that a passage is compared with have no more."""
_BLOCK, _MOST_BLOCKS = 200, 10
_FUNCTION_WORDS, _SPREAD_WORDS = 200, 60


class TooLittleText(Exception):
    """A side that is too short to test. The message is a sentence that says what is lacking."""


@dataclass(frozen=True, eq=False)
class Sides:
    """A passage and then the rest. `blocks` has each sentence's, and `n_own` are the passage's."""

    tokens: Tokens
    blocks: Indices
    n_own: int
    background: Background | None
    affinity: float

    @classmethod
    def of(
        cls, passage: Sequence[str], rest: Sequence[str], backgrounds: Iterable[Background]
    ) -> "Sides":
        """Cut both sides into blocks, and choose the background. It may raise `TooLittleText`."""
        (own, first), (other, second) = map(_cut, (passage, rest), _LEAST_WORDS)
        tokens, n_own = Tokens.of(own + other), first[-1] + 1
        blocks = np.append(first, n_own + second)
        return cls(tokens, blocks, n_own, *nearest_background(tokens, backgrounds))

    @property
    def sizes(self) -> Floats:
        """The blocks' lengths, in thousands of tokens."""
        return np.bincount(self.blocks, self.tokens.lengths) / WINDOW

    def statistics(self) -> dict[str, float]:
        """Return every statistic by name."""
        sizes, own = self.sizes, self.n_own
        found = {"log passage": np.log(sizes[:own].sum()), "log rest": np.log(sizes[own:].sum())}
        views = dict(self._own_views())
        if self.background:
            views |= self._background_views(self.background)
            found[f"{BACKGROUND} affinity"] = self.affinity
            found[f"{BACKGROUND} is modern"] = float(self.background.kind == "modern")
        for view, products in views.items():
            found |= {f"{view}: {n}": v for n, v in compared(products, sizes, own).items()}
        return found

    def _background_views(self, background: Background) -> Iterator[tuple[str, Floats]]:
        """Yield the blocks' inner products in each band of the background's features."""
        raw = replace(background, directions=background.directions[:0])
        points, bands = raw.place(self.tokens, self.blocks, self.blocks), _bands(background)
        directions = background.directions.astype(np.float32)
        # Function words are shrunk apart, so that no subject word reaches them through a direction.
        whole, plain = (
            each - (each @ directions.T) @ directions
            for each in (points, points * bands["function words and signs"])
        )
        for name, columns in bands.items():
            band = (whole if SUBJECT in name else plain)[:, columns]
            # Scaled up, since the background knows the error of its mean only for all features.
            band *= np.linalg.norm(whole) / (np.linalg.norm(band) + 1e-9)
            yield f"{BACKGROUND} {name}", background.products(band, self.sizes * WINDOW)

    def _own_views(self) -> Iterator[tuple[str, Floats]]:
        """Yield the inner products of the blocks' counts, for features that the text supplies."""
        vocabulary, numbers, sizes = self.tokens.vocabulary, self.tokens.numbers[:-1], self.sizes
        owners = np.repeat(self.blocks, self.tokens.lengths)

        def keys(key: Callable[[str], object]) -> Indices:
            seen: dict[object, int] = {}
            return np.array([seen.setdefault(key(t), len(seen)) for t in vocabulary])[numbers]

        def counts(found: Indices) -> Floats:
            shape = len(sizes), found.max() + 1
            entries = np.ones(len(found), np.float32), (owners[: len(found)], found)
            return sparse.coo_array(entries, shape=shape).toarray()

        def pairs(found: Indices) -> Indices:
            return without_gaps(found[:-1] * (found.max() + 1) + found[1:])

        lower = keys(str.lower)
        words, spelt = counts(lower), np.empty(lower.max() + 1, object)
        spelt[lower] = np.array(vocabulary, object)[numbers]
        is_word = np.array([token[:1].isalpha() for token in spelt])
        spread = is_word * ((words > 0).sum(axis=0) + words.sum(axis=0) / len(lower))
        is_rare = is_word & (np.argsort(-spread, kind="stable").argsort() >= _SPREAD_WORDS)
        habits = {
            "signs": words[:, ~is_word],
            "spread words": words[:, is_word & ~is_rare],
            "pairs": counts(pairs(np.where(is_rare[lower], len(spelt), lower))),
            "shapes": counts(pairs(pairs(keys(lambda t: t.islower() if t.isalpha() else t)))),
            "endings": counts(keys(lambda token: token[3:] and token[-2:])),
        }
        for name, table in habits.items():
            table = table[:, np.argsort(-table.sum(axis=0), kind="stable")[:200]]
            due = np.outer(sizes, table.sum(axis=0) / sizes.sum())
            points = (np.sqrt(table + 0.5) - np.sqrt(due + 0.5)) * np.sqrt(sizes)[:, None]
            yield name, points @ points.T
        is_capital = np.array([len(token) > 1 and token[0].isupper() for token in vocabulary])
        is_name = is_rare & (np.bincount(lower, ~is_capital[numbers]) == 0)
        subjects = {"words": is_rare, "names": is_name}
        if self.background:
            usual = {token.lower() for token in self.background.tokens}
            is_new = is_word & np.array([token.lower() not in usual for token in spelt])
            subjects |= {f"{BACKGROUND} new words": is_new & ~is_name}
            subjects |= {f"{BACKGROUND} new names": is_new & is_name}
        tables = {name: np.sqrt(words[:, columns]) for name, columns in subjects.items()}
        for name, table in (tables | {"pairs": np.sign(counts(pairs(lower)))}).items():
            yield f"{SUBJECT} {name}", (table @ table.T).astype(float)


def compared(products: Floats, sizes: Floats, n_own: int) -> dict[str, float]:
    """Compare the first `n_own` blocks with the others, by the inner products of their points.

    A mean product is for 1,000 tokens on each side, in units of a block's product with itself.
    """
    products = products / (np.trace(products) / sizes.sum() + 1e-9)
    own, rest = slice(n_own), slice(n_own, None)
    weights, gaps = np.outer(sizes, sizes), abs(np.subtract.outer(*2 * [np.arange(len(sizes))]))

    def mean(rows: slice, columns: slice, least_gap: int = 0) -> float:
        apart = gaps[rows, columns] >= least_gap
        return products[rows, columns][apart].sum() / weights[rows, columns][apart].sum()

    across, squares = mean(own, rest), np.array([mean(own, own), mean(rest, rest)]).clip(1e-9)
    chance = 1 / sizes[own].sum() + 1 / sizes[rest].sum()
    return {
        "across": across,
        "cosine": across / np.sqrt(squares.prod()),
        "log distance": np.log(max(0, squares.sum() - 2 * across) / chance + 0.05),
        "far within rest": mean(rest, rest, (len(sizes) - n_own) // 2),
    }


def _cut(sentences: Sequence[str], side: str) -> tuple[list[str], Indices]:
    """Return a side's sentences and their blocks. Of a long side, evenly spaced runs are kept."""
    tokens, least = Tokens.of(sentences), _LEAST_WORDS[side]
    words = np.array([token[:1].isalpha() for token in tokens.vocabulary])[tokens.numbers].sum()
    if words < least:
        raise TooLittleText(f"The {side} needs {least} words, and has {words}.")
    runs = tokens.pointers[:-1] // WINDOW
    chosen = np.linspace(0, runs[-1], _MOST_TOKENS // WINDOW).round()
    kept = np.flatnonzero(np.isin(runs, chosen) & (tokens.lengths > 1))
    lengths = tokens.lengths[kept]
    count = np.clip(lengths.sum() // _BLOCK, 2, _MOST_BLOCKS)
    if len(kept) < 3:
        raise TooLittleText(f"The {side} needs 3 sentences, and has {len(kept)}.")
    blocks = without_gaps((lengths.cumsum() - lengths / 2) * count // lengths.sum())
    # The shape of a quotation mark or a dash is the printer's choice.
    return [sentences[at].translate(PLAIN_SIGNS) for at in kept.tolist()], blocks


@lru_cache(maxsize=128)
def _bands(background: Background) -> dict[str, Mask]:
    """Return which of a background's features are in each band. Bands may overlap."""
    is_word = np.array([token[:1].isalpha() for token in background.tokens])
    singles, evenness = (
        np.arange(len(is_word)),
        background.weights * (background.rates + 0.1) ** 0.5,
    )
    is_plain = ~is_word | ((is_word.cumsum() <= _FUNCTION_WORDS) & (evenness[singles] > 0.5))
    first, last = (np.append(singles, each) for each in np.divmod(background.pairs, len(singles)))
    is_pair, n_words = np.arange(len(first)) >= len(singles), 1 * is_word[first] + is_word[last]
    is_common = is_plain[first] & is_plain[last]
    return {
        "signs": n_words == 0,
        "function words": is_common & (n_words == 2) & ~is_pair,
        "function pairs": is_common & (n_words == 2) & is_pair,
        "function words beside signs": is_common & (n_words == 1),
        "function words and signs": is_common,
        f"{SUBJECT} words": ~is_common & ~is_pair,
        f"{SUBJECT} pairs": ~is_common & is_pair,
        f"{SUBJECT} evenly spread": evenness > 0.8,
        f"{SUBJECT} and all else": n_words >= 0,
    }
