"""Merging authors into problems, drawing their samples, and naming each by its content."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sudmad_bench.components import MergeStrategy
from sudmad_bench.corpora import LoadedCorpus
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.groups import Group, write_authors
from sudmad_bench.experiment.recipes import (
    Recipe,
    document_starts,
    pack_order,
    sample_text,
)
from sudmad_bench.model import STRUCTURE, Corpus, Indices, Layout
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.contract import apply_merge, blaming
from sudmad_bench.store.records import ProblemRecord, Sample
from sudmad_bench.support.digests import canonical_json, digest, digest_bytes, seed_from
from sudmad_bench.text.tokens import random_stretch, tokenize, word_counts

_COMMON_WORDS = 30
_SENTENCES_READ = 500
_SAME_LANGUAGE = 0.5
"""Two texts in one language share at least this much of their commonest words."""


@dataclass(frozen=True, slots=True)
class PlannedProblem:
    """A problem as a plan holds it, without its text.

    `identity` is a digest of names alone. The record's key also covers the text and the truth.
    """

    record: ProblemRecord
    identity: str
    decomposer_seed: int
    recipe: Recipe


class ProblemMaker:
    """Makes the problems of one corpus. They are always made anew, so that none can be stale."""

    def __init__(self, corpus: LoadedCorpus, base_seed: int) -> None:
        self.corpus, self.base_seed = corpus, base_seed
        self._group_digest = cache(self._digest_group)
        self._document_digest = cache(self._digest_document)
        self._sampler = Sampler(corpus.parts)

    def make(
        self, group: Group, merge: Configured, repetitions: Iterable[int], withhold: bool
    ) -> Iterator[PlannedProblem]:
        """Yield a group's problem for each repetition of one merge."""
        number, authors = group
        name, chosen = self.corpus.name, self.corpus.parts[number].only(authors)
        params = canonical_json(merge.portable.params)
        count_given = not withhold and not (chosen.changes_only and chosen.stated_authors is None)
        has_structure = any(d.annotations.keys() & STRUCTURE.values() for d in chosen.documents)
        for repetition in repetitions:
            names = problem_names(
                self.base_seed, name, chosen.part, authors, merge.label, repetition
            )
            layout = _merged(merge.component, chosen, names)
            n_authors, n_units = _sizes(chosen, layout)
            recipe = Recipe(
                name,
                number,
                authors,
                pack_order(layout.order),
                layout.unit,
                n_authors,
                count_given,
                layout.structured and has_structure,
                self._sampler.draw(number, chosen, layout, seed_from(names, "samples")),
            )
            identity, content = problem_identity(names, count_given), self.content(recipe)
            record = ProblemRecord(
                key=digest(identity, *content, layout.unit, n_authors, chosen.changes_only),
                corpus=name,
                part=chosen.part,
                authors="" if chosen.changes_only else write_authors(authors),
                merge_strategy=merge.component.name,
                merge_label=merge.label,
                merge_params=params,
                repetition=repetition,
                base_seed=self.base_seed,
                unit=layout.unit,
                n_units=n_units,
                n_authors=n_authors,
                count_given=int(count_given),
                changes_only=int(chosen.changes_only),
                text_digest=digest(*content),
                track=chosen.track,
                language=chosen.language,
                genre=chosen.genre,
            )
            yield planned(record, recipe)

    def content(self, recipe: Recipe) -> tuple[str, str]:
        """Return the digest of all the text that a recipe may show, and that of its order."""
        text = self._group_digest(recipe.part, recipe.authors, recipe.structured)
        samples = [(each.author, sample_text(each, self.corpus.parts)) for each in recipe.samples]
        return digest(text, samples) if samples else text, digest_bytes(recipe.spans)

    def _digest_group(self, part: int, authors: tuple[str, ...], structured: bool) -> str:
        """Return the digest of these authors' documents."""
        documents = enumerate(self.corpus.parts[part].documents)
        own = (number for number, document in documents if document.author in authors)
        return digest([self._document_digest(part, number, structured) for number in own])

    def _digest_document(self, part: int, number: int, structured: bool) -> str:
        """Return the digest of a document's author, sentences and visible annotations."""
        document = self.corpus.parts[part].documents[number]
        hidden = () if structured else STRUCTURE.values()
        layers = {k: v for k, v in document.annotations.items() if k not in hidden}
        return digest(document.author, document.sentences, layers)


def planned(record: ProblemRecord, recipe: Recipe) -> PlannedProblem:
    """Return a problem with the identity and the seed that come from its names."""
    where = (record.base_seed, record.corpus, record.part)
    names = problem_names(*where, recipe.authors, record.merge_label, record.repetition)
    identity = problem_identity(names, recipe.count_given)
    # Another seed than the merge's, or a decomposer could redraw the truth.
    return PlannedProblem(record, identity, seed_from(names, "decomposer"), recipe)


def problem_names(
    base_seed: int, corpus: str, part: str, authors: Sequence[str], merge: str, repetition: int
) -> str:
    """Return the digest of a problem's names, from which all of its seeds come."""
    return digest(base_seed, corpus, part, authors, merge, repetition)


def problem_identity(names: str, count_given: bool) -> str:
    """Return the digest that tells a problem from the others of an experiment."""
    return digest(names, count_given)


def _merged(strategy: MergeStrategy, corpus: Corpus, names: str) -> Layout:
    """Apply a merge strategy with the problem's seed, and return its checked layout."""
    with blaming(f"The merge strategy '{strategy.name}'"):
        layout = apply_merge(strategy, corpus, seed_from(names, "merge"))
    if corpus.changes_only and (layout.unit != "sentences" or (np.diff(layout.order) != 1).any()):
        raise InputError(
            f"Only the change points of '{corpus.part}' are known, so '{strategy.name}' cannot"
            " rearrange it. Leave out the merge strategy."
        )
    return layout


def _sizes(corpus: Corpus, layout: Layout) -> tuple[int | None, int]:
    """Return the number of authors, if it is known, and of units to be scored."""
    n_units = len(layout.order)
    if layout.unit == "documents":
        n_units = int(document_starts(corpus, layout.order).sum())
    if not corpus.changes_only:
        return int(np.count_nonzero(np.bincount(corpus.author_of_sentence[layout.order]))), n_units
    if (corpus.stated_authors or 0) > n_units:
        raise InputError(
            f"'{corpus.part}' states more authors ({corpus.stated_authors}) than it has"
            f" sentences ({n_units}). Correct its truth."
        )
    return corpus.stated_authors, n_units


class Sampler:
    """Adds outsiders to the samples that a merge strategy has set aside, and shuffles them all."""

    def __init__(self, parts: Sequence[Corpus]) -> None:
        self._parts = parts
        self._common_words = cache(lambda number: _common_words(parts[number]))

    def draw(self, part: int, chosen: Corpus, layout: Layout, seed: int) -> tuple[Sample, ...]:
        """Return a problem's samples, outsiders included, in a random order."""
        if not (layout.samples or chosen.samples):
            return ()
        rng = np.random.default_rng(seed)
        samples = [
            _sample(chosen.part, author, chosen.sentences_by(author).searchsorted(numbers))
            for author, numbers in layout.samples.items()
        ] or _own_samples(chosen)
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
        """Return each other author's part, keeping to this part's language if any share it."""
        own = self._common_words(part)
        similarity = {
            (author, number): len(own & self._common_words(number)) / _COMMON_WORDS
            for number, other in enumerate(self._parts)
            for author in other.authors
            if author not in authors and not other.changes_only
        }
        least = min(_SAME_LANGUAGE, max(similarity.values(), default=0))
        return dict(pair for pair, shared in similarity.items() if shared >= least)


def _own_samples(part: Corpus) -> list[Sample]:
    """Return a ready-made problem's samples. Each is numbered on from its author's sentences."""
    before, own = Counter[str](), Counter[str]()
    for counts, documents in ((before, part.documents), (own, part.samples)):
        for document in documents:
            counts[document.author] += len(document.sentences)
    return [
        Sample(part.part, a, ((before[a], before[a] + size),)) for a, size in own.items() if size
    ]


def _sample(part: str, author: str, numbers: Indices) -> Sample:
    """Return the sample made of these numbers among one author's sentences."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return Sample(part, author, tuple((int(run[0]), int(run[-1]) + 1) for run in runs))


def _common_words(part: Corpus) -> set[str]:
    """Return the commonest words of a part, which stand for its language."""
    spread = part.sentences[:: max(1, len(part.sentences) // _SENTENCES_READ)]
    counts = Counter(tokenize(" ".join(spread), lowercase=True))
    return {word for word, _ in counts.most_common(_COMMON_WORDS)}
