"""Each method's best and worst problems: its labels along the text, and a command to rerun it."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudmad_bench.analysis.board import Board
from sudmad_bench.analysis.trial import find_errors, rerun_command
from sudmad_bench.experiment.definition import split_training_set
from sudmad_bench.labels import to_runs
from sudmad_bench.model import UNASSIGNED, Labels
from sudmad_bench.report.html import COLOURS, series_style
from sudmad_bench.report.redaction import file_names, redacted
from sudmad_bench.store import frames, reading
from sudmad_bench.store.connection import Database
from sudmad_bench.store.records import StoredLabels

_EACH_END = 2
_MAX_WIDTH = 1000
"""A longer text is sampled at this many even steps, which is about one a pixel."""
_INK = "currentColor"
_FILE_OPTIONS = ("--corpus", "--train", "--catalogue", "--plugin")


class Strips(NamedTuple):
    """Three strips, `width` steps long, each a list of colours with their SVG paths.

    `wrong` counts units, or the boundaries between them. `key` pairs authors with colours.
    """

    width: int
    true: Sequence[tuple[str, str]]
    predicted: Sequence[tuple[str, str]]
    differences: Sequence[tuple[str, str]]
    wrong: int
    key: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class ShownTrial:
    """A "best" or "worst" row of a board's trials. `rerun` is None if no command can repeat it."""

    kind: str
    trial: Any
    strips: Strips
    rerun: str | None


def examples(
    database: Database, board: Board, method: str, labels: Collection[str], *, with_best: bool
) -> list[ShownTrial]:
    """Choose a method's best and worst finished trials, in that order.

    `labels` are all those of the database, which a command must keep distinct.
    """
    own = board.trials[(board.trials["method"] == method) & (board.trials["status"] == "ok")]
    own = own.sort_values("value", ascending=board.direction < 0, kind="stable")
    best = own.head(min(_EACH_END, (len(own) + 1) // 2) if with_best else 0)
    worst = own.tail(min(_EACH_END, len(own) - len(best)))
    chosen = [("best", row) for row in best.itertuples()]
    chosen += [("worst", row) for row in worst.itertuples()]
    stored = database.read(reading.stored_labels, [row.trial_id for _, row in chosen])
    answers = {each.trial_id: each for each in stored}
    draw = _change_strips if board.problems["changes_only"].any() else _author_strips
    return [
        ShownTrial(kind, row, draw(answers[row.trial_id]), _rerun(database, row.trial_id, labels))
        for kind, row in chosen
    ]


def _author_strips(stored: StoredLabels) -> Strips:
    """Draw each unit in its author's colour, and each cluster in that of its matched author."""
    errors = find_errors(stored)
    true, predicted, wrong = errors.true, errors.predicted, errors.wrong
    width = min(len(true), _MAX_WIDTH)
    sample = ((np.arange(width) + 0.5) * len(true) / width).astype(int)
    names = sorted({author for _, _, author in stored.true_runs})
    names += ["a cluster with no author"] * (predicted.max() + 1 - len(names))
    key = [(name, _colour(label)) for label, name in enumerate(names)]
    if UNASSIGNED in predicted:
        key.insert(0, ("unassigned", _colour(UNASSIGNED)))

    def bands(labels: Labels) -> list[tuple[str, str]]:
        return [(_colour(each), _svg_path(labels == each)) for each in np.unique(labels).tolist()]

    strips = bands(true[sample]), bands(predicted[sample]), [(_INK, _svg_path(wrong[sample]))]
    return Strips(width, *strips, int(wrong.sum()), key)


def _change_strips(stored: StoredLabels) -> Strips:
    """Draw a tick at each change of author, for problems whose truth names no authors."""
    errors = find_errors(stored)
    true, labels, wrong = np.diff(errors.true) != 0, errors.predicted, errors.wrong[1:]
    undecided = (labels[1:] == UNASSIGNED) | (labels[:-1] == UNASSIGNED)
    predicted = (np.diff(labels) != 0) & ~undecided

    def ticks(changed: NDArray[np.bool_], colour: str) -> list[tuple[str, str]]:
        places = (np.flatnonzero(changed) + 1) * _MAX_WIDTH // (len(changed) + 1)
        marked = np.isin(np.arange(_MAX_WIDTH), [places - 1, places, places + 1])
        return [(colour, _svg_path(marked))]

    strips = ticks(true, _INK), ticks(predicted, COLOURS[0]), ticks(wrong, COLOURS[5])
    return Strips(_MAX_WIDTH, *strips, int(wrong.sum()))


def _colour(label: int) -> str:
    """Return an author's colour. Once the palette is used up it comes round again, paler."""
    return series_style(label).tint(0.55 ** (max(label, 0) // len(COLOURS)))


def _svg_path(marked: NDArray[np.bool_]) -> str:
    """Return a horizontal line over each run of marked steps."""
    return "".join(f"M{start} 0H{stop}" for start, stop, on in to_runs(marked) if on)


def _rerun(database: Database, trial_id: int, labels: Collection[str]) -> str | None:
    """Return the command that repeats a trial in any copy of the folder in which it was run.

    A file inside that folder is named from there, and any other by its name alone.
    """
    trial = database.read(frames.trial_details, trial_id)
    command = rerun_command(database, trial)
    if command is None:
        return None
    folder = _working_folder(trial["runs"][0])
    # From the root, or from /home, a relative path would still spell out the user's folders.
    prefix = f"{folder}/" if folder.name not in ("", "home", "Users") else None
    words = shlex.split(command)
    files = {
        at: split_training_set(word) if words[at - 1] == "--train" else (word, "")
        for at, word in enumerate(words)
        if words[at - 1] in _FILE_OPTIONS
    }
    names = file_names(path for path, _ in files.values() if _is_absolute(path))
    for at, word in enumerate(words):
        path, rest = files.get(at, ("", word))
        if path in names:
            inside = prefix and _with_slashes(path).startswith(prefix)
            # Without the dot, a corpus of the catalogue could take a folder's place.
            path = "./" + (
                _with_slashes(path).removeprefix(prefix or "") if inside else names[path]
            )
        if prefix:
            rest = re.sub(rf"(?<![\w/]){re.escape(prefix)}", "", rest)
        words[at] = path + redacted(rest, labels)
    # That one is read anyway if it is there, and the bundled catalogue may be all that is needed.
    return shlex.join(words).replace(" --catalogue ./corpora.toml ", " ")


def _working_folder(run: Mapping[str, Any]) -> PurePosixPath:
    """Work out the folder in which a run was started, or else return the current one.

    The definition has each path as it was typed, and the provenance has it in full.
    """
    definition, provenance = json.loads(run["definition"]), json.loads(run["provenance"])
    sources = [*provenance["corpora"].values(), *provenance.get("training", {}).values()]
    recorded = [*(each["source"] for each in sources), *provenance["plugin_files"]]
    recorded = [_with_slashes(split_training_set(path)[0]) for path in recorded]
    recorded.append(_with_slashes(provenance["catalogue"] or ""))
    for typed in _typed_paths(definition):
        tail = "/" + posixpath.normpath(_with_slashes(typed))
        for path in recorded:
            if _is_absolute(path) and path.endswith(tail):
                return PurePosixPath(path.removesuffix(tail))
    return PurePosixPath(Path.cwd().as_posix())


def _typed_paths(definition: Mapping[str, Any]) -> Iterator[str]:
    """Yield whatever in an experiment's definition may be a path."""
    for block in [definition, *definition.get("problems", ())]:
        yield from block.get("corpus", ())
        yield split_training_set(block.get("train", ""))[0]
    yield from definition.get("plugins", ())
    yield definition.get("catalogue") or "corpora.toml"


def _is_absolute(path: str) -> bool:
    """Say whether a path is absolute on the machine that stored it, which may run Windows."""
    return bool(PureWindowsPath(path).root)


def _with_slashes(path: str) -> str:
    """Return a path with Windows's separators replaced by those that every system reads."""
    return path.replace("\\", "/")
