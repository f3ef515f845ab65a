"""docs/database.md, run on both databases and checked against answers worked out in Python."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest
from sklearn.metrics import adjusted_rand_score

import sudmad_bench as sb
from report.stored import Attempt, Case, noisy, random_case, store
from stored import rows
from sudmad_bench.store.schema import metadata

PAGE = (Path(__file__).parents[2] / "docs" / "database.md").read_text(encoding="utf-8")
A, B = "sequential-ud-refined", "sequential-ud"
CASES = [
    random_case(authors, repetition=repetition, unit=unit)
    for authors in ("AB", "ABC")
    for repetition in range(2)
    for unit in ("sentences", "documents")
]
CHANGES = Case("AABBBC", corpus="pan", changes_only=True)
QUICK = [
    *(noisy(case, method, noise) for case in CASES for method, noise in ((A, 0.3), (B, 0.35))),
    Attempt(CHANGES, A, [0, 0, 1, 1, 0, 0]),
    Attempt(CHANGES, B, [0, 1, 1, 1, 0, 0]),
    Attempt(CASES[0], "third", status="failed", error="KeyError: 3"),
    Attempt(CASES[1], "third", status="failed", error="KeyError: 3"),
    Attempt(CASES[2], "third", status="timeout", error="Timed out.", seconds=None),
    Attempt(CASES[3], "third", status="skipped", error="It needs tags."),
    Attempt(CASES[4], "third", [-1] * len(CASES[4].truth)),
    Attempt(CASES[5], "third", [ord(author) for author in CASES[5].truth]),
]
OTHER = [noisy(CASES[0], "fourth", 0), noisy(random_case("XY"), A, 0.1)]
TRIALS = QUICK + OTHER
FINISHED = [trial for trial in QUICK if trial.status == "ok"]
SCORED = [trial for trial in FINISHED if not trial.case.changes_only]


def trial_id(trial):
    return TRIALS.index(trial) + 1


def grouped(trials, key):
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return groups.items()


def changes(labels):
    return sum(a != b for a, b in pairwise(labels))


def mean_purity():
    counted = SCORED + [trial for trial in QUICK if trial.status in ("failed", "timeout")]
    for (unit, method), own in grouped(counted, lambda t: (t.case.unit, t.method)):
        yield unit, 1, method, len(own), fmean(trial.purity() for trial in own)


def side_by_side():
    for trial in QUICK:
        scores = [None, None]
        if trial in SCORED:
            # The peer has no notion of an unassigned unit.
            rand = adjusted_rand_score(list(trial.case.truth), trial.labels)
            scores = [trial.purity(), pytest.approx(0, abs=1) if -1 in trial.labels else rand]
        yield trial_id(trial), trial.method, trial.case.authors, trial.status, *scores


def hardest():
    best = [
        (CASES.index(case) + 1, case.corpus, case.authors, max(trial.purity() for trial in own))
        for case, own in grouped(SCORED, lambda t: t.case)
    ]
    return sorted(best, key=lambda row: (row[3], row[0]))[:5]


def one_against_another():
    purity = {(trial.case, trial.method): trial.purity() for trial in SCORED}
    for unit, cases in grouped(CASES, lambda case: case.unit):
        gaps = [purity[case, A] - purity[case, B] for case in cases]
        yield unit, len(gaps), fmean(gaps), sum(g > 0 for g in gaps), sum(g < 0 for g in gaps)


def winners():
    for case, own in grouped(SCORED, lambda t: t.case):
        best = max(trial.purity() for trial in own)
        for trial in own:
            if trial.purity() == best:
                yield CASES.index(case) + 1, case.authors, trial.method, best


def speed():
    timed = [trial for trial in FINISHED + OTHER if trial.case.unit == "sentences"]
    for method, own in grouped(timed, lambda t: t.method):
        yield method, 1000 * sum(t.seconds for t in own) / sum(len(t.labels) for t in own)


def failures():
    return [
        ("third", "failed", "KeyError: 3", 2, 19),
        ("third", "timeout", "Timed out.", 1, 21),
        ("third", "skipped", "It needs tags.", 1, 22),
    ]


def change_counts():
    for key, own in grouped(FINISHED, lambda t: (t.method, t.case.unit)):
        yield *key, sum(changes(t.labels) for t in own), sum(changes(t.case.truth) for t in own)


def confusion():
    return [(*pair, units) for pair, units in TRIALS[0].overlaps().items()]


def recomputed_purity():
    return [(trial_id(trial), trial.purity(), trial.purity()) for trial in SCORED]


ANSWERS = [
    mean_purity,
    side_by_side,
    hardest,
    one_against_another,
    winners,
    speed,
    failures,
    change_counts,
    confusion,
    recomputed_purity,
]


def test_each_query_gives_the_right_answer(db):
    store(db, QUICK)
    store(db, [QUICK[0], QUICK[18], *OTHER], "other")  # Two trials are in both experiments.
    queries = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
    for query, answer in zip(queries, ANSWERS, strict=True):
        expected = [
            tuple(pytest.approx(v, abs=1e-12) if isinstance(v, float) else v for v in row)
            for row in sorted(answer())
        ]
        assert expected
        assert sorted(rows(db, query)) == expected, answer.__name__


def test_the_page_lists_every_column_and_table(db):
    store(db, [noisy(CASES[0], "method[threshold=15]", 0.1)])
    for view in ("results", "predicted_runs", "true_runs"):
        section = PAGE.split(f"### `{view}`")[1].split("\n#")[0]
        listed = re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)
        assert listed == list(sb.query(f"SELECT * FROM {view}", db=db).columns)
    added = sb.query("SELECT * FROM history", db=db).columns.difference(
        sb.query("SELECT * FROM results", db=db).columns
    )
    assert all(f"| `{column}` |" in PAGE for column in added)
    tables = PAGE.split("## The tables")[1].split("\n#")[0]
    assert set(metadata.tables) <= set(re.findall(r"`(\w+)`", tables))
    on_sqlite, on_server = re.search(r"write `(.*)` on SQLite and `(.*)` on Post", PAGE).groups()
    [(value,)] = rows(db, f"SELECT DISTINCT {on_server if '://' in db else on_sqlite} FROM results")
    assert int(value) == 15
