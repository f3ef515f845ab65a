"""A stored trial's answers beside its text and its truth."""

from pathlib import Path

import pandas as pd

from sudmad_bench.analysis import mistakes
from sudmad_bench.store.connection import Location
from sudmad_bench.store.lifecycle import open_database


def trial_sentences(
    trial_id: int, db: Location = None, *, corpus: str | Path | None = None
) -> pd.DataFrame:
    """A row a sentence: its text, truth, prediction, confidence, length and distance to a change.

    `corpus` says where the corpus is, if it has moved.
    """
    with open_database(db) as database:
        return mistakes.sentence_frame(database, int(trial_id), corpus)


def wrong_passages(
    trial_id: int, db: Location = None, *, corpus: str | Path | None = None
) -> pd.DataFrame:
    """A row for each run of wrong sentences that share an author and a label, in order."""
    return mistakes.wrong_passages(trial_sentences(trial_id, db, corpus=corpus))
