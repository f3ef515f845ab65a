"""Merging authors into problems, and naming each by its content."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from sudmad_bench.components import MergeStrategy
from sudmad_bench.corpora import LoadedCorpus
from sudmad_bench.corpora.loading import STRUCTURE
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.groups import Group, write_authors
from sudmad_bench.experiment.recipes import Recipe, document_starts, pack_order
from sudmad_bench.experiment.samples import Sampler, sample_text
from sudmad_bench.model import Corpus, Layout
from sudmad_bench.plugin.contract import apply_merge, blaming
from sudmad_bench.plugin.shipping import Configured
from sudmad_bench.store.records import ProblemRecord, Sample
from sudmad_bench.support.digests import canonical_json, digest, digest_bytes, seed_from


@dataclass(frozen=True, slots=True)
class PlannedProblem:
    """`identity` is a digest of names alone; the record's key also covers the text and truth."""

    record: ProblemRecord
    identity: str
    decomposer_seed: int
    recipe: Recipe


class ProblemMaker:
    """Makes the problems of one corpus. They are always made anew, so that none can be stale."""

    def __init__(self, corpus: LoadedCorpus, base_seed: int) -> None:
        self.corpus, self.base_seed = corpus, base_seed
        self._text_digests: dict[tuple[int, int, bool], str] = {}
        self._sampler = Sampler(corpus.parts)

    def make(
        self, group: Group, merge: Configured, repetitions: Iterable[int], withhold: bool
    ) -> Iterator[PlannedProblem]:
        number, authors = group
        name, chosen = self.corpus.name, self.corpus.parts[number].only(authors)
        text_of, params = (
            cache(partial(self.text_digest, group)),
            canonical_json(merge.shipment.params),
        )
        count_given = not withhold and not (chosen.changes_only and chosen.stated_authors is None)
        has_structure = any(d.annotations.keys() & STRUCTURE.values() for d in chosen.documents)
        for repetition in repetitions:
            names = problem_names(
                self.base_seed, name, chosen.part, authors, merge.label, repetition
            )
            layout = merged(merge.component, chosen, names)
            n_authors, n_units = _sizes(chosen, layout)
            identity, spans = problem_identity(names, count_given), pack_order(layout.order)
            order = digest_bytes(spans)
            structured = layout.structured and has_structure
            samples = self._sampler.draw(number, chosen, layout, seed_from(names, "samples"))
            text = self.with_samples(text_of(structured), samples)
            record = ProblemRecord(
                key=digest(identity, text, order, layout.unit, n_authors, chosen.changes_only),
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
                text_digest=digest(text, order),
            )
            recipe = Recipe(
                name,
                number,
                authors,
                spans,
                layout.unit,
                n_authors,
                count_given,
                structured,
                samples,
            )
            # Another seed than the merge's, or a decomposer could redraw the truth.
            yield PlannedProblem(record, identity, seed_from(names, "decomposer"), recipe)

    def with_samples(self, text: str, samples: Sequence[Sample]) -> str:
        """A text's digest, extended to its samples if it has any."""
        contents = [(sample.author, sample_text(sample, self.corpus.parts)) for sample in samples]
        return digest(text, contents) if samples else text

    def text_digest(self, group: Group, structured: bool) -> str:
        """Of all in the group's text that a method may be shown."""
        part, authors = group
        hidden = () if structured else STRUCTURE.values()
        digests = []
        for index, document in enumerate(self.corpus.parts[part].documents):
            if document.author in authors:
                if (key := (part, index, structured)) not in self._text_digests:
                    layers = {k: v for k, v in document.annotations.items() if k not in hidden}
                    self._text_digests[key] = digest(document.author, document.sentences, layers)
                digests.append(self._text_digests[key])
        return digest(digests)


def problem_names(
    base_seed: int, corpus: str, part: str, authors: Sequence[str], merge: str, repetition: int
) -> str:
    """The digest from which all of a problem's seeds come."""
    return digest(base_seed, corpus, part, authors, merge, repetition)


def problem_identity(names: str, count_given: bool) -> str:
    return digest(names, count_given)


def merged(strategy: MergeStrategy, corpus: Corpus, names: str) -> Layout:
    with blaming(f"The merge strategy '{strategy.name}'"):
        layout = apply_merge(strategy, corpus, seed_from(names, "merge"))
    if corpus.changes_only and (layout.unit != "sentences" or (np.diff(layout.order) != 1).any()):
        raise InputError(
            f"Only the change points of '{corpus.part}' are known, so '{strategy.name}' cannot"
            " rearrange it. Leave out the merge strategy."
        )
    return layout


def _sizes(corpus: Corpus, layout: Layout) -> tuple[int | None, int]:
    """The number of authors, if it is known, and of units to be scored."""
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
