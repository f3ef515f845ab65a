"""Problems out to any program, and its answers back in."""

import json
import sys
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.execution.options import RunOptions
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.report.benchmark.summaries import changes_in, problems_in_import
from sudmad_bench.report.benchmark.wording import count
from sudmad_bench.report.common.escaping import for_terminal
from sudmad_bench.report.common.output import draft_of
from sudmad_bench.review.answers import GivenAnswer, read_answers
from sudmad_bench.review.importing import import_answers
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database


def export_problems(
    path: str | Path, db: Location = None, *, experiment: str, corpus: str | Path | None = None
) -> int:
    """Write a line of JSON for each problem, with all that a decomposer sees. Returns how many.

    `corpus` says where a corpus is, if it has moved.
    """
    with open_database(db) as database, draft_of(Path(path), (".jsonl",), database) as draft:
        posed, _ = database.read(partial(frames.posed_problems, experiment=experiment))
        rebuilder = Rebuilder(database, corpus)
        with draft.open("w", encoding="ascii", newline="") as file:
            # In the experiment's order, a problem's place would hint at its authors.
            for row in posed.sort_values("key").to_dict("records"):
                problem = rebuilder.problem(row["id"])
                line = {"id": row["key"], "n_authors": problem.n_authors, "seed": row["seed"]}
                line |= {name: value for name, value in vars(problem).items() if value}
                file.write(json.dumps(line) + "\n")
    told = posed.loc[posed["count_given"] == 1, "text_digest"]
    if revealed := int((posed["text_digest"].isin(told) & (posed["count_given"] == 0)).sum()):
        print(
            f"Warning: the file gives away the withheld number of authors of"
            f" {count(revealed, 'problem')}, since another line has the same text with that number."
            " Show the program one line at a time, or run the two kinds as two experiments.",
            file=sys.stderr,
        )
    return len(posed)


def import_predictions(
    answers: str | Path | pd.DataFrame | Iterable[Mapping[str, Any]],
    db: Location = None,
    *,
    method: str,
    experiment: str,
    corpus: str | Path | None = None,
    plugins: Iterable[str | Path] = (),
    malformed_as_failed: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Check, store and score answers, and return their rows of the `results` view.

    `answers` is a JSON Lines file, or its records. A missing one is a failure, and gives a warning.
    """
    placed: Iterable[GivenAnswer]
    if isinstance(answers, str | Path):
        placed = read_answers(Path(answers))
    else:
        items = answers.to_dict("records") if isinstance(answers, pd.DataFrame) else answers
        placed = ((f"index {number}", item) for number, item in enumerate(items))
    with open_database(db) as database:
        done = import_answers(
            database,
            placed,
            method,
            experiment,
            corpus=corpus,
            plugins=plugins,
            malformed_as_failed=malformed_as_failed,
            options=RunOptions(jobs),
        )
        rows = database.read(partial(frames.result_frame, experiment=experiment))
    for notice in changes_in(done.summary):
        print(for_terminal(notice), file=sys.stderr)
    if faults := problems_in_import(done):
        warnings.warn("\n".join(faults), RuntimeWarning, stacklevel=2)
    return rows[rows["trial_id"].isin(done.summary.trial_ids.values())].reset_index(drop=True)
