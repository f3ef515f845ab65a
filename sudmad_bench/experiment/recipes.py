"""A problem in a few bytes: which sentences of a corpus, in what order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from sudmad_bench.corpora.loading import STRUCTURE
from sudmad_bench.experiment.building import build_problem
from sudmad_bench.experiment.samples import alias, sample_text
from sudmad_bench.labels import to_runs
from sudmad_bench.model import Corpus, Example, Indices, Problem, Unit, is_anonymous
from sudmad_bench.store.records import Sample, StoredRecipe, TrueRun


@dataclass(frozen=True, slots=True)
class Recipe:
    """`spans` is `pack_order` of sentence numbers in the text of `authors`, in the part numbered
    `part`. The methods take that text.
    """

    corpus: str
    part: int
    authors: tuple[str, ...]
    spans: bytes
    unit: Unit
    n_authors: int | None
    count_given: bool
    structured: bool = False
    samples: tuple[Sample, ...] = ()

    def stored(self) -> StoredRecipe:
        return StoredRecipe(self.authors, self.spans, self.structured, self.samples)

    def real_names(self, names: Sequence[str | None]) -> tuple[str | None, ...]:
        real = {alias(at): sample.author for at, sample in enumerate(self.samples)}
        return tuple(real.get(name or "", name) for name in names)

    def problem(self, corpus: Corpus, parts: Sequence[Corpus] = ()) -> Problem:
        """Samples are taken from `parts`, the whole of the corpus."""
        order = self._order()
        numbers, sentences = order.tolist(), corpus.sentences
        sources = [corpus.documents[n] for n in np.unique(corpus.document_of_sentence[order])]
        annotations = {}
        # A layer that only some authors have would give the truth away.
        layers = set.intersection(*(set(source.annotations) for source in sources))
        for layer in sorted(layers if self.structured else layers - {*STRUCTURE.values()}):
            values = [
                value
                for document in corpus.documents
                for value in document.annotations.get(layer) or ("",) * len(document.sentences)
            ]
            if self.samples and layer in STRUCTURE.values():
                # A section's first sentence may have gone into a sample.
                ordinals = np.cumsum(list(map(bool, values)))[order]
                annotations[layer] = tuple("1" * bool(n) for n in np.diff(ordinals, prepend=-1))
            else:
                annotations[layer] = tuple(values[number] for number in numbers)
        starts = {field: annotations.pop(layer, None) for field, layer in STRUCTURE.items()}
        marks: dict[str, Any] = {
            field: list(accumulate(map(bool, layer), initial=0))[1:]
            for field, layer in starts.items()
            if layer is not None
        }
        if self.unit == "documents":
            marks["documents"] = corpus.document_of_sentence[order].tolist()
        return build_problem(
            [sentences[number] for number in numbers],
            self.n_authors if self.count_given else None,
            annotations=annotations,
            samples={alias(at): (sample_text(s, parts),) for at, s in enumerate(self.samples)},
            **marks,
        )

    def example(self, corpus: Corpus, parts: Sequence[Corpus]) -> Example:
        authors, labels = np.unique(corpus.author_of_sentence[self._order()], return_inverse=True)
        names = tuple(corpus.authors[author] for author in authors)
        if corpus.changes_only:
            labels = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
        named = not corpus.changes_only and not is_anonymous(corpus.part, names)
        return Example(self.problem(corpus, parts), labels, names * named, corpus.changes_only)

    def true_runs(self, corpus: Corpus) -> list[TrueRun]:
        """In the units that are scored."""
        order = self._order()
        if self.unit == "documents":
            order = order[document_starts(corpus, order)]
        runs = to_runs(corpus.author_of_sentence[order])
        return [(start, stop, corpus.authors[author]) for start, stop, author in runs]

    def _order(self) -> Indices:
        starts, lengths = np.frombuffer(self.spans, dtype="<i4").reshape(2, -1).astype(np.int64)
        return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


class GroupTexts:
    """The text of each recipe's authors. The last few are kept, as recipes come group by group."""

    def __init__(self, parts_of: Callable[[str], Sequence[Corpus]]) -> None:
        self.parts_of = parts_of
        self._only = lru_cache(maxsize=4)(lambda name, part, who: parts_of(name)[part].only(who))

    def __getitem__(self, recipe: Recipe) -> Corpus:
        return self._only(recipe.corpus, recipe.part, recipe.authors)


def pack_order(order: Indices) -> bytes:
    """The first number, then the length, of each stretch of consecutive numbers."""
    edges = np.concatenate([[0], np.flatnonzero(order[1:] != order[:-1] + 1) + 1, [len(order)]])
    return np.concatenate([order[edges[:-1]], edges[1:] - edges[:-1]]).astype("<i4").tobytes()


def document_starts(corpus: Corpus, order: Indices) -> np.ndarray:
    """Whether each sentence comes from another document than the one before it."""
    return np.diff(corpus.document_of_sentence[order], prepend=-1) != 0
