"""Which stored method a user means by a name such as `mine`, `mine[shift=3]` or `mine@2`."""

import json
import re
from collections.abc import Collection
from functools import cache, partial

import pandas as pd

from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.specs import parse_spec, split_label, write_value
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Connection

_REVISION = re.compile(r"(.+)@(\d{1,9})", re.DOTALL)
_NUMBER = re.compile(r"((?:(?<=[=,(])-)?\d+(?:\.\d+)?(?:e[-+]\d+)?)")


def split_revision(written: str) -> tuple[str, int | None]:
    """Split a name such as `mine@3` into the method and its revision, which may be None."""
    found = _REVISION.fullmatch(written.strip())
    return (found[1], int(found[2])) if found else (written, None)


def decomposer_of(written: str) -> str:
    """Return a method's name in lower case, without parameters, training set or revision."""
    return re.split(r"[\[@]", written)[0].strip().casefold()


def label_order(label: str) -> list[str | float]:
    """Return a sort key that orders settings by their values, with 0.25 before 0.4."""
    pieces = _NUMBER.split(label.casefold())
    return [float(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def label_among(trials: pd.DataFrame, written: str) -> str:
    """Return the label of these trials that a user means."""
    known = trials.drop_duplicates("method").set_index("method")
    if written in known.index:
        return written
    setting, trained_on = split_label(written)
    spec = parse_spec(setting)
    wanted = {key: write_value(values[0]) for key, values in spec.grid.items()}
    candidates = {
        str(label): parse_spec(split_label(str(label))[0]).grid.keys() - wanted.keys()
        for label, row in known.iterrows()
        if spec.size == 1
        and trained_on in ("", row["trained_on"])
        and split_label(str(label))[1] == row["trained_on"]  # Or it names a revision.
        and row["decomposer"].casefold() == spec.name.casefold()
        and wanted.items() <= {(k, write_value(v)) for k, v in json.loads(row["params"]).items()}
    }
    exact = [label for label, extra in candidates.items() if not extra]
    if len(exact or candidates) == 1:
        return (exact or list(candidates))[0]
    if candidates:
        raise InputError(f"'{written}' could be any of: {', '.join(candidates)}. Name one.")
    raise unknown_name("method", written, known.index)


def with_revisions(
    connection: Connection, trials: pd.DataFrame, stored: pd.DataFrame, named: Collection[str]
) -> pd.DataFrame:
    """Add the trials of each named revision on these trials' problems, marked as `by_number`.

    They may be current or displaced, and of any experiment.
    """
    trials = trials.assign(by_number=False)
    every_trial, parts = cache(partial(frames.revision_frame, connection)), []
    labels, names = set(trials["method"]), {n.casefold(): n for n in stored["decomposer"]}
    for written in dict.fromkeys(named):
        setting, number = split_revision(written)
        if number is None or written in labels or decomposer_of(written) not in names:
            continue
        every = every_trial(names[decomposer_of(written)])
        every = every[every["problem_id"].isin(trials["problem_id"])]
        if (own := every[every["revision"] == number]).empty:
            raise InputError(
                f"{written} has no trial on these problems. `sudmad-bench history"
                f" {names[decomposer_of(written)]}` lists the revisions that have."
            )
        own = own[own["method"] == label_among(own, setting)]
        merit = 2 * own["trial_id"].isin(trials["trial_id"]) + (own["status"] == "ok")
        own = own.loc[merit.sort_values(kind="stable").index]
        own = own.drop_duplicates("problem_id", keep="last").drop(columns="finished_at")
        parts.append(own.assign(method=written, asked_at="", outdated=False, by_number=True))
    if not parts:
        return trials
    added = pd.concat(part["trial_id"] for part in parts)
    # The current revision under its number would be a second copy, unless both were asked for.
    plain = {decomposer_of(each) for each in named if split_revision(each)[1] is None}
    needed = ~trials["trial_id"].isin(added) | trials["decomposer"].str.casefold().isin(plain)
    return pd.concat([trials[needed], *parts], ignore_index=True)
