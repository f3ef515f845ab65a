"""Writing a method's results as a file to submit, and building a site from such files."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from sudmad_bench.analysis.ranking import leaderboard
from sudmad_bench.analysis.results import load_results
from sudmad_bench.api.notices import load_registry, tell
from sudmad_bench.errors import InputError
from sudmad_bench.plugin.specs import parse_spec, split_label, trained_label, write_spec
from sudmad_bench.report.files import draft_of, write_page
from sudmad_bench.report.redaction import redacted
from sudmad_bench.report.site import HOME, site_files
from sudmad_bench.report.wording import count
from sudmad_bench.review.reference import STANDARD, ReferenceJoiner, shipped_suite, shipped_suites
from sudmad_bench.review.submissions import (
    ReferenceSuite,
    Submission,
    SubmittedMethod,
    SubmittedTrial,
    file_name,
    packed,
)
from sudmad_bench.review.submitting import (
    check_folder,
    faults_of,
    stored_method,
    stored_trials,
    unanswered,
)
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Connection, Location
from sudmad_bench.store.lifecycle import open_untouched
from sudmad_bench.store.reference import temporary_copy

_SECRET = re.compile(r"password|secret|token$|api_?key", re.IGNORECASE)


def submit(
    method: str,
    db: Location = None,
    *,
    path: str | Path | None = None,
    experiment: str | None = None,
    name: str | None = None,
    citation: str | None = None,
    missing_as_failed: bool = False,
    plugins: Iterable[str | Path] = (),
) -> Path:
    """Write a method's answers on a suite to a small file that has no text. Returns its path.

    `name` and `citation` take the place of those that the method declares.
    """
    with open_untouched(db) as database:
        if experiment is None:
            has_standard = STANDARD in database.read(reading.experiment_names)
            experiment = STANDARD if has_standard else database.read(reading.sole_experiment)
        posed, earlier = database.read(frames.posed_problems, experiment)
        registry = load_registry(list(plugins) or reading.surviving_plugins(earlier))
        every, _ = database.read(frames.trial_frame, experiment)
        own = every[every["method"] == load_results(database, experiment).method_label(method)]
        keys = dict(zip(posed["id"], posed["key"], strict=True))
        found = {each["problem"]: each for each in stored_trials(database, own, keys).values()}
        suite = _suite_of(found, experiment)
        if others := len(found.keys() - suite.by_digest.keys()):
            tell(f"Left out {count(others, 'trial')} on problems that {suite.name} does not have.")
        if missing_as_failed:
            missing = unanswered(suite, found.keys() & suite.by_digest.keys())
            found |= {each: {"problem": each, "status": "failed"} for each in missing}
        try:
            submission = Submission(
                format=1,
                suite=suite.name,
                method=public_method(stored_method(own, registry), name, citation),
                trials=[public_trial(found[each]) for each in suite.by_digest if each in found],
            )
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"Cannot submit the {fault['loc'][0]}: {fault['msg']}.") from error
        for cause in faults_of(submission, suite, registry):
            raise InputError(f"Cannot submit {method}: {cause}")
        path = Path(path or file_name(submission.method.label))
        with draft_of(path, (".xz",), database) as draft:
            draft.write_bytes(packed(submission))
    statuses = Counter(trial.status for trial in submission.trials)
    tell(
        f"Wrote {path}: {submission.method.label} on {statuses.total():,} of the"
        f" {len(suite.problems):,} problems of {suite.name}"
        f" ({', '.join(f'{statuses[status]:,} {status}' for status in sorted(statuses))})."
    )
    return path


def build_site(
    folder: str | Path | None = None, output: str | Path = "site", *, suite: str | None = None
) -> pd.DataFrame:
    """Check and score a folder's files, and write a site of them and of the reference results.

    Returns the leaderboards of all the problems. If any file is refused, nothing is written.
    """
    registry = load_registry(())
    submitted = [] if folder is None else check_folder(Path(folder), suite, registry)
    shipped = shipped_suite(submitted[0].suite if submitted else suite or STANDARD)
    name = shipped.suite.name
    others = f" and {count(len(submitted), 'submitted one')}" * bool(submitted)
    tell(f"Ranking the built-in methods{others} on {name}.")

    def add(connection: Connection) -> list[SubmittedMethod]:
        joiner = ReferenceJoiner(connection, registry, labels=False)
        built_in = joiner.add_suite(name, marked=bool(submitted))
        joiner.add_submissions(name, submitted)
        return built_in

    with temporary_copy(None) as database:
        methods = database.write(add), [each.method for each in submitted]
        results = load_results(database, name, registry=registry)
        board = leaderboard(results)
        files = site_files(board, results, shipped.suite, *methods)
    Path(output).mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        write_page(Path(output, file), text)
    tell(f"Wrote {Path(output, HOME)}.")
    return board


def _suite_of(digests: Iterable[str], experiment: str) -> ReferenceSuite:
    """Return the shipped suite of an experiment's name, or else the one that shares most."""
    shipped, own = shipped_suites(), set(digests)
    suites = [
        each.suite
        for name, each in shipped.items()
        if name == experiment or experiment not in shipped
    ]
    best = max(suites, key=lambda suite: len(own & suite.by_digest.keys()), default=None)
    if best is None or own.isdisjoint(best.by_digest):
        raise InputError(
            f"No problem of {experiment} has the digest of one with reference results. Run one of"
            f" these suites as it is: {', '.join(shipped)}."
        )
    return best


def public_method(
    method: SubmittedMethod, name: str | None = None, citation: str | None = None
) -> SubmittedMethod:
    """Return a method's description without paths and secrets, under any new name and citation."""
    params = {
        key: "***" if _SECRET.search(key) and isinstance(value, str) else _public(value)
        for key, value in method.params.items()
    }
    shown = {key: params[key] for key in parse_spec(split_label(method.label)[0]).grid}
    name, trained_on = name or method.name, redacted(method.trained_on)
    citation = citation or method.citation
    label = trained_label(write_spec(name, shown), trained_on)
    changes = {"name": name, "label": label, "params": params, "trained_on": trained_on}
    return SubmittedMethod.model_validate(vars(method) | changes | {"citation": citation})


def public_trial(stored: dict[str, Any]) -> SubmittedTrial:
    """Return a trial for a file, with only the first line of its reason, and no path in that."""
    reason = redacted(stored.get("reason") or "").partition("\n")[0][:200]
    return SubmittedTrial.model_validate(stored | {"reason": reason or None})


def _public(value: Any) -> Any:
    """Return a parameter's value with each of its strings redacted."""
    if isinstance(value, dict):
        return {key: _public(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_public, value))
    return redacted(value) if isinstance(value, str) else value
