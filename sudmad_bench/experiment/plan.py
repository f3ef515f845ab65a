"""Expanding an experiment into trials, and refusing a bad one before any work starts."""

import contextlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sudmad_bench.components import TrainedDecomposer
from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.corpora.loading import corpus_source
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Block, Experiment
from sudmad_bench.experiment.groups import Group, count_groups, groups, usual_merge
from sudmad_bench.experiment.overlap import Overlap, checked_overlap
from sudmad_bench.experiment.problems import PlannedProblem, ProblemMaker
from sudmad_bench.experiment.training import Lesson, TrainingSet
from sudmad_bench.plugin.one_file import at_home
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import Configured, expand, grid_size
from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.fingerprints import fingerprint

MAX_TRIALS = 1_000_000


class Trial(NamedTuple):
    problem: PlannedProblem
    method: Configured

    @property
    def slot(self) -> str:
        return slot_of(self.problem.identity, self.method.label)


def slot_of(problem_identity: str, method_label: str) -> str:
    """A trial's place in an experiment: a digest of names alone."""
    return digest_bytes(f"{problem_identity} {method_label}".encode())


@dataclass(frozen=True)
class Plan:
    """`corpora` is by the name that was asked for, which may be a path.

    `merges` has a digest of each merge strategy's code, by label. `training_sets` and their
    `overlaps` with the problems are by label too.
    """

    name: str
    experiment: Experiment
    registry: Registry
    corpora: Mapping[str, LoadedCorpus]
    methods: Sequence[Configured]
    metrics: Sequence[Configured]
    merges: Mapping[str, str]
    problems: Sequence[tuple[PlannedProblem, Sequence[Configured]]]
    training_sets: Mapping[str, TrainingSet]
    overlaps: Mapping[str, Sequence[Overlap]]

    def __len__(self) -> int:
        return sum(len(methods) for _, methods in self.problems)

    def trials(self) -> Iterator[Trial]:
        """Problem by problem, so that a worker builds each once."""
        return (Trial(problem, method) for problem, methods in self.problems for method in methods)


def make_plan(experiment: Experiment, loaded: Mapping[str, LoadedCorpus] | None = None) -> Plan:
    """`loaded` has its corpora, if `corpora_of` has read them already."""
    if experiment.hold_out:
        raise InputError("Only `run` can hold authors out. Use it, or remove hold_out.")
    # Loaders and merge strategies run here, and must not write among the results.
    with contextlib.redirect_stdout(sys.stderr):
        registry = Registry.discover(experiment.plugins)
        blocks = experiment.blocks()
        _refuse_if_too_large(sum(_trials_a_group(block) for block in blocks))
        settings: dict[str, Configured] = {}
        asked = [_distinct("decomposer", b.decomposers, registry, settings) for b in blocks]
        metrics = choose_metrics(experiment.every_metric(), registry)
        merges: dict[str, Configured] = {}
        for block in blocks:
            _distinct("merge", block.merge, registry, merges)
        chosen, training_sets = _with_training(blocks, asked, registry, experiment.catalogue)
        methods = {method.label: method for wanted in chosen for method in wanted}
        loaded = loaded or _load(blocks, registry, experiment.catalogue)
        corpora = {name: loaded[name] for block in blocks for name in block.corpus}
        _refuse_if_too_large(
            sum(count_groups(b, corpora[n]) * _trials_a_group(b) for b in blocks for n in b.corpus)
        )
        strategies = [
            {name: _merges_for(b, corpora[name], registry, merges) for name in b.corpus}
            for b in blocks
        ]
        code = {label: code_of(merge) for label, merge in merges.items()}
        makers = {name: ProblemMaker(corpus, experiment.seed) for name, corpus in corpora.items()}
        problems: dict[str, tuple[PlannedProblem, Sequence[Configured]]] = {}
        for block, wanted, used in zip(blocks, chosen, strategies, strict=True):
            for problem in _problems(block, makers, used):
                _, earlier = problems.get(problem.identity, (None, None))
                together = list(dict.fromkeys([*earlier, *wanted])) if earlier else wanted
                problems[problem.identity] = (problem, together)
    name = experiment.name or _default_name(corpora, problems, methods)
    return Plan(
        name,
        experiment,
        registry,
        corpora,
        [*methods.values()],
        metrics,
        code,
        [*problems.values()],
        training_sets,
        _overlaps(problems.values(), corpora, training_sets) if training_sets else {},
    )


def corpora_of(experiment: Experiment) -> dict[str, LoadedCorpus]:
    with contextlib.redirect_stdout(sys.stderr):
        registry = Registry.discover(experiment.plugins)
        return _load(experiment.blocks(), registry, experiment.catalogue)


def choose_metrics(given: Iterable[Any], registry: Registry) -> list[Configured]:
    return _distinct("metric", given, registry, {})


def _distinct(
    kind: str, given: Iterable[Any], registry: Registry, seen: dict[str, Configured]
) -> list[Configured]:
    """The components, with one object a label across all the calls that share `seen`."""
    found = []
    for item in given:
        _refuse_if_too_large(grid_size(item))
        for configured in expand(kind, item, registry):
            first = seen.setdefault(configured.label, configured)
            if first.shipment.key != configured.shipment.key:
                raise InputError(f"Two different {kind}s are named '{first.label}'. Rename one.")
            found.append(first)
    return list(dict.fromkeys(found))


def _with_training(
    blocks: Sequence[Block],
    asked: Sequence[list[Configured]],
    registry: Registry,
    catalogue: Path | None,
) -> tuple[list[list[Configured]], dict[str, TrainingSet]]:
    """Each block's methods, with the trained ones bound to its training set; and those sets."""
    sets: dict[str, TrainingSet] = {}
    load, trained = cache(TrainingSet), cache(Configured.trained)

    def bound(method: Configured, written: str) -> Configured:
        if not isinstance(method.component, TrainedDecomposer):
            return method
        if not written:
            raise InputError(
                f"{method.label} learns from labelled problems. Name them with --train CORPUS, or"
                ' with train = "..." in a file or in Python.'
            )
        own = load(written, registry, catalogue)
        if sets.setdefault(own.label, own).key != own.key:
            raise InputError(
                f"Two different training sets are named '{own.label}'. Name them in corpora.toml."
            )
        return trained(method, own.label, own.key)

    return [[bound(m, b.train) for m in own] for b, own in zip(blocks, asked, strict=True)], sets


def _overlaps(
    problems: Iterable[tuple[PlannedProblem, Sequence[Configured]]],
    corpora: Mapping[str, LoadedCorpus],
    sets: Mapping[str, TrainingSet],
) -> dict[str, list[Overlap]]:
    tested: dict[tuple[Lesson, str], dict[Group, None]] = defaultdict(dict)
    for problem, methods in problems:
        name, group = problem.record.corpus, (problem.recipe.part, problem.recipe.authors)
        for label in sorted({method.trained_on for method in methods} - {""}):
            tested[sets[label].lesson_for(name, problem.record.part), name][group] = None
    by_name, found = {corpus.name: corpus for corpus in corpora.values()}, defaultdict(list)
    for (lesson, name), own in tested.items():
        texts = [by_name[name].parts[part].only(authors) for part, authors in own]
        overlap = checked_overlap(lesson, name, by_name[name].checksums["text"], texts)
        found[lesson.training_set.label].append(overlap)
    return dict(found)


def _load(
    blocks: Sequence[Block], registry: Registry, catalogue: Path | None
) -> dict[str, LoadedCorpus]:
    if not all(block.corpus for block in blocks):
        raise InputError('The experiment names no corpus. Add corpus = "..." or --corpus.')
    corpora: dict[str, LoadedCorpus] = {}
    by_name: dict[str, LoadedCorpus] = {}
    for asked in dict.fromkeys(name for block in blocks for name in block.corpus):
        loaded = load_corpus(asked, registry, catalogue)
        corpora[asked] = by_name.setdefault(loaded.name, loaded)
        if corpora[asked].checksums != loaded.checksums:
            raise InputError(
                f"Two different corpora are named '{loaded.name}'. Name them in corpora.toml."
            )
    return corpora


def _merges_for(
    block: Block, corpus: LoadedCorpus, registry: Registry, seen: dict[str, Configured]
) -> list[Configured]:
    return _distinct("merge", block.merge or [usual_merge(corpus)], registry, seen)


def code_of(merge: Configured) -> str:
    with at_home(merge.component):
        return digest(fingerprint(type(merge.component)), merge.shipment.params)


def _problems(
    block: Block, makers: Mapping[str, ProblemMaker], merges: Mapping[str, list[Configured]]
) -> Iterator[PlannedProblem]:
    for name, strategies in merges.items():
        maker = makers[name]
        for group in groups(block, maker.corpus, maker.base_seed):
            for strategy in strategies:
                yield from maker.make(group, strategy, _repetitions(block), block.withhold_count)


def _repetitions(block: Block) -> Sequence[int]:
    return range(block.repeats) if block.repetition is None else [block.repetition]


def _trials_a_group(block: Block) -> int:
    merges = sum(map(grid_size, block.merge)) or 1
    return merges * sum(map(grid_size, block.decomposers)) * len(_repetitions(block))


def _refuse_if_too_large(size: int) -> None:
    if size > MAX_TRIALS:
        raise InputError(
            f"The plan has at least {size:,} trials, and the limit is {MAX_TRIALS:,}."
            " Use fewer repetitions, groups or settings, or split it into several runs."
        )


def _default_name(
    corpora: Mapping[str, LoadedCorpus], problems: Iterable[str], labels: Iterable[str]
) -> str:
    """The same for the same request, so that a rerun continues the same experiment."""
    sources = sorted(corpus_source(*item) for item in corpora.items())
    request = digest(sources, sorted(problems), sorted(labels))
    return f"{next(iter(corpora.values())).name}-{request[:6]}"
