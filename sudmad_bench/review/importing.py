"""Another program's answers, held to a decomposer's contract and stored as one more method."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sudmad_bench.corpora.dataframes import CorpusPlace
from sudmad_bench.errors import InputError
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.execution.outcomes import outcome_of
from sudmad_bench.execution.provenance import import_record
from sudmad_bench.execution.recording import Summary
from sudmad_bench.execution.rescoring import score_experiments
from sudmad_bench.execution.versions import Versions
from sudmad_bench.experiment.plan import choose_metrics, slot_of
from sudmad_bench.experiment.problems import problem_identity, problem_names
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.experiment.recipes import Recipe
from sudmad_bench.model import UNASSIGNED, Decomposition, Problem
from sudmad_bench.plugin.configured import Configured
from sudmad_bench.plugin.contract import ContractError, checked_answer
from sudmad_bench.plugin.dependencies import DECLARATION
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import parse_spec, write_spec
from sudmad_bench.store import current, frames, reading, writing
from sudmad_bench.store.connection import Connection, Database, Location
from sudmad_bench.store.lifecycle import open_database
from sudmad_bench.store.reading import surviving_plugins
from sudmad_bench.store.records import MethodRecord, ProblemRecord, TrialOutcome, TrialRecord
from sudmad_bench.support.digests import canonical_json, digest

GivenAnswers: TypeAlias = str | Path | pd.DataFrame | Iterable[Mapping[str, Any]]
"""A file of answers, or its records."""

_PlacedAnswer = tuple[str, Any]
"""Where an answer stands, such as "line 3", and the answer or the error in its JSON."""

_NO_ANSWER = "No answer was imported."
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
        placed, done.notices = _with_signs_as_authors(list(read_answers(answers)))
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


def _with_signs_as_authors(answers: list[_PlacedAnswer]) -> tuple[list[_PlacedAnswer], list[str]]:
    """Return the answers with -1 as 0 if their only labels are -1 and +1, and any notice.

    All the answers decide it together, since one of them may give its whole text to either author.
    """
    given = [
        _list(answer, "labels") if isinstance(answer, Mapping) else None for _, answer in answers
    ]
    labels = [[_as_number(label) for label in own or () if not _is_missing(label)] for own in given]
    if not any(UNASSIGNED in own for own in labels):
        return answers, []
    if not (all(x in (-1, 1) for own in labels for x in own) and any(1 in own for own in labels)):
        unassigned, total = sum(own.count(UNASSIGNED) for own in labels), sum(map(len, labels))
        return answers, [
            f"Warning: {unassigned:,} of the {total:,} labels are -1, which means unassigned and"
            " counts as wrong. If -1 is an author, number the authors from 0 and import again."
        ]
    renumbered = [
        (
            place,
            {**answer, "labels": [0 if _as_number(x) == -1 else x for x in own]} if own else answer,
        )
        for (place, answer), own in zip(answers, given, strict=True)
    ]
    return renumbered, [
        "The only labels are -1 and +1, so they were read as two authors. To leave a sentence"
        " unassigned, give it null."
    ]


def _checked(
    answers: Iterable[_PlacedAnswer],
    posed: pd.DataFrame,
    rebuilder: Rebuilder,
    malformed_as_failed: bool,
) -> dict[str, tuple[TrialOutcome, Recipe]]:
    """Return each problem's outcome and recipe by its key, or list the faults in an error."""
    numbers = dict(zip(posed["key"], posed["id"].tolist(), strict=True))
    outcomes, places, faults = {}, dict[str, str](), []
    for place, answer in answers:
        try:
            key = _identified(answer)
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
    missing = TrialOutcome("failed", error=_NO_ANSWER)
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


def read_answers(answers: GivenAnswers) -> Iterator[_PlacedAnswer]:
    """Yield records, or the answers in a file of JSON Lines or a JSON array, in UTF-8 or UTF-16."""
    if not isinstance(answers, str | Path):
        items = answers.to_dict("records") if isinstance(answers, pd.DataFrame) else answers
        yield from ((f"index {number}", item) for number, item in enumerate(items))
        return
    path = Path(answers)
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.") from error
    if text.lstrip().startswith("[") and isinstance(whole := _parsed(text), list):
        yield from ((f"item {number}", item) for number, item in enumerate(whole, 1))
        return
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    lines = enumerate(text.split("\n"), 1)
    found = [(f"line {number}", _parsed(line)) for number, line in lines if line.strip()]
    if found and not any(isinstance(answer, Mapping) for _, answer in found):
        raise InputError(
            f"{path} is neither JSON Lines nor a whole JSON array. Write each answer on a line of"
            ' its own, as in {"id": "...", "labels": [0, 0, 1]}.'
        )
    yield from found


def _identified(answer: Any) -> str:
    """Return an answer's `id`, or raise `ContractError` if it is no answer."""
    if isinstance(answer, ContractError):
        raise answer
    if not isinstance(answer, Mapping) or "labels" not in answer or _single(answer, "id") is None:
        raise ContractError("It must be an object with `id` and `labels`.")
    return str(_single(answer, "id"))


def outcome_from(answer: Mapping[str, Any], problem: Problem) -> TrialOutcome:
    """Return what is stored of an answer, or raise `ContractError`. Null labels are a failure."""
    seconds = _single(answer, "seconds")
    if seconds is not None and not (type(seconds) in (int, float) and 0 <= seconds < 1e12):
        raise ContractError("Malformed seconds: give a number, from 0.")
    if (given := _list(answer, "labels")) is None:
        return TrialOutcome("failed", seconds, str(_single(answer, "error") or _NO_ANSWER))
    labels, words = _numbered(given)
    # A label that is a candidate's name gives that name.
    named = [word if word in problem.samples else None for word in words]
    try:
        result = Decomposition(
            _by_sentence(labels, problem),
            _by_sentence(_list(answer, "confidence"), problem),
            diagnostics=_single(answer, "diagnostics") or {},
            p_several=_single(answer, "p_several"),
            verdict=_single(answer, "verdict"),
        )
        result = checked_answer(replace(result, names=tuple(named) * any(named)), problem)
    except (TypeError, ValueError, OverflowError) as error:
        raise ContractError(f"Malformed confidence or p_several: {error}.") from error
    return outcome_of(result, problem, seconds)


def _parsed(text: str) -> Any:
    """Return the value of some JSON, or the error in it."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return ContractError(f"It is not a whole JSON object: {getattr(error, 'msg', error)}.")


def _list(answer: Mapping[str, Any], field: str) -> list[Any] | None:
    """Return a field as a list, or None if it is absent.

    R writes a list of one as its value, or a value as a list of one, and NULL as {}.
    """
    value: Any = answer.get(field)
    value = value.tolist() if hasattr(value, "tolist") else value
    values = list(value) if isinstance(value, list | tuple) else [value]
    absent = len(values) == 1 and (
        (isinstance(values[0], dict) and not values[0]) or _is_missing(values[0])
    )
    return None if absent else values


def _is_missing(value: Any) -> bool:
    """Return whether a value is missing, which R writes as "NA" or "NaN" and Python as NaN."""
    return value is None or (isinstance(value, str | float) and str(value) in ("NA", "NaN", "nan"))


def _single(answer: Mapping[str, Any], field: str) -> Any:
    """Return a field's value, even if it was written as a list of one."""
    values = _list(answer, field) or [None]
    return values[0] if len(values) == 1 else values


def _as_number(label: Any) -> Any:
    """Return a label that is a whole number in quotes as that number, and any other as it is."""
    is_quoted = isinstance(label, str) and re.fullmatch(r"[-+]?[0-9]{1,9}(\.0*)?", label)
    return int(float(label)) if is_quoted else label


def _numbered(labels: list[Any]) -> tuple[Any, list[str]]:
    """Return labels as numbers and, if they were words, each number's word."""
    labels = [None if _is_missing(label) else label for label in labels]
    words = list(dict.fromkeys(label for label in labels if isinstance(label, str)))
    number = {word: _as_number(word) for word in words}
    if not any(isinstance(value, str) for value in number.values()):
        words = []
    elif all(isinstance(label, str | None) for label in labels):
        number = {word: place for place, word in enumerate(words)}
    else:
        raise ContractError("Malformed labels: use numbers or words, not both.")
    filled = (UNASSIGNED if label is None else label for label in labels)
    return [number[label] if isinstance(label, str) else label for label in filled], words


def _by_sentence(values: Any, problem: Problem) -> Any:
    """Return a value a sentence. In clustering, a value a document may be given."""
    if problem.documents is None or values is None or len(values) != np.max(problem.documents) + 1:
        return values
    return [values[document] for document in problem.documents]
