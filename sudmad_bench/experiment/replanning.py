"""Stored trials planned again from their names, with the texts and the code that are here now."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Experiment, split_training_set
from sudmad_bench.experiment.groups import read_authors
from sudmad_bench.experiment.plan import Plan, Trial
from sudmad_bench.experiment.problems import PlannedProblem, ProblemMaker
from sudmad_bench.experiment.training import TrainingSet
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.shipping import Configured, expand
from sudmad_bench.plugin.specs import parse_spec, split_label
from sudmad_bench.store.origins import Origin, surviving_plugins

T = TypeVar("T")


class TextIsGone(InputError):
    """The corpus is here, but no longer has a problem's authors."""


def registry_for(stored: Iterable[Origin], given: Iterable[str | Path]) -> Registry:
    """With the given plugin files or, if there are none, those of the runs that are still there."""
    return Registry.discover(list(given) or surviving_plugins(each.asked for each in stored))


def catalogue_for(origin: Origin, given: Path | None) -> Path | None:
    recorded = Path(origin.asked["catalogue"] or "")
    return given or (recorded if recorded.is_file() else None)


class Replanner:
    """Raises `InputError` for whatever is not at hand.

    `moved` has the present place of corpora, by name. `own` has decomposers and metrics that no
    plugin registers, by kind.
    """

    def __init__(
        self,
        registry: Registry,
        catalogue: Path | None,
        moved: Mapping[str, str],
        own: Mapping[str, Iterable[Any]],
    ) -> None:
        self._registry, self._catalogue, self._moved = registry, catalogue, moved
        self._found: dict[Hashable, Any] = {
            (kind, each.label): each
            for kind, items in own.items()
            for item in items
            for each in expand(kind, item, registry)
        }
        self._corpora: dict[str, LoadedCorpus] = {}
        self._training_sets: dict[str, TrainingSet] = {}

    def trial(self, origin: Origin) -> Trial:
        method = self._once(("method", origin.method.id), partial(self._method, origin))
        problem = self._once(("problem", origin.problem.id), partial(self._problem, origin))
        return Trial(problem, method)

    def component(self, kind: str, label: str) -> Configured:
        return self._once((kind, label), lambda: expand(kind, label, self._registry)[0])

    def corpus(self, origin: Origin) -> LoadedCorpus:
        return self._once(("corpus", origin.problem.corpus), partial(self._load, origin))

    def plan(self, trials: Sequence[Trial], metrics: Sequence[Configured]) -> Plan:
        """For trials that share a base seed."""
        seed = trials[0].problem.record.base_seed
        wanted: dict[str, tuple[PlannedProblem, list[Configured]]] = {}
        for problem, method in trials:
            wanted.setdefault(problem.identity, (problem, []))[1].append(method)
        return Plan(
            f"seed-{seed}",
            Experiment(seed=seed),
            self._registry,
            self._corpora,
            list(dict.fromkeys(trial.method for trial in trials)),
            metrics,
            {},
            list(wanted.values()),
            self._training_sets,
            dict.fromkeys(self._training_sets, ()),
        )

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        """A failure is remembered too, or each trial would try a download again."""
        if key not in self._found:
            try:
                self._found[key] = make()
            except InputError as error:
                self._found[key] = error
        found: T = self._found[key]
        if isinstance(found, InputError):
            raise found.with_traceback(None)
        return found

    def _method(self, origin: Origin) -> Configured:
        stored = origin.method
        if stored.imported:
            raise InputError(f"The answers of {stored.label} were imported, and cannot be rerun.")
        setting = split_label(stored.label)[0]
        if ("decomposer", setting) not in self._found:
            name = parse_spec(setting).name
            if name in origin.asked["unregistered"]:
                raise InputError(f"{name} was passed from Python. Give it to sb.verify as well.")
            if name not in self._registry.classes("decomposer"):
                raise InputError(f"No plugin here has {name}. Install it, or add its --plugin.")
        method = self.component("decomposer", setting)
        if not stored.trained_on:
            return method
        lessons = self._once(("training", stored.trained_on), partial(self._training_set, origin))
        return method.trained(stored.trained_on, lessons.key)

    def _training_set(self, origin: Origin) -> TrainingSet:
        label = origin.method.trained_on
        source, options = split_training_set(origin.asked["training"][label]["source"])
        name = label.removesuffix(options)
        written = self._place(name, source) + options
        found = TrainingSet(written, self._registry, catalogue_for(origin, self._catalogue))
        if found.label != label:  # Its merges are drawn from its name.
            raise InputError(f"The training set must keep the name {name}. Rename its folder.")
        return self._training_sets.setdefault(label, found)

    def _load(self, origin: Origin) -> LoadedCorpus:
        name = origin.problem.corpus
        place = self._place(name, origin.asked["corpora"][name]["source"])
        try:
            found = load_corpus(place, self._registry, catalogue_for(origin, self._catalogue))
        except InputError as error:
            raise InputError(f"{error} If it has moved, give --corpus {name}=PATH.") from error
        # Seeds come from the name, which a move must not change.
        return self._corpora.setdefault(name, replace(found, name=name))

    def _place(self, name: str, recorded: str) -> str:
        """A folder from another machine is looked for in the current one."""
        gone = Path(recorded).is_absolute() and not Path(recorded).exists()
        return self._moved.get(name, f"./{name}" if gone and Path(name).exists() else recorded)

    def _problem(self, origin: Origin) -> PlannedProblem:
        row, corpus = origin.problem, self.corpus(origin)
        merge = self.component("merge", row.merge_label)
        maker = self._once(
            ("maker", corpus.name, row.base_seed), partial(ProblemMaker, corpus, row.base_seed)
        )
        for number, part in enumerate(corpus.parts):
            if part.part == row.part:
                whole = row.part or row.changes_only
                authors = part.authors if whole else read_authors(row.authors)
                if set(authors) <= set(part.authors):
                    group, withheld = (number, authors), not row.count_given
                    return next(maker.make(group, merge, [row.repetition], withheld))
        raise TextIsGone(f"{corpus.name} no longer has all of {row.part or row.authors}.")
