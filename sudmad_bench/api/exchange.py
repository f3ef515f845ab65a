"""Giving an experiment's problems to another program, and scoring its answers."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from sudmad_bench.api.notices import tell, warn_caller
from sudmad_bench.api.running import result_rows
from sudmad_bench.corpora.dataframes import CorpusPlace
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.experiment.rebuilding import Rebuilder
from sudmad_bench.report.benchmark.summaries import describe_import, problems_in_import
from sudmad_bench.report.files import draft_of
from sudmad_bench.report.wording import count
from sudmad_bench.review.answers import GivenAnswers
from sudmad_bench.review.importing import import_answers
from sudmad_bench.store import frames
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database


def export_problems(
    path: str | Path, db: Location = None, *, experiment: str, corpus: CorpusPlace = None
) -> int:
    """Write a line of JSON for each problem, with all that a decomposer sees. Returns how many.

    `corpus` says where a corpus is, if it has moved.
    """
    with open_database(db) as database, draft_of(Path(path), (".jsonl",), database) as draft:
        posed, _ = database.read(frames.posed_problems, experiment)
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
        tell(
            f"Warning: the file gives away the withheld number of authors of"
            f" {count(revealed, 'problem')}, since another line has the same text with that number."
            " Show the program one line at a time, or run the two kinds as two experiments."
        )
    tell(f"Wrote {count(len(posed), 'problem')} to {path}.")
    return len(posed)


def import_predictions(
    answers: GivenAnswers,
    db: Location = None,
    *,
    method: str,
    experiment: str,
    corpus: CorpusPlace = None,
    plugins: Iterable[str | Path] = (),
    malformed_as_failed: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Check, store and score answers, and return their rows of the `results` view.

    `answers` is a JSON Lines file, or its records. A missing one is a failure, and gives a warning.
    """
    options = RunOptions(jobs)
    done = import_answers(
        answers, db, method, experiment, corpus, plugins, malformed_as_failed, options
    )
    tell(*describe_import(experiment, done))
    warn_caller(problems_in_import(done))
    return result_rows(db, experiment, done.summary)
