"""Expanding an experiment into trials, and refusing a bad one before any work starts."""

import contextlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

from sudmad_bench.components import TrainedDecomposer
from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.corpora.loading import corpus_source
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Experiment, ProblemBlock
from sudmad_bench.experiment.groups import (
    check_selection,
    count_groups,
    groups,
    selection_of,
    usual_merge,
)
from sudmad_bench.experiment.problems import PlannedProblem, ProblemMaker
from sudmad_bench.experiment.training import (
    Tested,
    TrainingExamples,
    TrainingOverlap,
    TrainingSet,
    TrainingSplit,
)
from sudmad_bench.model import Selection
from sudmad_bench.plugin.configured import Configured, expand, grid_size
from sudmad_bench.plugin.dependencies import TRAINING
from sudmad_bench.plugin.loading import in_plugin_folder
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.fingerprints import fingerprint
from sudmad_bench.support.resources import defaults

MAX_TRIALS = 1_000_000

Assignment = tuple[PlannedProblem, Sequence[Configured]]
"""A problem, and the methods that are to meet it."""


class Trial(NamedTuple):
    """One setting of a method on one problem."""

    problem: PlannedProblem
    method: Configured

    @property
    def slot(self) -> str:
        """The trial's place in an experiment."""
        return slot_of(self.problem.identity, self.method.label)


@dataclass(frozen=True)
class Plan:
    """An experiment's trials, with all that is needed to run them.

    `corpora` is by the name that was asked for, which may be a path. `merges` has a digest of each
    merge strategy's code, by label. `splits` is by training set's label and test corpus's name.
    """

    name: str
    experiment: Experiment
    registry: Registry
    corpora: Mapping[str, LoadedCorpus]
    methods: Sequence[Configured]
    metrics: Sequence[Configured]
    merges: Mapping[str, str]
    problems: Sequence[Assignment]
    splits: Mapping[tuple[str, str], TrainingSplit]

    def __len__(self) -> int:
        return sum(len(methods) for _, methods in self.problems)

    def trials(self) -> Iterator[Trial]:
        """Yield the trials, problem by problem."""
        return (Trial(problem, method) for problem, methods in self.problems for method in methods)

    @cached_property
    def training_sets(self) -> dict[str, TrainingSet]:
        """The training sets, by label."""
        return {label: split.training_set for (label, _), split in self.splits.items()}

    @cached_property
    def overlaps(self) -> dict[str, list[TrainingOverlap]]:
        """What each model learns from and has seen of its tests, by training set."""
        tested: dict[tuple[str, str], dict[Tested, None]] = {key: {} for key in self.splits}
        for problem, method in self.trials() if self.splits else ():
            if method.trained_on:
                tested[method.trained_on, problem.record.corpus][_tested(problem)] = None
        found: dict[str, list[TrainingOverlap]] = defaultdict(list)
        for key, own in tested.items():
            found[key[0]] += self.splits[key].overlaps(own)
        return dict(found)

    def missing(self) -> dict[str, list[str]]:
        """Return the problems that could not be loaded, by the cause."""
        found = defaultdict(list)
        for corpus in {corpus.name: corpus for corpus in self.corpora.values()}.values():
            for part, cause in corpus.missing.items():
                found[cause].append(part)
        return found

    def selection_for(self, trial: Trial) -> TrainingExamples | None:
        """Return the examples that a trial's model learns from, or None if it has no model."""
        problem, method = trial
        split = self.splits.get((method.trained_on, problem.record.corpus))
        return split.select(*_tested(problem)) if split else None


class Planner:
    """Plans an experiment or its parts, loading plugins, corpora and training sets once."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        with contextlib.redirect_stdout(sys.stderr):
            self.registry = Registry.discover(experiment.plugins)
        self._components: dict[tuple[str, str], Configured] = {}
        self._training_sets: dict[str, TrainingSet] = {}
        self._load_training_set, self._trained = cache(TrainingSet), cache(Configured.trained)

    @cached_property
    def corpora(self) -> dict[str, LoadedCorpus]:
        """The experiment's corpora, by the name that was asked for."""
        blocks, catalogue = self._experiment.blocks(), self._experiment.catalogue
        if not all(block.corpus for block in blocks):
            raise InputError('The experiment names no corpus. Add corpus = "..." or --corpus.')
        corpora, by_name = {}, dict[str, LoadedCorpus]()
        for asked in dict.fromkeys(name for block in blocks for name in block.corpus):
            own = [block for block in blocks if asked in block.corpus]
            with contextlib.redirect_stdout(sys.stderr):
                # What a model may learn from depends on the whole of its test corpus.
                learns = any(
                    each.trained_on for methods in self.methods_of(own) for each in methods
                )
                selection = Selection() if learns else selection_of(own)
                loaded = load_corpus(asked, self.registry, catalogue, wanted=selection.admits)
            corpora[asked] = by_name.setdefault(loaded.name, loaded)
            if corpora[asked].checksums != loaded.checksums:
                raise InputError(
                    f"Two different corpora are named '{loaded.name}'. Name them in corpora.toml."
                )
        offered = [part for corpus in corpora.values() for part in corpus.listed]
        check_selection([self._experiment, *blocks], offered)
        return corpora

    def plan(self, experiment: Experiment) -> Plan:
        """Plan the experiment, or a part of it. Its components are checked before its corpora."""
        blocks = experiment.blocks()
        # Loaders and merge strategies run here, and must not write among the results.
        with contextlib.redirect_stdout(sys.stderr):
            _refuse_if_too_large(sum(map(_trials_a_group, blocks)))
            metrics = self.metrics(experiment.every_metric())
            self._configure("merge", [merge for block in blocks for merge in block.merge])
            methods = self.methods_of(blocks)
            corpora = {name: self.corpora[name] for block in blocks for name in block.corpus}
            asked = [(block, corpora[name]) for block in blocks for name in block.corpus]
            _refuse_if_too_large(sum(count_groups(b, c) * _trials_a_group(b) for b, c in asked))
            problems, merges = self._problems(blocks, methods)
        labels = {method.label for own in methods for method in own}
        name = experiment.name or _default_name(corpora, problems, labels)
        codes = {label: code_of(merge) for label, merge in merges.items()}
        return self.assemble(name, experiment, corpora, metrics, codes, [*problems.values()])

    def metrics(self, given: Iterable[Any]) -> list[Configured]:
        """Return each setting of these metrics."""
        return self._configure("metric", given)

    def methods_of(self, blocks: Sequence[ProblemBlock]) -> list[list[Configured]]:
        """Return each block's settings of methods, with those that learn bound to their sets."""
        methods = [self._configure("decomposer", block.decomposers) for block in blocks]
        return [
            [self._with_training_set(method, block.train) for method in own]
            for block, own in zip(blocks, methods, strict=True)
        ]

    def assemble(
        self,
        name: str,
        experiment: Experiment,
        corpora: Mapping[str, LoadedCorpus],
        metrics: Sequence[Configured],
        merges: Mapping[str, str],
        problems: Sequence[Assignment],
    ) -> Plan:
        """Return the plan of these problems, or refuse one that has none or is too large."""
        chosen, splits = with_splits(problems, self._training_sets, corpora.values())
        methods, tracks = methods_in(chosen), {problem.record.track for problem, _ in problems}
        for track, declared in defaults().get("tracks", {}).items():
            own = [declared["rank_by"], *declared["beside"]] if track in tracks else []
            metrics = list(dict.fromkeys([*metrics, *self.metrics(own)]))
        plan = Plan(
            name, experiment, self.registry, corpora, methods, metrics, merges, chosen, splits
        )
        if not problems:
            causes = (f"None of the problems could be loaded: {why}." for why in plan.missing())
            raise InputError(
                next(causes, "No problem has that track, language and part together. Drop one.")
            )
        _refuse_if_too_large(len(plan))
        plan.overlaps  # noqa: B018 - This refuses a problem with nothing left to learn from.
        return plan

    def _configure(self, kind: str, given: Iterable[Any]) -> list[Configured]:
        """Return each setting of these components, as one object a label across the plan."""
        return _distinct(kind, given, self.registry, self._components)

    def _with_training_set(self, method: Configured, written: str) -> Configured:
        """Return a method that learns bound to its training set, and any other as it is."""
        if not isinstance(method.component, TrainedDecomposer):
            return method
        if not written:
            raise InputError(
                f"{method.label} learns from labelled problems. Name them with --train CORPUS, or"
                ' with train = "..." in a file or in Python.'
            )
        own = self._load_training_set(written, self.registry, self._experiment.catalogue)
        if self._training_sets.setdefault(own.label, own).key != own.key:
            raise InputError(
                f"Two different training sets are named '{own.label}'. Name them in corpora.toml."
            )
        return self._trained(method, own.label, own.key)

    def _problems(
        self, blocks: Sequence[ProblemBlock], methods: Sequence[list[Configured]]
    ) -> tuple[dict[str, Assignment], dict[str, Configured]]:
        """Return each problem with its methods, by its identity, and the merges, by label."""
        seed = self._experiment.seed
        makers = {name: ProblemMaker(corpus, seed) for name, corpus in self.corpora.items()}
        problems: dict[str, Assignment] = {}
        used: dict[str, Configured] = {}
        for block, wanted in zip(blocks, methods, strict=True):
            for maker in map(makers.__getitem__, block.corpus):
                merges = self._configure("merge", block.merge or [usual_merge(maker.corpus)])
                used |= {merge.label: merge for merge in merges}
                for group, merge in product(groups(block, maker.corpus, seed), merges):
                    for made in maker.make(group, merge, _repetitions(block), block.withhold_count):
                        _, earlier = problems.get(made.identity, (None, None))
                        together = list(dict.fromkeys([*earlier, *wanted])) if earlier else wanted
                        problems[made.identity] = (made, together)
        return problems, used


def make_plan(experiment: Experiment) -> Plan:
    """Plan an experiment that holds no authors out."""
    if experiment.hold_out:
        raise InputError("Only `run` can hold authors out. Use it, or remove hold_out.")
    return Planner(experiment).plan(experiment)


def with_splits(
    problems: Sequence[Assignment], sets: Mapping[str, TrainingSet], corpora: Iterable[LoadedCorpus]
) -> tuple[Sequence[Assignment], dict[tuple[str, str], TrainingSplit]]:
    """Make what each trained method leaves out a part of its identity, and return the splits too.

    A trial that was stored with other examples left out, or none, is then never reused.
    """
    tested: dict[Configured, dict[str, None]] = defaultdict(dict)
    for problem, methods in problems:
        for method in methods:
            if method.trained_on:
                tested[method][problem.record.corpus] = None
    if not tested:
        return problems, {}
    splits, bound, by_name = {}, {}, {corpus.name: corpus for corpus in corpora}
    for method, names in tested.items():
        label, facts = method.trained_on, dict(method.facts)
        for corpus in names:
            split = splits[label, corpus] = sets[label].split_for(by_name[corpus])
            if split.key:
                facts[left_out_fact(label, corpus)] = split.key
        bound[method] = replace(method, facts=facts)
    return [(problem, [bound.get(m, m) for m in methods]) for problem, methods in problems], splits


def left_out_fact(training_set: str, corpus: str) -> str:
    """Return the name of the dependency that records which examples a corpus's tests leave out."""
    return f"{TRAINING}{training_set} (less the text of {corpus})"


def methods_in(problems: Iterable[Assignment]) -> list[Configured]:
    """Return each setting that these problems meet, once."""
    return list(dict.fromkeys(method for _, methods in problems for method in methods))


def slot_of(problem_identity: str, method_label: str) -> str:
    """Return a trial's place in an experiment, which is a digest of names alone."""
    return digest_bytes(f"{problem_identity} {method_label}".encode())


def choose_metrics(given: Iterable[Any], registry: Registry) -> list[Configured]:
    """Return each setting of these metrics once."""
    return _distinct("metric", given, registry, {})


def code_of(merge: Configured) -> str:
    """Return a digest of a merge strategy's code and parameters."""
    with in_plugin_folder(merge.component):
        return digest(fingerprint(type(merge.component)), merge.portable.params)


def _distinct(
    kind: str, given: Iterable[Any], registry: Registry, seen: dict[tuple[str, str], Configured]
) -> list[Configured]:
    """Return the components' settings, with one object a label in all calls that share `seen`."""
    found, given = [], list(given)
    own = [item for item in given if not isinstance(item, str)]
    for item in given:
        _refuse_if_too_large(grid_size(item))
        for configured in expand(kind, item, registry, own):
            first = seen.setdefault((kind, configured.label), configured)
            if first.portable.key != configured.portable.key:
                raise InputError(f"Two different {kind}s are named '{first.label}'. Rename one.")
            found.append(first)
    return list(dict.fromkeys(found))


def _tested(problem: PlannedProblem) -> Tested:
    """Return what decides which examples a problem's model may learn from."""
    return problem.recipe.part, problem.recipe.authors, problem.recipe.samples


def _repetitions(block: ProblemBlock) -> Sequence[int]:
    """Return the numbers of a block's repetitions."""
    return range(block.repeats) if block.repetition is None else [block.repetition]


def _trials_a_group(block: ProblemBlock) -> int:
    """Return how many trials a block has for each group of authors."""
    merges = sum(map(grid_size, block.merge)) or 1
    return merges * sum(map(grid_size, block.decomposers)) * len(_repetitions(block))


def _refuse_if_too_large(size: int) -> None:
    """Raise `InputError` if this many trials are over the limit."""
    if size > MAX_TRIALS:
        raise InputError(
            f"The plan has at least {size:,} trials, and the limit is {MAX_TRIALS:,}."
            " Use fewer repetitions, groups or settings, or split it into several runs."
        )


def _default_name(
    corpora: Mapping[str, LoadedCorpus], problems: Iterable[str], labels: Iterable[str]
) -> str:
    """Return a name made from the request, so that a rerun continues the same experiment."""
    sources = sorted(corpus_source(*item) for item in corpora.items())
    request = digest(sources, sorted(problems), sorted(labels))
    return f"{next(iter(corpora.values())).name}-{request[:6]}"
