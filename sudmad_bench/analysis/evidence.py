"""What counts as one piece of evidence for each question, and when there is too little."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from sudmad_bench.analysis.question import Question, Questions
from sudmad_bench.analysis.statistics import Jackknife, indicator
from sudmad_bench.experiment.groups import authors_of

FEWEST_PIECES = 3


@dataclass(frozen=True)
class Evidence:
    """`basis` says what the `jackknife` leaves out or, if there is none, why."""

    question: Question
    basis: str
    jackknife: Jackknife | None = None


def evidence_for(problems: pd.DataFrame, questions: Questions) -> Evidence:
    """For the first of the questions that these problems can answer, or else for the first."""
    found = [(_authors if q == Question.NEW_AUTHORS else _merges)(problems) for q in questions]
    return next((evidence for evidence in found if evidence.jackknife), found[0])


def _authors(problems: pd.DataFrame) -> Evidence:
    """A piece is an author, or several who never appear apart."""
    group_of, groups = pd.MultiIndex.from_frame(problems[["corpus", "part", "authors"]]).factorize()
    appearances: dict[Hashable, list[int]] = defaultdict(list)
    for number, group in enumerate(groups):
        for author in authors_of(*group):
            appearances[author].append(number)
    pieces = sorted(set(map(tuple, appearances.values())))
    named = sum(isinstance(author, str) for author in appearances)
    who = _authors_in_words(named, len(appearances) - named)
    if len(pieces) == 1:
        why = f"every problem is by the same {who}" if named else "there is only one problem"
        return Evidence(Question.NEW_AUTHORS, why)
    if any(len(piece) == len(groups) for piece in pieces):
        return Evidence(Question.NEW_AUTHORS, "one author has a part in every problem")
    if len(pieces) < FEWEST_PIECES:
        return Evidence(Question.NEW_AUTHORS, "there are only two separate groups of authors")
    rows = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
    in_groups = sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(pieces))))
    by_group = indicator(group_of)
    by_author = in_groups @ by_group
    jackknife = Jackknife(by_author, np.zeros(len(problems), np.int64), [by_author, by_group])
    return Evidence(Question.NEW_AUTHORS, who, jackknife)


def _authors_in_words(named: int, anonymous: int) -> str:
    counts = {"author": named, "anonymous problem": anonymous}
    return " and ".join(f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n)


def _merges(problems: pd.DataFrame) -> Evidence:
    """A piece is a merged text. The groups and the ways to merge them are fixed."""
    strata = problems.groupby(["corpus", "part", "authors", "merge_label"]).ngroup().to_numpy()
    # Whole documents in another order are the same text.
    texts = problems["text_digest"].where(problems["unit"] != "documents", "")
    text_of, distinct = pd.MultiIndex.from_arrays([strata, texts]).factorize()
    counts = np.bincount(distinct.get_level_values(0))
    if counts.min() > 1 and len(distinct) >= FEWEST_PIECES:
        jackknife = Jackknife(indicator(text_of), strata)
        return Evidence(Question.THESE_TEXTS, f"{len(distinct):,} merges", jackknife)
    why = "they were merged too few times, which --repeats can put right"
    if (np.bincount(strata)[counts == 1] > 1).any() or (problems["unit"] == "documents").any():
        why = "repeating a text, or shuffling the same documents, gives no new evidence"
    elif (problems["part"] != "").any():
        why = "a ready-made problem comes in one form only"
    return Evidence(Question.THESE_TEXTS, why)
