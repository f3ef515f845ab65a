"""Opening results to read: choosing the experiment, and adding the reference results to it."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sudmad_bench.analysis.naming import decomposer_of, split_revision
from sudmad_bench.analysis.results import Results, load_results
from sudmad_bench.api.notices import tell
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.review.differences import some_of
from sudmad_bench.review.reference import STANDARD, ReferenceJoiner, locate, shipped_suites
from sudmad_bench.review.submissions import file_name
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Connection, Database, Location, connected
from sudmad_bench.store.lifecycle import open_database, open_untouched, schema_revision
from sudmad_bench.store.reference import temporary_copy


@dataclass(frozen=True)
class Opened:
    """A database to read, with `notes` on what is not shown.

    `latest` is the experiment to read where none is named, or None for all of them together.
    """

    database: Database
    notes: tuple[str, ...] = ()
    latest: str | None = None

    def results(
        self,
        experiment: str | None,
        metric: str | None,
        registry: Registry,
        named: Collection[str] = (),
    ) -> Results:
        """Return what `load_results` does, with the notes."""
        found = load_results(self.database, experiment or self.latest, metric, registry, named)
        return replace(found, notes=self.notes + found.notes)


@contextlib.contextmanager
def open_results(
    db: Location,
    reference: bool,
    registry: Registry,
    experiments: Collection[str | None],
    *,
    methods: Collection[str] = (),
    together: bool = False,
    labels: bool = False,
    run: Collection[str] = (),
) -> Iterator[Opened]:
    """Yield a database or, with `reference`, a copy in which these experiments have those results.

    None stands for the latest experiment that has the `methods`, or for all of them `together`.
    A suite that has not been run is added whole. The methods that were just `run` keep their own
    trials.
    """

    def join(connection: Connection) -> tuple[str, ...]:
        joiner = ReferenceJoiner(connection, registry, labels)
        stored, suites = reading.experiment_names(connection), shipped_suites()
        joiner.notes += [f"{name} has no results, so these are the reference results alone."] * (
            not stored
        )
        for asked in (each or latest for each in experiments):
            names = (stored or [STANDARD]) if asked is None else [asked]
            if names[0] in stored:
                joiner.join(names, paired=True, run=run)
            elif names[0] in suites:
                joiner.add_suite(names[0])
            else:
                raise unknown_name("experiment", names[0], {*stored, *suites})
        return tuple(dict.fromkeys(joiner.notes))

    with contextlib.ExitStack() as stack:
        if reference:
            database, name = stack.enter_context(_copy_of(db))
        else:
            database = stack.enter_context(open_database(db))
        latest, notes = None, tuple[str, ...]()
        if None in experiments and not together:
            latest, notes = database.read(latest_experiment, methods, reference)
        try:
            yield Opened(database, notes + (database.write(join) if reference else ()), latest)
        except InputError as error:
            error.args = (" ".join([str(error), *notes]),)
            raise


def as_names(given: str | Sequence[str] | None) -> Sequence[str]:
    """Return no name, one or several as a sequence."""
    return [given] if isinstance(given, str) else () if given is None else given


def latest_experiment(
    connection: Connection, methods: Collection[str] = (), reference: bool = False
) -> tuple[str | None, tuple[str, ...]]:
    """Return the experiment to show where none is named, and a note that lists the others.

    It is the last to have run of those that hold all the `methods`. Where they are only in
    different experiments, it is None, and all are read together. `reference` results can supply
    a method that an experiment lacks.
    """
    held = reading.latest_experiments(connection)
    if len(held) < 2:
        return None, ()
    shipped = {f.name for suite in shipped_suites().values() for f in suite.files if reference}
    fitting = list(held)
    for written in methods:
        setting, name = split_revision(written)[0], decomposer_of(written)
        holders = [each for each in held if setting in held[each]] if setting == written else []
        holders = holders or [each for each in held if name in map(decomposer_of, held[each])]
        if holders and file_name(written) not in shipped:
            fitting = [each for each in fitting if each in holders]
    if not fitting:
        return None, ("No one experiment has all these methods, so all are read together.",)
    latest = fitting[0]
    which = "latest" if latest == next(iter(held)) else f"latest with {' and '.join(methods)}"
    others = some_of([each for each in held if each != latest], 20)
    return latest, (
        f"This is the experiment {latest}, the {which}. --experiment shows another: {others}.",
    )


@contextlib.contextmanager
def open_with_every_suite(db: Location) -> Iterator[Database]:
    """Yield a copy of a database, with reference results for its experiments and all suites."""

    def join(connection: Connection) -> tuple[str, ...]:
        joiner = ReferenceJoiner(connection, Registry.discover())
        stored = reading.experiment_names(connection)
        for name in stored:
            joiner.join([name], paired=False)
        for name in sorted(shipped_suites().keys() - stored):
            joiner.add_suite(name)
        return tuple(dict.fromkeys(joiner.notes))

    with _copy_of(db) as (copy, _):
        tell(*copy.write(join))
        yield copy


@contextlib.contextmanager
def open_holder(
    kind: Literal["trial", "problem"], number: int | str, db: Location
) -> Iterator[Database]:
    """Yield the database with the trial or problem of this id, which may be a reference one."""
    if (found := locate(number, kind)) is None:
        with open_database(db) as database:
            yield database
        return
    suite, key = found
    with temporary_copy(None) as database:
        database.write(lambda c: ReferenceJoiner(c, Registry.discover()).add_suite(suite, {key}))
        yield database


@contextlib.contextmanager
def open_suites(names: Collection[str], registry: Registry) -> Iterator[Database]:
    """Yield a temporary database with these suites' reference results alone, and so unmarked."""

    def add(connection: Connection) -> None:
        for name in names:
            ReferenceJoiner(connection, registry).add_suite(name, marked=False)

    with temporary_copy(None) as database:
        database.write(add)
        yield database


def has_rivals_to_show(plan: Plan) -> bool:
    """Say whether a run is of a suite's problems alone, and lacks one of its reference methods."""
    tracked = all(problem.record.track for problem, _ in plan.problems)
    suites = shipped_suites()
    shipped = suites.get(plan.name) or suites.get(STANDARD if tracked else "")
    own = {file_name(method.label) for method in plan.methods}
    if shipped is None or own >= {file.name for file in shipped.files}:
        return False
    identities = {problem.identity for problem in shipped.suite.problems}
    return all(problem.identity in identities for problem, _ in plan.problems)


@contextlib.contextmanager
def _copy_of(db: Location) -> Iterator[tuple[Database, str]]:
    """Yield a temporary copy of a database, which need not exist, and the original's name."""
    with connected(db) as database:
        name, exists = str(database), schema_revision(database) is not None
    with (
        open_untouched(db) if exists else contextlib.nullcontext() as own,
        temporary_copy(own) as copy,
    ):
        yield copy, name
