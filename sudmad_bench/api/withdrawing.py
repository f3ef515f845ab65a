"""Taking trials out of an experiment, and putting them back."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from sudmad_bench.api.notices import tell
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.experiment.groups import read_authors
from sudmad_bench.model import folded, with_folders
from sudmad_bench.report.wording import count
from sudmad_bench.store import experiments, frames
from sudmad_bench.store.connection import Connection, Location
from sudmad_bench.store.lifecycle import open_database

_NAMES: dict[str, Callable[[Any], Iterable[Any]]] = {
    "method": lambda row: (row.method, row.decomposer),
    "corpus": lambda row: [row.corpus],
    "part": lambda row: with_folders(row.part),
    "authors": lambda row: [row.authors],
    "track": lambda row: [row.track],
    "language": lambda row: [row.language],
    "merge": lambda row: (row.merge_label, row.merge_strategy),
    "repetition": lambda row: [row.repetition],
    "seed": lambda row: [row.base_seed],
    "problem": lambda row: [row.problem_id],
    "trial": lambda row: [row.trial_id],
}
"""The names that a trial goes by, under each filter."""


def withdraw(
    experiment: str, db: Location = None, *, undo: bool = False, **filters: Any
) -> list[int]:
    """Take the trials that match every filter out of an experiment, and return their ids.

    Nothing is deleted, and `undo` puts them back. The filters are `method`, `corpus`, `part`,
    `authors` ("A,B"), `track`, `language`, `merge`, `repetition`, `seed`, `problem` and `trial`.
    Each takes one value or several.
    """
    for name in filters.keys() - _NAMES.keys():
        raise unknown_name("filter", name, _NAMES)
    given = {name: value for name, value in filters.items() if value is not None}
    if not (given or undo):
        raise InputError("Say which trials to withdraw, as with --method, --corpus or --trial.")
    with open_database(db) as database:
        chosen, moved = database.write(partial(_move, name=experiment, filters=given, undo=undo))
    own = chosen[chosen["trial_id"].isin(moved)]
    what = f"{count(len(own), 'trial')} on {count(own['problem_id'].nunique(), 'problem')}"
    if not undo:
        tell(f"Withdrew {what} from {experiment}. Nothing is deleted: --undo puts them back.")
    else:
        tell(f"Put {what} back in {experiment}.")
    if stale := len(chosen) - len(own):
        tell(f"Left out {count(stale, 'trial')} that a later run has replaced or outdated.")
    return sorted(moved)


def _move(
    connection: Connection, name: str, filters: Mapping[str, Any], undo: bool
) -> tuple[pd.DataFrame, set[int]]:
    """Withdraw or put back the matching trials. Return them, and the ids of those that moved."""
    if undo:
        chosen = _matching(
            frames.withdrawn_frame(connection, name), filters, "withdrawn from " + name
        )
        return chosen, experiments.put_back(connection, name, chosen["trial_id"].tolist())
    chosen = _matching(frames.trial_frame(connection, name)[0], filters, f"in {name}")
    causes = dict.fromkeys(chosen["trial_id"].tolist(), experiments.WITHDRAWN)
    return chosen, set(experiments.displace(connection, name, causes))


def _matching(trials: pd.DataFrame, filters: Mapping[str, Any], where: str) -> pd.DataFrame:
    """Return the trials that match every filter. Each value must name some trial."""
    rows, kept = list(trials.itertuples()), pd.Series(True, trials.index)
    for name, given in filters.items() if rows else ():
        values = given if pd.api.types.is_list_like(given) else [given]
        names = [list(map(str, _NAMES[name](row))) for row in rows]
        key = partial(_spelling, name)
        known = {key(each): each for own in names for each in own if each}
        wanted = {key(str(value)): str(value) for value in values}
        for absent in wanted.keys() - known.keys():
            raise unknown_name(f"{name} {where}:", wanted[absent], known.values())
        kept &= pd.Series([any(key(n) in wanted for n in own) for own in names], trials.index)
    if not kept.any():
        raise InputError(f"No trial {where} matches{' every option' * bool(rows)}.")
    return trials[kept]


def _spelling(kind: str, name: str) -> Hashable:
    """Return a name without case or, for a group of authors, without their order."""
    if kind == "authors":
        return frozenset(folded(author.strip()) for author in read_authors(name))
    return name if kind in ("method", "merge") and "[" in name else folded(name)
