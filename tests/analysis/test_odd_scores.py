"""Infinite and undefined scores, from a real metric through every output."""

import csv
import io
import json
import math
from typing import ClassVar

import pandas as pd
import pytest

import sudmad_bench as sb


def steady(problem, seed):
    return [n % 2 for n in range(len(problem.sentences))]


def erratic(problem, seed):
    """Perfect on two authors in their own order, and without an answer for three."""
    size = len(problem.sentences)
    return [n // 40 % 2 if problem.n_authors == 2 else sb.UNASSIGNED for n in range(size)]


class Loss(sb.Metric):
    name = "loss"
    best, worst = 0.0, 1.0
    blank: ClassVar[float] = math.inf

    def score(self, truth, predicted):
        return self.blank if (predicted < 0).all() else float((truth.labels != predicted).mean())


class Gap(Loss):
    name = "gap"
    blank = math.nan


def run(db, corpus):
    """Three pairs and one triple."""
    methods = {"decomposers": [steady, erratic], "metrics": [Loss(), Gap()]}
    sb.run(db=db, corpus=corpus, group_size=[2, 3], merge="natural", jobs=1, **methods)


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.slow
def test_neither_drops_a_problem(db, toy_corpus, command, tmp_path):
    run(db, toy_corpus)
    board = sb.leaderboard(db, metric="loss")
    assert board.method.tolist() == ["steady", "erratic"]
    assert board["mean"].tolist() == pytest.approx([(3 / 2 + 2 / 3) / 4, math.inf])
    assert (board.problems.tolist(), board.tied_with_best.tolist()) == ([4, 4], [True, False])
    assert board.loc[1, ["ci_low", "ci_high"]].isna().all()
    assert "infinite for erratic on 1 problems" in board.attrs["notes"][0]
    [row] = sb.compare("erratic", "steady", db, metric="loss").itertuples()
    assert (row.difference, row.wins, row.losses) == (math.inf, 3, 1)

    for methods in ([], ["erratic"]):
        board = sb.leaderboard(db, metric="gap", methods=methods)
        assert board.loc[0, ["method", "mean", "problems"]].tolist() == ["erratic", 1 / 4, 4]
        assert "undefined for erratic on 1 problems" in board.attrs["notes"][0]

    def printed(*arguments):
        done = command(*arguments, "--db", db)
        assert done.status == 0, done.err
        return done.out

    asked = ("leaderboard", "--metric", "loss", "--format")
    assert float(strict_json(printed(*asked, "json"))[1]["mean"]) == math.inf
    assert list(csv.DictReader(io.StringIO(printed(*asked, "csv"))))[1]["mean"] == "inf"
    assert "nan" not in printed("compare", "erratic", "steady", "--metric", "loss")
    for suffix, read in {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "jsonl": lambda file: pd.DataFrame(map(strict_json, file.read_text().splitlines())),
    }.items():
        printed("export", f"all.{suffix}")
        rows = read(tmp_path / f"all.{suffix}")
        [trial] = rows.loc[rows["value"].astype(float) == math.inf, "trial_id"]
    assert (
        strict_json(printed("show", trial, "--format", "json"))[0]["scores"]["loss"] == "Infinity"
    )
    printed("report", "--metric", "loss")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert '<td class="number mean">∞</td>' in page
    assert "nan%" not in page and "inf%" not in page
