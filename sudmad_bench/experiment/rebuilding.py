"""Making stored problems and trials again, from the corpora and the code that are here now.

A `Rebuilder` gives a problem as it was, or fails. A `Replanner` gives the trial that the same
names stand for today, for `verify` to compare. Both find a corpus with `_load_recorded`, and repeat
a merge with `_merged_again`.
"""

import contextlib
import json
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache, lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from sudmad_bench.corpora import LoadedCorpus, load_corpus
from sudmad_bench.corpora.dataframes import CorpusPlace, as_source
from sudmad_bench.errors import InputError
from sudmad_bench.experiment.definition import Experiment, split_training_set
from sudmad_bench.experiment.groups import read_authors
from sudmad_bench.experiment.plan import Plan, Trial, methods_in, with_splits
from sudmad_bench.experiment.problems import PlannedProblem, ProblemMaker, planned
from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.experiment.training import TrainingSet
from sudmad_bench.model import Problem, Selection
from sudmad_bench.plugin.configured import Configured, expand
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec, split_label, write_spec
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.reading import Origin, surviving_plugins
from sudmad_bench.store.records import ProblemRecord, StoredRecipe
from sudmad_bench.support.digests import digest

T = TypeVar("T")
Provenance = Mapping[str, Any]


class TextIsGone(InputError):
    """The corpus is here, but no longer has a problem's text."""


class _Memo(dict[Hashable, Any]):
    """Remembers results and failures, or each problem would try a download again."""

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return or raise what `make` did when this key was first asked for."""
        if key not in self:
            try:
                self[key] = make()
            except InputError as error:
                self[key] = error
        found: T = self[key]
        if isinstance(found, InputError):
            raise found.with_traceback(None)
        return found


class Rebuilder:
    """Rebuilds a database's problems, each checked against its digest, loading each corpus once.

    `source` says where a corpus is, if it has moved, and `plugins` take the place of a run's plugin
    files. With `at_hand`, only that registry's plugins run, and nothing is downloaded.
    """

    def __init__(
        self,
        database: Database,
        source: CorpusPlace = None,
        at_hand: Registry | None = None,
        plugins: Sequence[str] = (),
    ) -> None:
        self._database, self._source, self._at_hand = database, as_source(source) or "", at_hand
        self._registry = cache(lambda files: at_hand or Registry.discover(files))
        self._plugins, self._memo = tuple(plugins), _Memo()
        self._only = lru_cache(maxsize=4)(lambda maker, n, who: maker.corpus.parts[n].only(who))

    def problem(self, problem_id: int) -> Problem:
        """Return a stored problem as its methods saw it."""
        return self.with_recipe(problem_id)[0]

    def with_recipe(self, problem_id: int) -> tuple[Problem, Recipe]:
        """Return a stored problem and its recipe, or raise `InputError` with the first obstacle."""
        row, stored = self._database.read(reading.stored_problem, problem_id)
        runs = self._database.read(reading.provenances_of_problem, problem_id)
        faults = []
        # A run that was merged in may name a folder on another machine, so each is tried.
        for moved, run in product(dict.fromkeys([self._source, ""]), map(json.loads, runs)):
            if row.corpus in run["corpora"]:
                try:
                    # Loaders and merge strategies must not write among the results.
                    with contextlib.redirect_stdout(sys.stderr):
                        return self._as_in(run, moved, row, stored)
                except InputError as fault:
                    faults.append(fault)
        raise faults[0] if faults else InputError(f"No run records the corpus {row.corpus}.")

    def _as_in(
        self, run: Provenance, moved: str, row: Any, stored: StoredRecipe | None
    ) -> tuple[Problem, Recipe]:
        """Rebuild a problem from the corpus at `moved`, or else where this run found it."""
        registry = self._registry(self._plugins or surviving_plugins([run]))
        facts, catalogue = run["corpora"][row.corpus], catalogue_for(run, None)
        source = moved or place_of(row.corpus, facts["source"])
        advice = "--corpus PATH" if self._at_hand is None and not self._source else ""
        parts = tuple(facts.get("parts", ()))
        load = partial(_load_recorded, row.corpus, source, parts, registry, catalogue, advice)
        key = (row.corpus, source, parts, id(registry), catalogue)
        corpus = self._memo.once(key, partial(load, download=self._at_hand is None))
        maker = self._memo.once((key, row.base_seed), partial(ProblemMaker, corpus, row.base_seed))
        with contextlib.suppress(TextIsGone):
            recipe = _recipe(row, stored, maker, registry)
            if digest(*maker.content(recipe)) == row.text_digest:
                text = self._only(maker, recipe.part, recipe.authors)
                return recipe.problem(text, corpus.parts), recipe
        unchanged = facts["checksums"].get("text") == corpus.checksums["text"]
        raise InputError(_why_not(row, source, has_recipe=stored is not None, unchanged=unchanged))


class Replanner:
    """Plans stored trials again, and raises `InputError` for whatever is not at hand.

    `moved` has the present place of corpora, by name. `own` has decomposers and metrics that no
    plugin registers, by kind. Of a corpus, only the parts of `stored` are asked for, unless one of
    them had a model or the caller `trains` one.
    """

    def __init__(
        self,
        registry: Registry,
        catalogue: Path | None,
        moved: Mapping[str, str],
        own: Mapping[str, Iterable[Any]],
        stored: Sequence[Origin],
        trains: bool = False,
    ) -> None:
        # What a model may learn from depends on the whole of its test corpus.
        whole = trains or any(origin.method.trained_on for origin in stored)
        self._parts = () if whole else tuple({origin.problem.part for origin in stored})
        self._registry, self._catalogue, self._moved = registry, catalogue, moved
        self._memo = _Memo(
            ((kind, each.label), each)
            for kind, items in own.items()
            for item in items
            for each in expand(kind, item, registry)
        )
        self._corpora: dict[str, LoadedCorpus] = {}
        self._training_sets: dict[str, TrainingSet] = {}

    def trial(self, origin: Origin) -> Trial:
        """Return the trial that a stored one's names stand for now."""
        row, once = origin.problem, self._memo.once
        method = once(("method", origin.method.label), partial(self._method, origin))
        maker, merge = self._maker(origin), self.component("merge", row.merge_label)
        problem = once(("problem", row.id), partial(_merged_again, row, maker, merge))
        if method.trained_on:  # This raises if nothing is left to learn from.
            recipe = problem.recipe
            split = self._training_sets[method.trained_on].split_for(maker.corpus)
            split.select(recipe.part, recipe.authors, recipe.samples)
        return Trial(problem, method)

    def problem_as_stored(self, origin: Origin, recipe: StoredRecipe | None) -> PlannedProblem:
        """Return a trial's problem as it was, or raise `TextIsGone` if its text has changed."""
        row, maker = origin.problem, self._maker(origin)
        again = _recipe(row, recipe, maker, self._registry)
        if digest(*maker.content(again)) != row.text_digest:
            raise TextIsGone(f"{row.corpus} no longer has the text of problem {row.id}.")
        record = ProblemRecord(*(getattr(row, each.name) for each in fields(ProblemRecord)))
        return planned(record, again)

    def component(self, kind: str, label: str) -> Configured:
        """Return the component that a label stands for now."""
        return self._memo.once((kind, label), lambda: expand(kind, label, self._registry)[0])

    def corpus(self, origin: Origin) -> LoadedCorpus:
        """Return a trial's corpus as it is now."""
        name, catalogue = origin.problem.corpus, catalogue_for(origin.asked, self._catalogue)
        source = self._moved.get(name) or place_of(name, origin.asked["corpora"][name]["source"])
        advice = f"--corpus {name}=PATH"
        load = partial(_load_recorded, name, source, self._parts, self._registry, catalogue, advice)
        return self._corpora.setdefault(name, self._memo.once(("corpus", name), load))

    def plan(self, trials: Sequence[Trial], metrics: Sequence[Configured]) -> Plan:
        """Return a plan of these trials, which must share a base seed."""
        seed = trials[0].problem.record.base_seed
        wanted: dict[str, tuple[PlannedProblem, list[Configured]]] = {}
        for problem, method in trials:
            wanted.setdefault(problem.identity, (problem, []))[1].append(method)
        assigned = list(wanted.values())
        problems, splits = with_splits(assigned, self._training_sets, self._corpora.values())
        return Plan(
            f"seed-{seed}",
            Experiment(seed=seed),
            self._registry,
            self._corpora,
            methods_in(problems),
            metrics,
            {},
            problems,
            splits,
        )

    def _maker(self, origin: Origin) -> ProblemMaker:
        """Return the maker of the problems that share a trial's corpus and base seed."""
        name, seed = origin.problem.corpus, origin.problem.base_seed
        return self._memo.once(
            ("maker", name, seed), lambda: ProblemMaker(self.corpus(origin), seed)
        )

    def _method(self, origin: Origin) -> Configured:
        """Return a trial's method, bound to its training set if it has one."""
        stored = origin.method
        if stored.imported:
            raise InputError(f"The answers of {stored.label} were imported, and cannot be rerun.")
        setting = split_label(stored.label)[0]
        if ("decomposer", setting) not in self._memo:
            name = parse_spec(setting).name
            if name in origin.asked["unregistered"]:
                raise InputError(f"{name} was passed from Python. Give it to sb.verify as well.")
            if name not in self._registry.classes("decomposer"):
                raise InputError(f"No plugin here has {name}. Install it, or add its --plugin.")
        method, label = self.component("decomposer", setting), stored.trained_on
        if not label:
            return method
        found = self._memo.once(("training", label), partial(self._training_set, origin))
        return method.trained(label, self._training_sets.setdefault(label, found).key)

    def _training_set(self, origin: Origin) -> TrainingSet:
        """Load the training set of a trial's method."""
        label = origin.method.trained_on
        source, options = split_training_set(origin.asked["training"][label]["source"])
        name = label.removesuffix(options)
        written = (self._moved.get(name) or place_of(name, source)) + options
        found = TrainingSet(written, self._registry, catalogue_for(origin.asked, self._catalogue))
        if found.label != label:  # Its merges are drawn from its name.
            raise InputError(f"The training set must keep the name {name}. Rename its folder.")
        return found


def catalogue_for(run: Provenance, given: Path | None) -> Path | None:
    """Return the given catalogue, or else the run's own if it is still there."""
    recorded = Path(run["catalogue"] or "")
    return given or (recorded if recorded.is_file() else None)


def recorded_merges(runs: Iterable[Provenance]) -> dict[str, str]:
    """Return the code of each merge as these runs, given oldest first, last recorded it."""
    # A merge's digest means nothing under another Python.
    alike = (r for r in runs if r["python"].startswith("{}.{}.".format(*sys.version_info)))
    return {name: code for run in alike for name, code in run.get("merges", {}).items()}


def place_of(name: str, recorded: str) -> str:
    """Return where a run found a corpus, or the current folder's if that place has gone."""
    gone = Path(recorded).is_absolute() and not Path(recorded).exists()
    return f"./{name}" if gone and Path(name).exists() else recorded


def _load_recorded(
    name: str,
    source: str,
    parts: tuple[str, ...],
    registry: Registry,
    catalogue: Path | None,
    advice: str,
    download: bool = True,
) -> LoadedCorpus:
    """Load a corpus under the name that a run had for it, since seeds come from that name.

    `parts` are those that are needed, or none for all. `advice` is the option that says where it
    has moved, if there is one.
    """
    try:
        wanted = Selection(parts=parts).admits
        loaded = load_corpus(source, registry, catalogue, download=download, wanted=wanted)
        return replace(loaded, name=name)
    except InputError as error:
        hint = f" If it has moved, give {advice}." * bool(advice)
        raise InputError(f"{error}{hint}") from error


def _part_number(row: Any, corpus: LoadedCorpus) -> int:
    """Return the number of a stored problem's part, which must still have its authors."""
    for number, part in enumerate(corpus.parts):
        if part.part == row.part and (row.part or {*read_authors(row.authors)} <= {*part.authors}):
            return number
    if row.part in corpus.missing:
        raise InputError(f"It cannot be loaded, because {corpus.missing[row.part]}.")
    raise TextIsGone(f"{corpus.name} no longer has all of {row.part or row.authors}.")


def _merged_again(row: Any, maker: ProblemMaker, merge: Configured) -> PlannedProblem:
    """Make the problem that a stored one's names stand for."""
    number = _part_number(row, maker.corpus)
    whole = row.part or row.changes_only
    authors = maker.corpus.parts[number].authors if whole else read_authors(row.authors)
    return next(maker.make((number, authors), merge, [row.repetition], not row.count_given))


def _recipe(
    row: Any, stored: StoredRecipe | None, maker: ProblemMaker, registry: Registry
) -> Recipe:
    """Return a problem's stored recipe. Revision 0001 kept none, so its merges are repeated."""
    number = _part_number(row, maker.corpus)
    if stored is None:
        try:
            written = write_spec(row.merge_strategy, json.loads(row.merge_params))
            merge = replace(expand("merge", written, registry)[0], label=row.merge_label)
            stored = _merged_again(row, maker, merge).recipe.stored()._replace(structured=False)
        except InputError as fault:
            reason = f"{_no_recipe(row)}, and its merge cannot be repeated. {fault}"
            raise InputError(reason) from fault
    authors, spans, structured, samples = stored
    sizes = (row.unit, row.n_authors, bool(row.count_given))
    return Recipe(row.corpus, number, authors, spans, *sizes, structured, samples)


def _why_not(row: Any, source: str, *, has_recipe: bool, unchanged: bool) -> str:
    """Say why a problem cannot be rebuilt. `unchanged` is whether its corpus's text is."""
    if has_recipe:
        return (
            f"{source} no longer has the text that problem {row.id} was made from."
            " Give the corpus as it was."
        )
    if unchanged:
        return (
            f"{_no_recipe(row)}. Its corpus is unchanged, but {row.merge_label} now merges it"
            " differently: that merge, or numpy, has changed. Run its experiment again."
        )
    return (
        f"{_no_recipe(row)}, and {source} no longer has the text that it was made from: the files"
        " differ, or this version reads them differently. Give the corpus as it was, or run the"
        " experiment again."
    )


def _no_recipe(row: Any) -> str:
    """Return the opening words for a problem of revision 0001."""
    return f"Problem {row.id} was stored before recipes were"
