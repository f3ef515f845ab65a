"""A benchmark problem's candidates: their samples, and what a method calls them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from sudmad_bench.errors import InputError
from sudmad_bench.model import Corpus, Indices, Layout
from sudmad_bench.store.records import Sample
from sudmad_bench.text.stretches import random_stretch, word_counts
from sudmad_bench.text.tokens import tokenize

_COMMON_WORDS = 30
_SENTENCES_READ = 500
_SAME_LANGUAGE = 0.5
"""Two texts in one language share at least this much of their commonest words."""


def alias(position: int) -> str:
    """A real name could tell a method who is the outsider."""
    return f"candidate {position + 1}"


def sample_text(sample: Sample, parts: Sequence[Corpus]) -> tuple[str, ...]:
    """Empty where the corpus no longer has it."""
    documents = (d for part in parts if part.part == sample.part for d in part.documents)
    own = [s for d in documents if d.author == sample.author for s in d.sentences]
    return tuple(sentence for start, stop in sample.spans for sentence in own[start:stop])


class Sampler:
    """Adds outsiders to the samples that a merge strategy has set aside, and shuffles them all."""

    def __init__(self, parts: Sequence[Corpus]) -> None:
        self._parts = parts
        self._common_words = cache(lambda number: _common_words(parts[number]))

    def draw(self, part: int, chosen: Corpus, layout: Layout, seed: int) -> tuple[Sample, ...]:
        if not layout.samples:
            return ()
        rng = np.random.default_rng(seed)
        samples = [
            _sample(chosen.part, author, chosen.sentences_by(author).searchsorted(numbers))
            for author, numbers in layout.samples.items()
        ]
        sizes = [word_counts(sample_text(sample, self._parts)).sum() for sample in samples]
        strangers = self.strangers(part, chosen.authors) if layout.outsiders else {}
        if len(strangers) < layout.outsiders:
            raise InputError(
                f"The merge asks for {layout.outsiders} candidates who wrote none of the text, and"
                f" the corpus has {len(strangers)}. Choose fewer authors, or set outsiders=0."
            )
        for author in rng.permutation(sorted(strangers)).tolist()[: layout.outsiders]:
            source = self._parts[strangers[author]].only([author])
            # As long as some other sample, so that length does not mark it out.
            numbers = random_stretch(word_counts(source.sentences), rng.choice(sizes), rng)
            samples.append(_sample(source.part, author, numbers))
        return tuple(samples[at] for at in rng.permutation(len(samples)))

    def strangers(self, part: int, authors: Sequence[str]) -> dict[str, int]:
        """Each other author's part: those in the same language, if the corpus has any."""
        own = self._common_words(part)
        likeness = {
            (author, number): len(own & self._common_words(number)) / _COMMON_WORDS
            for number, other in enumerate(self._parts)
            for author in other.authors
            if author not in authors and not other.changes_only
        }
        least = min(_SAME_LANGUAGE, max(likeness.values(), default=0))
        return dict(pair for pair, shared in likeness.items() if shared >= least)


def _sample(part: str, author: str, numbers: Indices) -> Sample:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return Sample(part, author, tuple((int(run[0]), int(run[-1]) + 1) for run in runs))


def _common_words(part: Corpus) -> set[str]:
    spread = part.sentences[:: max(1, len(part.sentences) // _SENTENCES_READ)]
    counts = Counter(tokenize(" ".join(spread), lowercase=True))
    return {word for word, _ in counts.most_common(_COMMON_WORDS)}
