"""A problem in a few bytes: which sentences of a corpus, in what order.

Every worker imports this module, so it imports little.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from sudmad_bench.experiment.building import build_problem
from sudmad_bench.labels import to_runs
from sudmad_bench.model import STRUCTURE, Corpus, Example, Indices, Problem, Unit, is_anonymous
from sudmad_bench.store.records import Sample, StoredRecipe, TrueRun
from sudmad_bench.support.digests import seed_from


@dataclass(frozen=True, slots=True)
class Recipe:
    """How to make one problem from its corpus.

    `spans` is `pack_order` of sentence numbers in the text of `authors`, in the part numbered
    `part`. The methods take that text as `corpus`, and the whole corpus, for samples, as `parts`.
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
        """Return the fields that the problem's own row does not hold."""
        return StoredRecipe(self.authors, self.spans, self.structured, self.samples)

    def real_names(self, names: Sequence[str | None]) -> tuple[str | None, ...]:
        """Return an answer's names with each candidate's alias replaced by the real name."""
        real = {_alias(at): sample.author for at, sample in enumerate(self.samples)}
        return tuple(real.get(name or "", name) for name in names)

    def problem(self, corpus: Corpus, parts: Sequence[Corpus] = ()) -> Problem:
        """Build the problem as a method sees it."""
        order = self.order()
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
        divisions: dict[str, Any] = {
            field: list(accumulate(map(bool, layer), initial=0))[1:]
            for field, layer in starts.items()
            if layer is not None
        }
        if self.unit == "documents":
            divisions["documents"] = corpus.document_of_sentence[order].tolist()
        return build_problem(
            [sentences[number] for number in numbers],
            self.n_authors if self.count_given else None,
            annotations=annotations,
            samples={_alias(at): (sample_text(s, parts),) for at, s in enumerate(self.samples)},
            **divisions,
        )

    def example(self, corpus: Corpus, parts: Sequence[Corpus]) -> Example:
        """Build the problem with its true labels, for a method to learn from."""
        authors, labels = np.unique(corpus.author_of_sentence[self.order()], return_inverse=True)
        names = tuple(corpus.authors[author] for author in authors)
        if corpus.changes_only:
            labels = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
        named = not corpus.changes_only and not is_anonymous(corpus.part, names)
        return Example(self.problem(corpus, parts), labels, names * named, corpus.changes_only)

    def true_runs(self, corpus: Corpus) -> list[TrueRun]:
        """Return each stretch by one author, in the units that are scored."""
        order = self.order()
        if self.unit == "documents":
            order = order[document_starts(corpus, order)]
        runs = to_runs(corpus.author_of_sentence[order])
        return [(start, stop, corpus.authors[author]) for start, stop, author in runs]

    def order(self) -> Indices:
        """Return the number of each of the problem's sentences in its authors' text."""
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
    """Pack sentence numbers as the start, then the length, of each consecutive stretch."""
    edges = np.concatenate([[0], np.flatnonzero(order[1:] != order[:-1] + 1) + 1, [len(order)]])
    return np.concatenate([order[edges[:-1]], edges[1:] - edges[:-1]]).astype("<i4").tobytes()


def document_starts(corpus: Corpus, order: Indices) -> np.ndarray:
    """Return whether each sentence comes from another document than the one before it."""
    return np.diff(corpus.document_of_sentence[order], prepend=-1) != 0


def examples_of(recipes: Iterable[Recipe], texts: GroupTexts) -> list[Example]:
    """Build the training example of each recipe."""
    return [recipe.example(texts[recipe], texts.parts_of(recipe.corpus)) for recipe in recipes]


def training_seed(base_seed: int) -> int:
    """Return the seed with which an experiment trains its models."""
    return seed_from(base_seed, "training")


def _alias(position: int) -> str:
    """Return what a method calls a candidate, since a real name could give the outsider away."""
    return f"candidate {position + 1}"


def sample_text(sample: Sample, parts: Sequence[Corpus]) -> tuple[str, ...]:
    """Return a sample's sentences, or none if the corpus no longer has them."""
    documents = (
        d for part in parts if part.part == sample.part for d in (*part.documents, *part.samples)
    )
    own = [s for d in documents if d.author == sample.author for s in d.sentences]
    return tuple(sentence for start, stop in sample.spans for sentence in own[start:stop])
