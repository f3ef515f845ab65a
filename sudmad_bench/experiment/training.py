"""Training sets: which labelled problems a method learns from, for each problem that it meets."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.corpora.loading import corpus_source
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.definition import Block, split_training_set
from sudmad_bench.experiment.groups import count_groups, groups, usual_merge
from sudmad_bench.experiment.problems import PlannedProblem, ProblemMaker
from sudmad_bench.experiment.recipes import GroupTexts, Recipe
from sudmad_bench.model import Example
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import expand
from sudmad_bench.plugin.specs import parse_spec, write_value
from sudmad_bench.support.config import validated
from sudmad_bench.support.digests import digest, seed_from

MAX_PROBLEMS = 1_000_000
OVERLAP = "allow_overlap"
_OPTIONS = ("parts", "authors", "group_size", "max_groups", "merge", "repeats", OVERLAP)
_MERGE_SEED = 0
"""A training set is the same whatever a run's seed, so its name says what it holds."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """The problems from which one model learns. Their recipes name the training set's key."""

    training_set: "TrainingSet"
    datasets: tuple[str, ...]
    recipes: tuple[Recipe, ...]

    @property
    def label(self) -> str:
        whole = len(self.recipes) == len(self.training_set.problems)
        return self.training_set.label + f" ({', '.join(self.datasets)})" * (not whole)

    def examples(self) -> list[Example]:
        return examples_of(self.recipes, GroupTexts(lambda _: self.training_set.corpus.parts))


class TrainingSet:
    """`label` names it in tables, `source` is what `--train` needs, and `key` is its content's."""

    def __init__(self, written: str, registry: Registry, catalogue: Path | None = None) -> None:
        asked, brackets = split_training_set(written)
        options = _options(brackets)
        brackets = ",".join(f"{k}={','.join(map(write_value, v))}" for k, v in options.items())
        self.corpus = load_corpus(asked, registry, catalogue)
        self.label, self.source = (
            f"{name}[{brackets}]" if brackets else name
            for name in (self.corpus.name, corpus_source(os.path.expanduser(asked), self.corpus))  # noqa: PTH111
        )
        self.allows_overlap = options.pop(OVERLAP, None) == [True]
        self.problems = list(_problems(_block(options, written), self.corpus, registry))
        self.key = digest([problem.record.key for problem in self.problems])
        self._datasets = sorted({dataset_of(problem.record.part) for problem in self.problems})
        self._lesson = cache(self._make_lesson)
        self._matching = cache(self._match)

    def whole(self) -> Lesson:
        return self._lesson(tuple(self._datasets))

    def lesson_for(self, corpus: str, part: str) -> Lesson:
        """`easy/problem-1` learns from `easy/` alone if there is one, and otherwise from all."""
        return self._lesson(self._matching(corpus, dataset_of(part)))

    def _match(self, corpus: str, dataset: str) -> tuple[str, ...]:
        """The datasets with the most folder names in common."""
        own = {*f"{corpus}/{dataset}".casefold().split("/")} - {""}
        shared = {name: len(own & {*name.casefold().split("/")}) for name in self._datasets}
        return tuple(name for name in self._datasets if shared[name] == max(shared.values()))

    def _make_lesson(self, datasets: tuple[str, ...]) -> Lesson:
        chosen = (p.recipe for p in self.problems if dataset_of(p.record.part) in datasets)
        return Lesson(self, datasets, tuple(replace(one, corpus=self.key) for one in chosen))


def examples_of(recipes: Iterable[Recipe], texts: GroupTexts) -> list[Example]:
    return [recipe.example(texts[recipe], texts.parts_of(recipe.corpus)) for recipe in recipes]


def training_seed(base_seed: int) -> int:
    return seed_from(base_seed, "training")


def dataset_of(part: str) -> str:
    return part.rpartition("/")[0]


def _options(brackets: str) -> dict[str, Sequence[Any]]:
    options = {}
    for written, values in parse_spec(f"CORPUS{brackets}").grid.items():
        name = written.casefold().replace("-", "_")
        name = "parts" if name == "part" else name  # As the flag is spelt.
        if name not in _OPTIONS:
            raise unknown_name("option of a training set", written, _OPTIONS)
        if name == OVERLAP and values not in ([True], [False]):
            raise InputError(f"{OVERLAP} is true or false, not {values}.")
        options[name] = values
    return dict(sorted(options.items()))


def _block(options: dict[str, Sequence[Any]], written: str) -> Block:
    settings: dict[str, Any] = dict(options)
    for name in settings.keys() & {"parts", "authors"}:
        settings[name] = [v if isinstance(v, str) else write_value(v) for v in options[name]]
    for name in settings.keys() & {"max_groups", "repeats"}:
        settings[name] = options[name] if options[name][1:] else options[name][0]
    return validated(Block, settings, f"The training set {written}")


def _problems(block: Block, corpus: LoadedCorpus, registry: Registry) -> Iterable[PlannedProblem]:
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
