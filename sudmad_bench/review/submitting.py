"""Making a method's file from a database, and checking the files that others have made."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from statistics import mode
from typing import Any

import pandas as pd

from sudmad_bench.errors import InputError
from sudmad_bench.model import Problem
from sudmad_bench.plugin.contract import ContractError, checked_answer
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.specs import split_label
from sudmad_bench.review.reference import STANDARD, shipped_suite, shipped_suites
from sudmad_bench.review.submissions import (
    DIGEST_LENGTH,
    SUFFIX,
    ReferenceProblem,
    ReferenceSuite,
    Submission,
    SubmittedMethod,
    SubmittedTrial,
    read_file,
)
from sudmad_bench.store import reading
from sudmad_bench.store.connection import Database
from sudmad_bench.support.places import is_built_in

MAX_FILES = 500
# Other scripts have letters that look the same, and brackets would pass for marks.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ._+-]{0,59}")


def stored_method(trials: pd.DataFrame, registry: Registry) -> SubmittedMethod:
    """Describe the method of some rows of `trial_frame`, with the citation that it declares."""
    own = trials.iloc[0]
    declared = registry.classes("decomposer").get(own["decomposer"])
    return SubmittedMethod.model_construct(
        name=own["decomposer"],
        label=own["method"],
        params=json.loads(own["params"]),
        version=own["version"],
        citation=declared.citation if declared else "",
        reconstruction=bool(own["reconstruction"]),
        trained_on=own["trained_on"],
        imported=bool(own["imported"]),
    )


def stored_trials(
    database: Database, trials: pd.DataFrame, keys: Mapping[int, str]
) -> dict[int, dict[str, Any]]:
    """Return, by id, what a file has of each row of `trial_frame`. `keys` are the problems'."""
    labels = database.read(reading.stored_labels, trials["trial_id"].tolist())
    answers = {each.trial_id: each for each in labels}
    return {
        row["trial_id"]: {
            "problem": keys[row["problem_id"]][:DIGEST_LENGTH],
            "status": row["status"],
            # A failure's message may quote the text, or the method's code.
            "reason": row["error"] if row["status"] == "skipped" else None,
            "seconds": _rounded(row["seconds"]),
            "training_seconds": _rounded(row["training_seconds"]),
            "lengths": [stop - start for start, stop, _ in answer.predicted_runs],
            "labels": [label for _, _, label in answer.predicted_runs],
            "p_several": answer.p_several,
            "verdict": answer.verdict,
            "names": list(answer.names),
        }
        for row in trials.to_dict("records")
        for answer in [answers[row["trial_id"]]]
    }


def _rounded(seconds: float) -> float | None:
    """Return a time to three digits, since the others are noise that would not compress."""
    return None if pd.isna(seconds) else float(f"{seconds:.3g}")


def unanswered(suite: ReferenceSuite, answered: Collection[str]) -> list[str]:
    """Return the digests that are missing from the tracks which these digests enter."""
    tracks = {suite.by_digest[each].record.track for each in answered}
    problems = suite.by_digest.items()
    return [each for each, own in problems if own.record.track in tracks and each not in answered]


def check_folder(folder: Path, suite: str | None, registry: Registry) -> list[Submission]:
    """Read a folder's files, without any scores that they claim, or list each file's fault.

    They must be for `suite`, or else for the one that most of them name.
    """
    files, found, faults = _files_in(folder), {}, []
    for file in files:
        try:
            found[file] = read_file(Submission, file)
        except InputError as error:
            faults.append(str(error))
    named = [each.suite for each in found.values() if each.suite in shipped_suites()]
    first: dict[str, Path] = {}
    if found:
        problems = shipped_suite(suite or (mode(named) if named else STANDARD)).suite
    for file, submission in found.items():
        label = submission.method.label
        if (other := first.setdefault(_folded(label, r"[\s_-]"), file)) != file:
            faults.append(f"{file}: {other} has a method named {label} too. Rename or remove one.")
        elif fault := next(faults_of(submission, problems, registry), None):
            faults.append(f"{file}: {fault}")
    if faults:
        raise InputError("\n".join([f"Refused {len(faults)} of {len(files)} files.", *faults]))
    return list(map(_without_scores, found.values()))


def _files_in(folder: Path) -> list[Path]:
    """Return the submitted files, but for hidden ones, such as the ._NAME that macOS leaves."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder of submitted files.")
    files = [
        file
        for file in sorted(folder.rglob("[!.]*"))
        if file.suffix.lower() in (".xz", ".json") and file.is_file()
    ]
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(
            f"{folder} has {len(files):,} files that end in {SUFFIX}. Give it 1 to {MAX_FILES}."
        )
    return files


def _without_scores(submission: Submission) -> Submission:
    """Return a submission with its answers alone, so that each must be scored here."""
    trials = [trial.model_copy(update={"scores": []}) for trial in submission.trials]
    return submission.model_copy(update={"metrics": {}, "trials": trials})


def faults_of(submission: Submission, suite: ReferenceSuite, registry: Registry) -> Iterator[str]:
    """Yield what keeps a submission off the suite's site. Only the first fault is reliable."""
    if submission.suite != suite.name:
        yield f"It is for the suite '{submission.suite}', not '{suite.name}'. Choose with --suite."
    yield from _faults_of_name(submission.method, registry)
    counts = Counter(trial.problem for trial in submission.trials)
    if unknown := [each for each in counts if each not in suite.by_digest]:
        yield (
            f"{len(unknown):,} of its problems, such as {unknown[0][:40]}, have a digest that"
            f" {suite.name} does not. It may be for another version: run the suite again."
        )
    if repeated := [each for each, count in counts.items() if count > 1]:
        yield f"It answers the problem {repeated[0]} more than once. Keep one answer."
    if missing := unanswered(suite, counts):
        yield (
            f"It lacks {len(missing):,} problems of the tracks that it enters, such as"
            f" {missing[0]}. Run them, or submit with --missing-as-failed."
        )
    if not any(trial.status == "ok" for trial in submission.trials):
        yield "It has no answer. Run the method again, and look at its errors."
    for trial in submission.trials:
        try:
            _check_answer(trial, suite.by_digest[trial.problem], submission.method)
        except ContractError as error:
            yield f"Its answer to the problem {trial.problem} is refused. {error}"


def _faults_of_name(method: SubmittedMethod, registry: Registry) -> Iterator[str]:
    """Yield why a reader could take a method's name for another's."""
    if not _NAME.fullmatch(method.name):
        yield (
            f"The name {method.name!r} is not 1 to 60 plain letters, digits, spaces and ._+-."
            " Submit it with another --name."
        )
    setting, trained_on = split_label(method.label)
    settings = setting.removeprefix(method.name)
    if not (setting.startswith(method.name) and re.fullmatch(r"(\[.+\])?", settings)):
        yield f"The label {method.label!r} is not its name with its settings. Submit it again."
    if trained_on != method.trained_on or not method.label.isprintable():
        yield f"The label {method.label!r} does not agree with `trained_on`. Submit it again."
    for name, declared in registry.classes("decomposer").items():
        if is_built_in(declared.__module__) and _folded(name) == _folded(method.name):
            yield f"{name} is a built-in method. Submit yours with another --name."


def _folded(name: str, ignored: str = r"[^a-z0-9]") -> str:
    """Return a name without the differences that a reader would overlook."""
    return re.sub(ignored, "", name.casefold())


def _check_answer(trial: SubmittedTrial, posed: ReferenceProblem, method: SubmittedMethod) -> None:
    """Hold an answer to a decomposer's contract, or raise `ContractError`."""
    own, size = posed.record, sum(trial.lengths)
    expected = own.n_units if trial.status == "ok" else 0
    if len(trial.lengths) != len(trial.labels):
        raise ContractError("Give one of the `labels` for each of the `lengths`.")
    if size != expected:
        raise ContractError(f"It labels {size:,} {own.unit}, and should label {expected:,}.")
    if expected:
        count = own.n_authors if own.count_given else None
        problem = Problem(("",) * size, count, samples={each.author: () for each in posed.samples})
        checked_answer(trial.answer(), problem, trained=bool(method.trained_on))
