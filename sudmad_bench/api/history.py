"""The revisions of a method: listing them, seeing what changed, and getting one back."""

import difflib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from sudmad_bench.analysis.board import board_of
from sudmad_bench.analysis.naming import decomposer_of, split_revision
from sudmad_bench.analysis.results import Results
from sudmad_bench.analysis.revisions import describe_outdated
from sudmad_bench.api.notices import tell
from sudmad_bench.api.opening import open_results
from sudmad_bench.errors import InputError, unknown_name
from sudmad_bench.plugin.dependencies import DECLARATION, UNSEEN, WRITTEN
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.review.differences import some_of
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Connection, Database, Location
from sudmad_bench.store.history import is_kept, kept_sources
from sudmad_bench.store.lifecycle import open_database

_UNNAMED = {DECLARATION: "its definition", UNSEEN: "something unseen"}


@dataclass(frozen=True)
class Revision:
    """One state of a decomposer's code.

    `states` has all that it used, and `source` the files that are kept, both by a file's name.
    """

    decomposer: str
    number: int
    last_asked: str
    states: dict[str, str]
    source: dict[str, bytes]

    def __str__(self) -> str:
        return f"{self.decomposer}@{self.number}"

    def changes_from(self, other: "Revision") -> list[str]:
        """Return the names of what the two have in different states, or only one has source of."""
        names = (self.states.keys() & other.states.keys()) | {*self.source, *other.source}
        return sorted(name for name in names if self.states.get(name) != other.states.get(name))


def history(
    method: str,
    db: Location = None,
    *,
    experiment: str | None = None,
    metric: str | None = None,
    plugins: Iterable[str | Path] = (),
) -> pd.DataFrame:
    """List a method's revisions, oldest first, with what changed in each and how it scored.

    A revision has a row for each of its settings and each task. `mean` is its score on those
    `problems` of the experiment that it has met, so use `compare` to test a difference.
    """
    registry = Registry.discover(plugins)
    with open_results(db, False, registry, [experiment], methods=[method]) as opened:
        revisions = opened.database.read(_revisions, method)
        trials = opened.database.read(frames.revision_frame, revisions[0].decomposer)
        current = opened.results(experiment, metric, registry)
        met = trials[trials["problem_id"].isin(current.trials["problem_id"])]
        names = (met["method"] + "@" + met["revision"].astype(str)).unique().tolist()
        results = opened.results(experiment, metric, registry, names)
        scores, rows = _scores(results, current), []
        for before, revision in zip([None, *revisions], revisions, strict=False):
            facts = {
                "revision": revision.number,
                "ran_at": trials.loc[trials["revision"] == revision.number, "finished_at"].min(),
                "changed": some_of(revision.changes_from(before), 3) if before else "",
            }
            own = [row for n in names if n.endswith(f"@{revision.number}") for row in scores[n]]
            rows += [facts | row for row in own or [{"method": str(revision)}]]
    columns = ["revision", "method", "ran_at", "is_current", "track", "metric", "mean", "problems"]
    frame = pd.DataFrame(rows).reindex(columns=[*columns, "changed"])
    frame = frame.assign(is_current=frame["is_current"].eq(True)).astype({"problems": "Int64"})
    held = current.trials[current.trials["decomposer"] == revisions[0].decomposer]
    frame.attrs = {"notes": [*current.notes, *describe_outdated(held)]}
    return frame


def diff(old: str, new: str | None = None, db: Location = None) -> str:
    """Return what changed in a method's source between two revisions, as a unified diff.

    Name each as in `mine@3`. A name alone means the revision that was run last, and so does
    leaving out `new`.
    """
    with open_database(db) as database:
        first, second = _named(database, old), _named(database, new or decomposer_of(old))
    lines: list[str] = []
    for name in second.changes_from(first):
        if any(name in each.states and name not in each.source for each in (first, second)):
            lines.append(f"Also changed, and not kept: {name}")
        elif first.source.get(name) == second.source.get(name):
            lines.append(
                f"The text of {name} is the same, but a value that the method uses is not."
            )
        else:
            texts = (
                each.source.get(name, b"").decode(errors="replace") for each in (first, second)
            )
            before, after = map(str.splitlines, texts)
            lines += difflib.unified_diff(
                before, after, f"{first}/{name}", f"{second}/{name}", lineterm=""
            )
    return "".join(f"{line}\n" for line in lines)


def restore(revision: str, folder: str | Path | None = None, db: Location = None) -> list[Path]:
    """Write the source of a revision, such as `mine@3`, into a folder, and return the files.

    The folder is by default a new one with the revision's name. A file that is there already is
    replaced only if the database keeps it too, so no edit is ever lost.
    """
    with open_database(db) as database:
        found = _named(database, revision)
        folder = Path(folder or _file_name(str(found)))
        files = {folder / name: content for name, content in found.source.items()}
        for path in files:
            if path.exists() and not database.read(is_kept, path.read_bytes()):
                raise InputError(
                    f"{path} has text that the database does not keep, so nothing was written."
                    " Move it away, or restore into another folder."
                )
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    tell(f"Wrote {found} to {some_of(list(map(str, files)))}.")
    return list(files)


def _scores(results: Results, current: Results) -> dict[str, list[dict[str, Any]]]:
    """Return the score of each setting of each revision in each task, or overall if it has that."""
    trials = results.trials[results.trials["by_number"]]
    # A board is slow to make, and one serves all that have met and skipped the same problems.
    alike: dict[frozenset[tuple[int, bool]], list[str]] = defaultdict(list)
    for name, own in trials.groupby("method"):
        alike[frozenset(zip(own["problem_id"], own["status"] == "skipped", strict=True))] += [
            str(name)
        ]
    found: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for names in alike.values():
        tasks = replace(results, trials=trials[trials["method"].isin(names)]).tasks()
        for task in reversed(list(tasks)):  # The overall task is the last.
            if not len((board := board_of(results, task)).values):
                continue
            held = board.trials["trial_id"].isin(current.trials["trial_id"])
            for name, is_current in held.groupby(board.trials["method"]).any().items():
                score = {"track": board.track, "metric": board.metric, "mean": board.means[name]}
                counts = {"method": name, "is_current": is_current, "problems": len(board.values)}
                found[str(name)].insert(0, score | counts)
            if board.tracks:
                break
    return found


def _named(database: Database, written: str) -> Revision:
    """Return the revision that a user names, which must have some source."""
    revisions, (_, number) = database.read(_revisions, written), split_revision(written)
    if number is None:
        number = max(revisions, key=lambda each: (each.last_asked, each.number)).number
    by_number = {each.number: each for each in revisions}
    if number not in by_number:
        raise unknown_name("revision", written, map(str, revisions))
    if not by_number[number].source:
        raise InputError(
            f"The database keeps no source of {by_number[number]}. It keeps none of a built-in or"
            " imported method, of an earlier release's runs, or after a merge that lacked"
            " --with-source."
        )
    return by_number[number]


def _revisions(connection: Connection, written: str) -> list[Revision]:
    """Return every revision of the method that a user names, oldest first."""
    methods = frames.method_frame(connection)
    own = methods[methods["decomposer"].str.casefold() == decomposer_of(written)]
    if own.empty:
        raise unknown_name("method", decomposer_of(written), methods["decomposer"])
    found = []
    for (name, number), rows in own.groupby(["decomposer", "revision"]):
        used = {n: state for each in rows["dependencies"] for n, state in json.loads(each).items()}
        kept = kept_sources(connection, json.dumps(used))
        names = {n: _UNNAMED.get(n) or _file_name(n.partition(":")[2]) or n for n in used}
        if DECLARATION in kept:
            names[DECLARATION] = Path(kept[DECLARATION].path).name.replace("<cell>", "cell.py")
        states = {names[n]: state for n, state in used.items() if state != WRITTEN}
        source = {names[n]: file.content for n, file in kept.items()}
        found.append(Revision(name, int(number), rows["asked_at"].max(), states, source))
    return found


def _file_name(written: str) -> str:
    """Return a path that stays inside the folder to which it is joined."""
    path = PurePosixPath(written)
    return path.name if path.is_absolute() or ".." in path.parts else written
