"""Reading a database together with the reference results."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sudmad_bench.analysis.results import Results, load_results
from sudmad_bench.api.notices import tell
from sudmad_bench.errors import unknown_name
from sudmad_bench.experiment.plan import Plan
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.review.reference import STANDARD, ReferenceJoiner, locate, shipped_suites
from sudmad_bench.review.submissions import file_name
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Connection, Database, Location, connected
from sudmad_bench.store.lifecycle import open_database, open_untouched, stored_revision
from sudmad_bench.store.reference import temporary_copy


@dataclass(frozen=True)
class Opened:
    """A database to read, with `notes` on the reference results that did not join it."""

    database: Database
    notes: tuple[str, ...] = ()

    def results(self, experiment: str | None, metric: str | None, registry: Registry) -> Results:
        """Return what `load_results` does, with the notes."""
        found = load_results(self.database, experiment, metric, registry)
        return replace(found, notes=self.notes + found.notes)


@contextlib.contextmanager
def open_results(
    db: Location,
    reference: bool,
    registry: Registry,
    experiments: Collection[str | None],
    *,
    labels: bool = False,
    run: Collection[str] = (),
) -> Iterator[Opened]:
    """Yield a database or, with `reference`, a copy in which these experiments have those results.

    None stands for all the experiments together. A suite that has not been run is added whole.
    The methods that were just `run` keep their own trials.
    """
    if not reference:
        with open_database(db) as database:
            yield Opened(database)
        return

    def join(connection: Connection) -> tuple[str, ...]:
        joiner = ReferenceJoiner(connection, registry, labels)
        stored, suites = reading.experiment_names(connection), shipped_suites()
        joiner.notes += [f"{name} has no results, so these are the reference results alone."] * (
            not stored
        )
        for asked in experiments:
            together = (stored or [STANDARD]) if asked is None else [asked]
            if together[0] in stored:
                joiner.join(together, paired=True, run=run)
            elif together[0] in suites:
                joiner.add_suite(together[0])
            else:
                raise unknown_name("experiment", together[0], {*stored, *suites})
        return tuple(dict.fromkeys(joiner.notes))

    with _copy_of(db) as (copy, name):
        yield Opened(copy, copy.write(join))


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
        name, exists = str(database), stored_revision(database) is not None
    with (
        open_untouched(db) if exists else contextlib.nullcontext() as own,
        temporary_copy(own) as copy,
    ):
        yield copy, name
