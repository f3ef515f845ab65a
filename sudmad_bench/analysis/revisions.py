"""What a method's revisions mean for its results: which are outdated, and which were edits."""

import contextlib
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.errors import InputError
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.dependencies import (
    DECLARATION,
    PARAMETERS,
    TRAINING,
    WRITTEN,
    is_built_in_file,
    path_of,
    state_of,
)
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.plugin.sources import was_edited
from sudmad_bench.store import history
from sudmad_bench.store.connection import Connection
from sudmad_bench.store.current import Claims, code_claims
from sudmad_bench.support.places import is_built_in


def outdated_methods(
    connection: Connection, methods: pd.DataFrame, registry: Registry | None
) -> set[int]:
    """Return the ids of those in a `method_frame` whose code has changed since their trials.

    Either a file is no longer what it was, or a later run has used other code.
    """
    held = methods[methods["asked_at"] != ""].sort_values(["run_here", "asked_at"], ascending=False)
    edited, verdicts = set(), dict[Any, bool]()
    for row in held[held["imported"] == 0].itertuples():
        used = json.loads(row.dependencies).items()
        code = (row.decomposer, *(each for each in used if not each[0].startswith(PARAMETERS)))
        if code not in verdicts:  # The settings of a sweep are examined once.
            verdicts[code] = _has_changed(connection, row, registry)
        if verdicts[code]:
            edited.add(row.method_id)
    return edited | history.superseded(held[~held["method_id"].isin(edited)].itertuples())


def describe_outdated(trials: pd.DataFrame) -> Iterator[str]:
    """Yield a note that names the revisions among these trials whose code has since changed."""
    oldest = trials[trials["outdated"]].groupby("decomposer")["revision"].min()
    if len(oldest):
        revisions = ", ".join(f"{name}@{number:.0f}" for name, number in oldest.items())
        yield (
            f"The code of {', '.join(oldest.index)} has changed since these trials, which are of"
            f" {revisions}. Run {'it' if len(oldest) == 1 else 'them'} again for present figures."
        )


def describe_retrained(trials: pd.DataFrame) -> Iterator[str]:
    """Yield a note for each method among these trials whose training set had several contents."""
    trained = trials[trials["trained_on"] != ""].drop_duplicates(["method", "method_id"])
    for (method, name), own in trained.groupby(["method", "trained_on"]):
        contents = {json.loads(used).get(f"{TRAINING}{name}") for used in own["dependencies"]}
        if len(contents - {None}) > 1:
            yield f"{method} learnt from different texts in these experiments, all named {name}."


def edit_numbers(methods: pd.DataFrame, registry: Registry | None) -> dict[int, int]:
    """Number, by method id, the states that its user has given each decomposer's code.

    A change to the project's own files is a new release, and not a user's tuning.
    """
    several = methods.groupby("decomposer")["revision"].transform("nunique") > 1
    if (revised := methods[several & (methods["imported"] == 0)]).empty:
        return {}
    installed = (registry or Registry.discover()).classes("decomposer")
    numbers = {}
    for name, own in revised.groupby("decomposer"):
        known: dict[int, Claims] = {}
        if name not in installed or not is_built_in(installed[name].__module__):
            for row in own.itertuples():
                claims = code_claims(row.decomposer, row.dependencies).items()
                users = {c: state for c, state in claims if not is_built_in_file(c[-1])}
                numbers[row.method_id] = history.join_revision(known, users)
    return numbers


def _has_changed(connection: Connection, method: Any, registry: Registry | None) -> bool:
    """Say whether a stored method's code is known to differ from what is here now.

    No plugin file is run for this. A file that cannot be found says nothing, and the framework's
    own files are no method's code.
    """
    used = json.loads(method.dependencies)
    kept = history.kept_sources(connection, method.dependencies)
    declared = kept.pop(DECLARATION, None)
    folder = str(Path(declared.path).parent) if declared else ""
    present = None
    # Revision 0001 of the database had only a digest of its own in the place of a declaration.
    if registry and used.get(DECLARATION, method.source_digest) != method.source_digest:
        with contextlib.suppress(InputError):
            [present] = expand("decomposer", method.decomposer, registry)
    if present:
        folder = present.portable.folder
        if present.facts[DECLARATION] != used[DECLARATION]:
            return True
    elif declared and was_edited(declared):
        return True
    asked = datetime.fromisoformat(method.asked_at).timestamp()
    for name, state in used.items():
        path = path_of(name, folder) if folder or not name.startswith("beside:") else None
        if name in kept and not (present and path):
            path = kept[name].path
        is_input = state != WRITTEN and not name.startswith("module:sudmad_bench/")
        with contextlib.suppress(OSError):
            if path and is_input and Path(path).is_file():
                # Reading a model's weights, or all the built-in code, would be slow.
                suspect = name in kept or Path(path).stat().st_ctime > asked
                if suspect and state_of(path) != state:
                    return True
    return False
