"""Training sets, and the examples that a model learns from for each problem that it meets."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.corpora.loading import corpus_source
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.definition import ProblemBlock, split_training_set
from sudmad_bench.experiment.groups import count_groups, dataset_of, groups, usual_merge
from sudmad_bench.experiment.overlap import OverlapFinder, Text
from sudmad_bench.experiment.problems import PlannedProblem, ProblemMaker
from sudmad_bench.experiment.recipes import GroupTexts, Recipe, examples_of
from sudmad_bench.model import Corpus, Document, Example, is_anonymous
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec, write_value
from sudmad_bench.store.records import Sample
from sudmad_bench.support.config import validated
from sudmad_bench.support.digests import digest

MAX_PROBLEMS = 1_000_000
_ALLOW_OVERLAP = "allow_overlap"
_OPTIONS = ("parts", "authors", "group_size", "max_groups", "merge", "repeats", _ALLOW_OVERLAP)
_MERGE_SEED = 0
"""A training set is the same whatever a run's seed, so its name says what it holds."""

Tested = tuple[int, tuple[str, ...], tuple[Sample, ...]]
"""A test problem's part number, authors and samples."""


@dataclass(frozen=True, eq=False)
class TrainingExamples:
    """The examples from which one model learns.

    `left_out` counts those that hold test text, and `key` is a digest of the rest. The recipes
    have the training set's key in place of a corpus's name.
    """

    training_set: "TrainingSet"
    label: str
    recipes: tuple[Recipe, ...]
    left_out: int
    key: str

    def examples(self) -> list[Example]:
        """Build the examples."""
        return examples_of(self.recipes, GroupTexts(lambda _: self.training_set.corpus.parts))


@dataclass(frozen=True)
class TrainingOverlap:
    """What one model learns from, and the shares of its tests' sentences and authors found there.

    `recurring_authors` is None where either side is anonymous.
    """

    learnt_from: str
    problems: int
    tested_on: str
    recurring_sentences: float
    recurring_authors: float | None
    left_out: int


class TrainingSet:
    """The labelled problems that `--train` names.

    `label` names it in tables, `source` is what `--train` needs, and `key` is its content's digest.
    """

    def __init__(self, written: str, registry: Registry, catalogue: Path | None = None) -> None:
        asked, brackets = split_training_set(written)
        options = _options(brackets)
        brackets = ",".join(f"{k}={','.join(map(write_value, v))}" for k, v in options.items())
        self.corpus = load_corpus(asked, registry, catalogue)
        self.label, self.source = (
            f"{name}[{brackets}]" if brackets else name
            for name in (self.corpus.name, corpus_source(os.path.expanduser(asked), self.corpus))  # noqa: PTH111
        )
        self.allows_overlap = options.pop(_ALLOW_OVERLAP, None) == [True]
        self.problems = list(_problems(_block(options, written), self.corpus, registry))
        self.key = digest([problem.record.key for problem in self.problems])
        self._datasets: dict[str, set[int]] = defaultdict(set)
        for number, problem in enumerate(self.problems):
            self._datasets[dataset_of(problem.record.part)].add(number)
        self._selection = cache(self._make_selection)
        self._splits: dict[str, TrainingSplit] = {}

    def split_for(self, corpus: LoadedCorpus) -> "TrainingSplit":
        """Return the split that keeps a test corpus out of this set. It is made once."""
        if (name := corpus.name) not in self._splits:
            self._splits[name] = TrainingSplit(self, name, corpus.parts, corpus.checksums["text"])
        return self._splits[name]

    def select(self, folder: str = "", without: frozenset[int] = frozenset()) -> TrainingExamples:
        """Return the examples for the problems of a folder, less those numbered in `without`.

        They are those of the datasets with the most folder names in common. So `test/easy` learns
        from `easy` alone if there is one, and otherwise from all.
        """
        own = {*folder.casefold().split("/")} - {""}
        shared = {name: len(own & {*name.casefold().split("/")}) for name in sorted(self._datasets)}
        most = max(shared.values())
        datasets = tuple(name for name in shared if shared[name] == most)
        left_out = frozenset().union(*(without & self._datasets[name] for name in datasets))
        return self._selection(datasets, left_out)

    def _make_selection(
        self, datasets: tuple[str, ...], left_out: frozenset[int]
    ) -> TrainingExamples:
        """Return the examples of these datasets, less those that are left out."""
        kept = sorted(n for name in datasets for n in self._datasets[name] if n not in left_out)
        recipes = tuple(replace(self.problems[n].recipe, corpus=self.key) for n in kept)
        label = self.label + f" ({', '.join(datasets)})" * (len(datasets) < len(self._datasets))
        return TrainingExamples(self, label, recipes, len(left_out), digest(self.key, kept))


class TrainingSplit:
    """Keeps the text of one test corpus out of what its problems' models learn.

    A merged problem is kept apart from all the text of its authors, and a ready-made one from all
    the problems in its folder. So its model never depends on what else is planned.
    `checksum` is that of the corpus's text, by which the training set's own corpus is recognised.
    """

    def __init__(
        self, training_set: TrainingSet, name: str, parts: Sequence[Corpus], checksum: str = ""
    ) -> None:
        self.training_set, self._name, self._parts = training_set, name, parts
        self._part_numbers = {part.part: number for number, part in enumerate(parts)}
        is_own = checksum == training_set.corpus.checksums["text"]
        self._trained_parts = {p.recipe.part for p in training_set.problems if is_own}
        self._holders: dict[tuple[int, str], frozenset[int]] = {}
        self._by_folder: dict[tuple[str, bool], frozenset[int]] = defaultdict(frozenset)
        self._select = cache(training_set.select)
        if not training_set.allows_overlap:
            self._find_holders()

    @cached_property
    def key(self) -> str:
        """A digest of what is left out for every problem of the corpus, or "" if nothing is."""
        found = [
            (self._parts[part].part, author, part in self._trained_parts, sorted(examples))
            for (part, author), examples in self._holders.items()
            if examples
        ]
        return digest(sorted(found)) if found else ""

    def select(
        self, part: int, authors: Sequence[str], samples: Sequence[Sample] = ()
    ) -> TrainingExamples:
        """Return the examples for a problem, or raise `InputError` if all of them hold its text."""
        name = self._parts[part].part
        texts = [(self._part_numbers[s.part], "" if s.part else s.author) for s in samples]
        texts += [] if name else [(part, author) for author in authors]
        folder = self._folder(part)
        without = self._by_folder[folder]
        if texts:
            without = without.union(*(self._holders.get(text, ()) for text in texts))
        selection = self._select(f"{self._name}/{folder[0]}", without)
        if not selection.recipes:
            tested = dataset_of(name) if name else ",".join(authors)
            raise InputError(
                f"Every problem of the training set {selection.label} holds text of {self._name}"
                f"{f' ({tested})' * bool(tested)}, so nothing is left to learn from. Keep the two"
                " apart, as in --part test --train 'CORPUS[parts=train]'. To train on them all the"
                f" same, write 'CORPUS[{_ALLOW_OVERLAP}=true]', which every table will show."
            )
        return selection

    def overlaps(self, tested: Iterable[Tested]) -> list[TrainingOverlap]:
        """Return what is to be said of each model that these problems need."""
        by_model: dict[TrainingExamples, dict[tuple[int, tuple[str, ...]], None]] = defaultdict(
            dict
        )
        for part, authors, samples in tested:
            by_model[self.select(part, authors, samples)][part, authors] = None
        return [
            _overlap(selection, self._name, [self._parts[n].only(who) for n, who in own])
            for selection, own in by_model.items()
        ]

    def _folder(self, part: int) -> tuple[str, bool]:
        """Return a part's dataset, and whether the training set names that very part.

        A track counts as one dataset, since a folder within it may say what the answer is.
        """
        own = self._parts[part]
        return own.track or dataset_of(own.part), part in self._trained_parts

    def _find_holders(self) -> None:
        """Find the examples that hold each ready-made problem's text, or each author's."""
        tests = {
            (number, author): part.only([author]).sentences if author else _with_samples(part)
            for number, part in enumerate(self._parts)
            for author in ([""] if part.part else part.authors)
        }
        names, (training, users) = list(tests), _training_texts(self.training_set)
        merged = not self.training_set.problems[0].record.part
        finder = OverlapFinder(list(tests.values()), training, merged)
        folders = defaultdict(list)
        for position, (part, _) in enumerate(names):
            folders[self._folder(part)].append(position)
        for folder, positions in folders.items():
            left_out: set[int] = set()
            for position, texts in finder.find(positions).items():
                examples = frozenset(example for text in texts for example in users[text])
                self._holders[names[position]] = examples
                left_out |= examples if self._parts[names[position][0]].part else set()
            self._by_folder[folder] = frozenset(left_out)


def _training_texts(training_set: TrainingSet) -> tuple[list[Text], list[list[int]]]:
    """Return the texts that a training set draws on, and the examples that draw on each.

    A text is a ready-made problem or a document to be merged, so that no merge can disguise it.
    """
    parts = training_set.corpus.parts
    by_name, group_texts = {part.part: part for part in parts}, GroupTexts(lambda _: parts)
    users: dict[int, tuple[Text, list[int]]] = {}
    for number, problem in enumerate(training_set.problems):
        recipe = problem.recipe
        sources: list[Any] = [parts[recipe.part]]
        if not problem.record.part:
            group = group_texts[recipe]
            drawn = sorted(set(group.document_of_sentence[recipe.order()].tolist()))
            sources = [group.documents[document] for document in drawn]
        for sample in recipe.samples:
            part = by_name[sample.part]
            sources += [part] if part.part else part.only([sample.author]).documents
        for source in sources:
            if id(source) not in users:
                users[id(source)] = (_with_samples(source), [])
            users[id(source)][1].append(number)
    return [text for text, _ in users.values()], [examples for _, examples in users.values()]


def _with_samples(source: Corpus | Document) -> Text:
    """Return the sentences of a document, or of a ready-made problem and its own samples."""
    samples = source.samples if isinstance(source, Corpus) else ()
    return (*source.sentences, *(s for sample in samples for s in sample.sentences))


def _overlap(selection: TrainingExamples, corpus: str, tests: Sequence[Corpus]) -> TrainingOverlap:
    """Measure how much of its tests, each a group's text or a ready-made problem, a model sees."""
    parts = selection.training_set.corpus.parts
    learnt = [parts[n].only(who) for n, who in {(r.part, r.authors) for r in selection.recipes}]
    seen = {sentence.casefold() for text in learnt for sentence in text.sentences}
    recurring = [sentence.casefold() in seen for test in tests for sentence in test.sentences]
    ours, theirs = _named_authors(tests), _named_authors(learnt)
    which = ", ".join(sorted({dataset_of(test.part) for test in tests} - {""}))
    learnt_from = selection.label
    if selection.left_out:
        learnt_from += f", leaving out {selection.left_out:,} for holding test text"
        if not tests[0].part:
            which = ",".join(tests[0].authors) + " and others" * (len(tests) > 1)
    return TrainingOverlap(
        learnt_from,
        len(selection.recipes),
        f"{corpus} ({which})" if which else corpus,
        sum(recurring) / len(recurring),
        len(ours & theirs) / len(ours) if ours and theirs else None,
        selection.left_out,
    )


def _named_authors(corpora: Sequence[Corpus]) -> set[str]:
    """Return the authors who have real names, without case."""
    named = (c for c in corpora if not c.changes_only and not is_anonymous(c.part, c.authors))
    return {author.casefold() for corpus in named for author in corpus.authors if author}


def _options(brackets: str) -> dict[str, Sequence[Any]]:
    """Read the options in a training set's brackets, sorted by name."""
    options = {}
    for written, values in parse_spec(f"CORPUS{brackets}").grid.items():
        name = written.casefold().replace("-", "_")
        name = "parts" if name == "part" else name  # As the flag is spelt.
        if name not in _OPTIONS:
            raise unknown_name("option of a training set", written, _OPTIONS)
        if name == _ALLOW_OVERLAP and values not in ([True], [False]):
            raise InputError(f"{_ALLOW_OVERLAP} is true or false, not {values}.")
        options[name] = values
    return dict(sorted(options.items()))


def _block(options: dict[str, Sequence[Any]], written: str) -> ProblemBlock:
    """Return a training set's options as a block of problems."""
    settings: dict[str, Any] = dict(options)
    for name in settings.keys() & {"parts", "authors"}:
        settings[name] = [v if isinstance(v, str) else write_value(v) for v in options[name]]
    for name in settings.keys() & {"max_groups", "repeats"}:
        settings[name] = options[name] if options[name][1:] else options[name][0]
    return validated(ProblemBlock, settings, f"The training set {written}")


def _problems(
    block: ProblemBlock, corpus: LoadedCorpus, registry: Registry
) -> Iterable[PlannedProblem]:
    """Yield a training set's problems."""
    written = block.merge or [usual_merge(corpus)]
    merges = [merge for each in written for merge in expand("merge", each, registry)]
    if count_groups(block, corpus) * len(merges) * block.repeats > MAX_PROBLEMS:
        raise InputError(
            f"A training set may have {MAX_PROBLEMS:,} problems. Use fewer repeats or groups."
        )
    maker = ProblemMaker(corpus, _MERGE_SEED)
    for group in groups(block, corpus, _MERGE_SEED):
        for merge in merges:
            yield from maker.make(group, merge, range(block.repeats), withhold=False)
