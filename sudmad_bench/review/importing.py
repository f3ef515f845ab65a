"""Storing and scoring another program's answers as one more method."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.corpora.dataframes import CorpusPlace
from sudmad_bench.errors import InputError
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.provenance import import_record
from sudmad_bench.execution.recording import Summary
from sudmad_bench.execution.rescoring import score_experiments
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import choose_metrics, slot_of
from sudmad_bench.experiment.problems import problem_identity, problem_names
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.plugin.dependencies import DECLARATION
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec, write_spec
from sudmad_bench.review.answers import (
    NO_ANSWER,
    GivenAnswers,
    PlacedAnswer,
    id_of,
    outcome_from,
    read_answers,
    with_signs_as_authors,
)
from sudmad_bench.store import current, frames, reading, writing
from sudmad_bench.store.connection import Connection, Database, Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.reading import surviving_plugins
from sudmad_bench.store.records import MethodRecord, ProblemRecord, TrialOutcome, TrialRecord
from sudmad_bench.support.digests import canonical_json, digest

_FAULTS_SHOWN = 10


@dataclass
class ImportSummary:
    """What an import did.

    `absent_metrics` are the experiment's metrics that are not at hand, and `notices` say how a
    label of -1 was read.
    """

    label: str
    plugin_files: Sequence[str]
    summary: Summary = field(default_factory=Summary)
    absent_metrics: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def import_answers(
    answers: GivenAnswers,
    db: Location,
    method: str,
    experiment: str,
    corpus: CorpusPlace,
    plugins: Iterable[str | Path],
    malformed_as_failed: bool,
    options: RunOptions,
) -> ImportSummary:
    """Store and score the answers as a trial for every problem, in place of an earlier import's.

    The trials are stored in one transaction.
    """
    with open_database(db) as database:
        posed, earlier = database.read(frames.posed_problems, experiment)
        registry = Registry.discover(list(plugins) or surviving_plugins(earlier))
        name, params = _named(method, registry, database)
        done = ImportSummary(
            write_spec(name, params), [str(file.path) for file in registry.plugin_files]
        )
        rebuilder = Rebuilder(database, corpus, plugins=done.plugin_files)
        placed, done.notices = with_signs_as_authors(list(read_answers(answers)))
        outcomes = _checked(placed, posed, rebuilder, malformed_as_failed)
        content = digest(sorted((key, repr(outcome)) for key, (outcome, _) in outcomes.items()))
        # Named so, one method's answers to two experiments do not count as two versions of it.
        used = {DECLARATION: "imported", f"answers of {done.label} to {experiment}": content}
        version = MethodRecord(
            key=digest(used),
            decomposer=name,
            label=done.label,
            params=canonical_json(params),
            version="imported",
            source_digest=content,
            reconstruction=0,
            dependencies=canonical_json(used),
            imported=1,
        )
        records = [_record(row, version, *outcomes[row["key"]]) for row in posed.to_dict("records")]
        run = import_record(experiment, version, earlier, done.plugin_files)
        metrics = _metrics(database, experiment, registry, done.absent_metrics)

        def store(connection: Connection) -> tuple[dict[str, int], dict[int, str]]:
            return writing.save_trials(connection, writing.save_run(connection, run, []), records)

        summary = done.summary
        ids, summary.displaced = database.write(store)
        summary.trial_ids = {record.slot: ids[record.key] for record in records}
        summary.statuses.update(record.outcome.status for record in records)
        if metrics:
            versions = Versions(database, metrics)
            score_experiments(database, [experiment], metrics, versions, options, summary)
    return done


def _named(method: str, registry: Registry, database: Database) -> tuple[str, dict[str, Any]]:
    """Return an imported method's name and parameters, which no method that runs here may have."""
    spec = parse_spec(method)
    if spec.size != 1 or "@" in spec.name or not method.isprintable() or not spec.name.strip():
        raise InputError(
            f"Cannot name a method {method!r}. Give a name with no @, such as my-model, or one"
            " setting, such as my-model[prompt=2]."
        )
    taken = [*registry.classes("decomposer"), *database.read(reading.computed_decomposers)]
    if spec.name.casefold() in map(str.casefold, taken):
        raise InputError(f"'{spec.name}' is a method that is run here. Choose another name.")
    return spec.name, next(spec.settings())


def _checked(
    answers: Iterable[PlacedAnswer],
    posed: pd.DataFrame,
    rebuilder: Rebuilder,
    malformed_as_failed: bool,
) -> dict[str, tuple[TrialOutcome, Recipe]]:
    """Return each problem's outcome and recipe by its key, or list the faults in an error."""
    numbers = dict(zip(posed["key"], posed["id"].tolist(), strict=True))
    outcomes, places, faults = {}, dict[str, str](), []
    for place, answer in answers:
        try:
            key = id_of(answer)
            if key not in numbers:
                raise ContractError(
                    f"The experiment has no problem {key[:40]!r}. Copy each `id` from the export."
                )
            if places.setdefault(key, place) != place:
                raise ContractError(f"It repeats the `id` of {places[key]}.")
            problem, recipe = rebuilder.with_recipe(numbers[key])
            try:
                outcome = outcome_from(answer, problem)
            except ContractError as fault:
                if not malformed_as_failed:
                    raise
                outcome = TrialOutcome("failed", error=str(fault))
            outcomes[key] = replace(outcome, names=recipe.real_names(outcome.names)), recipe
        except ContractError as fault:
            faults.append(f"{place.capitalize()}: {fault}")
    if faults:
        more = [f"And {len(faults) - _FAULTS_SHOWN:,} more."] * (len(faults) > _FAULTS_SHOWN)
        advice = ["--malformed-as-failed counts each malformed answer as a failure."]
        lines = [*faults[:_FAULTS_SHOWN], *more, *advice * (len(places) > len(outcomes))]
        raise InputError("\n".join(["Nothing was imported.", *lines]))
    if not outcomes:
        raise InputError("There are no answers to import. Give a line with `id` and `labels` each.")
    missing = TrialOutcome("failed", error=NO_ANSWER)
    return {
        key: outcomes.get(key) or (missing, rebuilder.with_recipe(number)[1])
        for key, number in numbers.items()
    }


def _record(
    row: Mapping[Any, Any], method: MethodRecord, outcome: TrialOutcome, recipe: Recipe
) -> TrialRecord:
    """Return the trial to store for one problem's outcome."""
    stored = {column.name: row[column.name] for column in fields(ProblemRecord)}
    problem = replace(ProblemRecord(**stored), n_authors=recipe.n_authors)
    names = problem_names(
        problem.base_seed,
        problem.corpus,
        problem.part,
        recipe.authors,
        problem.merge_label,
        problem.repetition,
    )
    slot = slot_of(problem_identity(names, recipe.count_given), method.label)
    key = digest(problem.key, method.key)
    # The problem is stored already, with its truth.
    return TrialRecord(key, slot, row["seed"], problem, (), method, outcome, recipe.stored())


def _metrics(
    database: Database, experiment: str, registry: Registry, absent: list[str]
) -> list[Configured]:
    """Return the experiment's metrics that are at hand, and add the others to `absent`."""
    found = []
    for label in database.read(current.chosen_metrics, experiment):
        try:
            found += choose_metrics([label], registry)
        except InputError:
            absent.append(label)
    return found
