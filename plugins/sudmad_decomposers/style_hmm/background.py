"""What differs between writers, and what merely varies within a book, learnt from other writers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files

import numpy as np
from scipy import sparse

from sudmad_bench.model import Writings
from sudmad_bench.text.counts import count_tokens
from sudmad_decomposers.shared.base import Floats
from sudmad_decomposers.shared.groups import members_of, pool
from sudmad_decomposers.style_hmm.features import Features

ENGLISH = files("sudmad_decomposers.style_hmm") / "data" / "english.json"
LEAST_WRITERS, LEAST_TOKENS = 3, 3000
_WORDS = 600
_WIDESPREAD = 0.9
_PASSAGE, _PASSAGES_A_WRITER = 3000, 10
_REGISTERS = 20
_STEADINESS_FLOOR = 0.1
_SAME_LANGUAGE = 0.7
_KNEE = 3.0


class UnusableBackground(Exception):
    """Its message is the reason, as a clause."""


@dataclass(frozen=True, eq=False)
class Background:
    """For each of the common `words`: its rate, its spread within a work, and its weight as a sign
    of the writer. Words rise and fall together within a work along `registers`, such as dialogue
    against narration, and `damping` is the part of each that is taken out.
    """

    words: Sequence[str]
    rates: Floats
    spreads: Floats
    weights: Floats
    registers: Floats
    damping: Floats

    def suits(self, features: Features) -> bool:
        """Whether the text has these words at anything like these rates."""
        counts, lengths = self._count(
            features, sparse.csr_array(np.ones((1, features.uses.shape[0]), np.float32))
        )
        overlap = np.sqrt(counts[0] / lengths[0] * self.rates).sum()
        return bool(overlap > _SAME_LANGUAGE * self.rates.sum())

    def place(self, features: Features, members: sparse.csr_array) -> Floats:
        """A point for each row of `members`, in a space where writers differ most."""
        counts, lengths = self._count(features, members)
        rates = counts.sum(axis=0) / lengths.sum()
        due = np.outer(lengths, rates + 2 / lengths.sum())
        surplus = (counts - np.outer(lengths, rates)) / np.sqrt(due)
        points = _KNEE * np.arcsinh(surplus / _KNEE) / self.spreads
        return (points - (points @ self.registers.T * self.damping) @ self.registers) * self.weights

    def _count(self, features: Features, members: sparse.csr_array) -> tuple[Floats, Floats]:
        # Column 0 is the sentence's edge, which has no uses.
        columns = [features.columns.get(word, 0) for word in self.words]
        uses = members @ features.uses
        return uses[:, columns].toarray(), uses @ np.ones(uses.shape[1]) + 1e-3

    def to_json(self) -> dict[str, object]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        rounded = np.vectorize(lambda value: float(f"{value:.3g}"))
        return {"words": self.words} | {name: rounded(a).tolist() for name, a in arrays.items()}


def choose_background(
    writings: Writings, features: Features, english_by_default: bool
) -> tuple[Background | None, tuple[str, ...]]:
    """The background to use, and a warning if the one that was given is not it."""
    default = english() if english_by_default and english().suits(features) else None
    if not writings:
        return default, ()
    try:
        given = learn_background(writings)
        if not given.suits(features):
            raise UnusableBackground("the text has few of its common words, as in another language")
    except UnusableBackground as reason:
        return default, (f"The background was not used: {reason}.",)
    return given, ()


@cache
def english() -> Background:
    stored: Mapping[str, list] = json.loads(ENGLISH.read_text(encoding="utf-8"))
    return Background(stored["words"], *(np.array(stored[f.name]) for f in fields(Background)[1:]))


def learn_background(writings: Writings) -> Background:
    works = [(name, work) for name, own in writings.items() for work in _several(own)]
    found = count_tokens([s for _, work in works for s in work], lowercase=True, punctuation=True)
    writers = np.unique([name for name, _ in works], return_inverse=True)[1]
    work_of = np.repeat(np.arange(len(works)), [len(work) for _, work in works])
    lengths = found.matrix.sum(axis=1)
    amounts = np.bincount(writers[work_of], lengths)
    if len(amounts) < LEAST_WRITERS or amounts.min() < LEAST_TOKENS:
        raise UnusableBackground(
            f"it needs at least {LEAST_WRITERS} writers, each with {LEAST_TOKENS:,} words, but has"
            f" {len(amounts)}, and the least has {amounts.min():,.0f}"
        )

    by_writer = pool(found.matrix, writers[work_of])
    usable = ((by_writer > 0).mean(axis=0) >= _WIDESPREAD) & np.char.isalpha(found.vocabulary)
    totals = by_writer.sum(axis=0) * usable
    kept = np.argsort(-totals, kind="stable")[: min(_WORDS, usable.sum())]
    if len(kept) <= _REGISTERS:
        raise UnusableBackground(
            "its writers share too few words, and may write different languages"
        )
    counts = found.matrix[:, kept]

    def root_rates(groups: np.ndarray) -> Floats:
        """On this scale, chance makes rare and common words vary alike."""
        sums = members_of(groups)
        return 2 * np.sqrt(((sums @ counts).toarray() + 3 / 8) / (sums @ lengths + 1)[:, None])

    passage = min(_PASSAGE, np.median(amounts) / _PASSAGES_A_WRITER)
    parts = np.maximum(1, np.bincount(work_of, lengths) // passage).astype(int)
    deviations = []
    passages = root_rates(_cut_evenly(work_of, lengths, parts))
    for own in np.split(passages, parts.cumsum()[:-1]):
        deviations.append(own - own.mean(axis=0))
    within = np.vstack(deviations)
    spreads = within.std(axis=0) + 1e-9
    _, strengths, registers = np.linalg.svd(within / spreads / np.sqrt(len(within)), False)
    # With few passages for so many words, chance alone gives directions this strong.
    chance = 1 + np.sqrt(len(kept) / len(within))

    whole = root_rates(work_of)
    means = np.array([whole[writers == n].mean(axis=0) for n in range(len(amounts))])
    between_works = np.square(whole - means[writers]).sum(axis=0) / (len(whole) - len(means))
    weights = np.sqrt(means.var(axis=0, ddof=1) / (between_works + _STEADINESS_FLOOR * spreads**2))
    return Background(
        [found.vocabulary[column] for column in kept],
        totals[kept] / lengths.sum(),
        spreads,
        weights,
        registers[:_REGISTERS],
        1 - 1 / np.maximum(1, strengths[:_REGISTERS] / np.sqrt(chance)),
    )


def _several(works: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """The halves of an only work stand in for two."""
    middle = len(works[0]) // 2
    return works if len(works) > 1 or not middle else (works[0][:middle], works[0][middle:])


def _cut_evenly(work_of: np.ndarray, lengths: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Each sentence's passage, where work w is cut into `parts[w]` of about equal length."""
    totals = np.bincount(work_of, lengths)
    before = lengths.cumsum() - lengths - (totals.cumsum() - totals)[work_of]
    within = (before / (totals[work_of] + 1) * parts[work_of]).astype(int)
    return (parts.cumsum() - parts)[work_of] + within
