"""Merging authors into problems, and naming each by its content."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sudmad_bench.components import MergeStrategy
from sudmad_bench.corpora import LoadedCorpus
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.groups import Group
from sudmad_bench.experiment.recipes import Recipe, document_starts, pack_order
from sudmad_bench.model import Corpus, Indices, Layout
from sudmad_bench.plugin.contract import apply_merge
from sudmad_bench.plugin.shipping import Configured
from sudmad_bench.store.records import ProblemRecord
from sudmad_bench.support.digests import canonical_json, digest, digest_bytes, seed_from

Recall = Callable[[Collection[str]], Mapping[str, ProblemRecord]]
"""Finds stored problems by `inputs_digest`, which spares a resumed run from merging them again."""


@dataclass(slots=True)
class PlannedProblem:
    """`identity` is a digest of names alone; the record's key also covers the text and truth."""

    record: ProblemRecord
    identity: str
    _series: "_Series"
    _recipe: Recipe | None

    @property
    def decomposer_seed(self) -> int:
        # Another seed than the merge's, or a decomposer could redraw the truth.
        return seed_from(self._series.names(self.record.repetition), "decomposer")

    @property
    def recipe(self) -> Recipe:
        if self._recipe is None:
            again = self._series.merged(self.record.repetition)
            if again.record.key != self.record.key:
                raise InputError(
                    f"The merge strategy '{self.record.merge_label}' gave another problem for the"
                    " same seed. It must draw only from its `rng`; --force starts afresh."
                )
            self._recipe = again.recipe
        return self._recipe


class _Series:
    """The repetitions of one merge strategy on one group of authors."""

    def __init__(
        self, maker: "ProblemMaker", group: Group, merge: Configured, withhold: bool
    ) -> None:
        self._maker, self._group, self._merge = maker, group, merge
        self._corpus, self._seed, self._text = (
            maker.corpus,
            maker.base_seed,
            maker.text_digest(group),
        )
        whole = maker.corpus.parts[group[0]]
        self._count_given = not withhold and not (
            whole.changes_only and whole.stated_authors is None
        )
        facts = (whole.unit, whole.changes_only, whole.stated_authors)
        # A new numpy may draw other numbers from the same seed.
        self._inputs = digest(self._text, facts, merge.key, np.__version__)

    def names(self, repetition: int) -> str:
        part, authors = self._corpus.parts[self._group[0]].part, self._group[1]
        return digest(self._seed, self._corpus.name, part, authors, self._merge.label, repetition)

    def identity(self, repetition: int) -> str:
        return digest(self.names(repetition), self._count_given)

    def inputs_digest(self, identity: str) -> str:
        """Of all that decides what the merge strategy will answer."""
        return digest_bytes(f"{identity} {self._inputs}".encode())

    def merged(self, repetition: int) -> PlannedProblem:
        number, authors = self._group
        chosen, numbers_in_whole = self._maker.only(self._group)
        layout = _merged(self._merge.component, chosen, seed_from(self.names(repetition), "merge"))
        n_authors, n_units = _sizes(chosen, layout)
        identity, order = self.identity(repetition), digest_bytes(pack_order(layout.order))
        record = ProblemRecord(
            key=digest(identity, self._text, order, layout.unit, n_authors, chosen.changes_only),
            corpus=self._corpus.name,
            part=chosen.part,
            authors="" if chosen.changes_only else ",".join(map(_quoted, authors)),
            merge_strategy=self._merge.component.name,
            merge_label=self._merge.label,
            merge_params=canonical_json(self._merge.shipment.params),
            repetition=repetition,
            base_seed=self._seed,
            unit=layout.unit,
            n_units=n_units,
            n_authors=n_authors,
            count_given=int(self._count_given),
            changes_only=int(chosen.changes_only),
            text_digest=digest(self._text, order),
            inputs_digest=self.inputs_digest(identity),
        )
        spans = pack_order(numbers_in_whole[layout.order])
        recipe = Recipe(self._corpus.name, number, spans, layout.unit, n_authors, self._count_given)
        return PlannedProblem(record, identity, self, recipe)


class ProblemMaker:
    """Makes the problems of one corpus."""

    def __init__(self, corpus: LoadedCorpus, base_seed: int, recall: Recall) -> None:
        self.corpus, self.base_seed, self._recall = corpus, base_seed, recall
        self._text_digests: dict[tuple[int, int], str] = {}
        self.only = lru_cache(maxsize=1)(self._only)

    def make(
        self, group: Group, merge: Configured, repetitions: Iterable[int], withhold: bool
    ) -> Iterator[PlannedProblem]:
        series = _Series(self, group, merge, withhold)
        identities = {repetition: series.identity(repetition) for repetition in repetitions}
        inputs = [series.inputs_digest(identity) for identity in identities.values()]
        stored = self._recall(inputs)
        for (repetition, identity), key in zip(identities.items(), inputs, strict=True):
            if key in stored:
                yield PlannedProblem(stored[key], identity, series, None)
            else:
                yield series.merged(repetition)

    def _only(self, group: Group) -> tuple[Corpus, Indices]:
        """The group's text, and the number in the whole part of each of its sentences."""
        whole, authors = self.corpus.parts[group[0]], group[1]
        positions = [whole.authors.index(author) for author in authors]
        return whole.only(authors), np.flatnonzero(np.isin(whole.author_of_sentence, positions))

    def text_digest(self, group: Group) -> str:
        part, authors = group
        digests = []
        for index, document in enumerate(self.corpus.parts[part].documents):
            if document.author in authors:
                if (part, index) not in self._text_digests:
                    self._text_digests[part, index] = digest(
                        document.author, document.sentences, dict(document.annotations)
                    )
                digests.append(self._text_digests[part, index])
        return digest(digests)


def _merged(strategy: MergeStrategy, corpus: Corpus, seed: int) -> Layout:
    try:
        layout = apply_merge(strategy, corpus, seed)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The merge strategy '{strategy.name}' failed: {type(error).__name__}: {error}"
        ) from error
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


def _quoted(author: str) -> str:
    """As `--authors` reads it."""
    return '"' + author.replace('"', '""') + '"' if "," in author else author
