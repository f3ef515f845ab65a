"""A stored trial's answers beside its text and its truth."""

from pathlib import Path
from typing import Any

import pandas as pd

from sudmad_bench.analysis import trial
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database


def trial_details(trial_id: int, db: Location = None) -> dict[str, Any]:
    """Return what is stored of a trial, with the command that runs it again."""
    with open_database(db) as database:
        return trial.describe_trial(database, trial_id)


def trial_sentences(
    trial_id: int, db: Location = None, *, corpus: str | Path | None = None
) -> pd.DataFrame:
    """Return a row a sentence: text, truth, prediction, confidence, length and distance.

    The distance is to the nearest change of author. `corpus` says where the corpus is, if it moved.
    """
    with open_database(db) as database:
        return trial.sentence_frame(database, int(trial_id), corpus)


def wrong_passages(
    trial_id: int, db: Location = None, *, corpus: str | Path | None = None
) -> pd.DataFrame:
    """Return a row for each run of wrong sentences that share an author and a label, in order."""
    return trial.wrong_passages(trial_sentences(trial_id, db, corpus=corpus))
