"""Expanding an experiment into trials, and refusing a bad one before any work starts."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Block, Experiment
from sudmad_bench.experiment.groups import count_groups, groups, is_ready_made
from sudmad_bench.experiment.problems import PlannedProblem, ProblemMaker
from sudmad_bench.plugin.contract import blaming
from sudmad_bench.plugin.one_file import at_home
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import Configured, expand, grid_size
from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.fingerprints import fingerprint
from sudmad_bench.support.resources import defaults

MAX_TRIALS = 1_000_000


class Trial(NamedTuple):
    problem: PlannedProblem
    method: Configured

    @property
    def slot(self) -> str:
        """Its place in an experiment: a digest of names alone."""
        return digest_bytes(f"{self.problem.identity} {self.method.label}".encode())


@dataclass(frozen=True)
class Plan:
    """`corpora` is by the name that was asked for, which may be a path.

    `merges` has a digest of each merge strategy's code, by label.
    """

    name: str
    experiment: Experiment
    registry: Registry
    corpora: Mapping[str, LoadedCorpus]
    methods: Sequence[Configured]
    metrics: Sequence[Configured]
    merges: Mapping[str, str]
    problems: Sequence[tuple[PlannedProblem, Sequence[Configured]]]

    def __len__(self) -> int:
        return sum(len(methods) for _, methods in self.problems)

    def trials(self) -> Iterator[Trial]:
        """Problem by problem, so that a worker builds each once."""
        return (Trial(problem, method) for problem, methods in self.problems for method in methods)


def make_plan(experiment: Experiment) -> Plan:
    # Loaders and merge strategies run here, and must not write among the results.
    with contextlib.redirect_stdout(sys.stderr):
        registry = Registry.discover(experiment.plugins)
        blocks = experiment.blocks()
        _refuse_if_too_large(sum(_trials_a_group(block) for block in blocks))
        methods: dict[str, Configured] = {}
        chosen = [_distinct("decomposer", b.decomposers, registry, methods) for b in blocks]
        metrics = choose_metrics(experiment.every_metric(), registry)
        merges: dict[str, Configured] = {}
        for block in blocks:
            _distinct("merge", block.merge, registry, merges)
        corpora = _load(blocks, registry, experiment.catalogue)
        _refuse_if_too_large(
            sum(count_groups(b, corpora[n]) * _trials_a_group(b) for b in blocks for n in b.corpus)
        )
        strategies = [
            {name: _merges_for(b, corpora[name], registry, merges) for name in b.corpus}
            for b in blocks
        ]
        code = {label: _code_of(merge) for label, merge in merges.items()}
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
    )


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


def _load(
    blocks: Sequence[Block], registry: Registry, catalogue: Path | None
) -> dict[str, LoadedCorpus]:
    if not all(block.corpus for block in blocks):
        raise InputError('The experiment names no corpus. Add corpus = "..." or --corpus.')
    corpora: dict[str, LoadedCorpus] = {}
    by_name: dict[str, LoadedCorpus] = {}
    for asked in dict.fromkeys(name for block in blocks for name in block.corpus):
        with blaming(f"The loader of '{asked}'"):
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
    usual = defaults()["ready_made_merge" if is_ready_made(corpus) else "merge"]
    return _distinct("merge", block.merge or [usual], registry, seen)


def _code_of(merge: Configured) -> str:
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


def corpus_source(asked: str, corpus: LoadedCorpus) -> str:
    """What `--corpus` would need, from any folder."""
    return os.path.abspath(asked) if os.path.exists(asked) else corpus.name  # noqa: PTH100, PTH110


def _default_name(
    corpora: Mapping[str, LoadedCorpus], problems: Iterable[str], labels: Iterable[str]
) -> str:
    """The same for the same request, so that a rerun continues the same experiment."""
    sources = sorted(corpus_source(*item) for item in corpora.items())
    request = digest(sources, sorted(problems), sorted(labels))
    return f"{next(iter(corpora.values())).name}-{request[:6]}"
