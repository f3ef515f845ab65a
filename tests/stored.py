"""Looking at a results database, and at the processes that fill it."""

import contextlib
from pathlib import Path

import psutil

import sudmad_bench as sb
from sudmad_bench.analysis.ranking import leaderboard
from sudmad_bench.analysis.results import load_results
from sudmad_bench.store.lifecycle import open_database

UNRULY = Path(__file__).with_name("unruly_plugin.py")
_TRIAL = "corpus, authors, merge_label, repetition, method"


def rows(db, sql):
    frame = sb.query(sql, db).astype(object)
    return [tuple(row) for row in frame.where(frame.notna(), None).itertuples(index=False)]


def all_together(db=None, metric=None):
    """The leaderboard of all experiments at once, as a report has it."""
    with open_database(db) as database:
        return leaderboard(load_results(database, metric=metric))


def contents(db):
    """Every label and score, without ids or times, which may differ between equal runs."""
    trials = f"(SELECT DISTINCT trial_id, problem_id, {_TRIAL} FROM results) t"
    queries = [
        f"SELECT experiment, {_TRIAL}, params, seed, status, metric, value FROM results",
        f"SELECT {_TRIAL}, start, stop, label FROM {trials} JOIN predicted_runs USING (trial_id)",
        f"SELECT {_TRIAL}, start, stop, author FROM {trials} JOIN true_runs USING (problem_id)",
    ]
    return [sorted(rows(db, query), key=repr) for query in queries]


def trial_count(db):
    try:
        return rows(db, "SELECT count(*) FROM trials")[0][0]
    except sb.InputError as error:
        assert "no results" in str(error)
        return 0


def half_written(db):
    """Finished trials that lack a label, a score or a place in an experiment."""
    return rows(
        db,
        """
        SELECT t.id FROM trials t JOIN problems p ON p.id = t.problem_id
        WHERE t.status = 'ok' AND (
            p.n_units <> (SELECT coalesce(sum(stop - start), 0)
                FROM predicted_runs WHERE trial_id = t.id)
            OR p.n_units <> (SELECT coalesce(sum(stop - start), 0)
                FROM true_runs WHERE problem_id = p.id)
            OR (SELECT count(*) FROM scores WHERE trial_id = t.id) <> (SELECT count(*) FROM metrics)
            OR t.id NOT IN (SELECT trial_id FROM entries))
        """,
    )


def processes_in(folder):
    """The live processes, other than this one, that were started in `folder`."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process != psutil.Process() and Path(process.cwd()) == folder.resolve():
                found.append(process)
    return found
