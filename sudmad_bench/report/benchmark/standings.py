"""Leaderboards and comparisons, laid out for people to read."""

import shutil
import sys
from collections.abc import Iterator
from textwrap import fill
from typing import Any

import pandas as pd

from sudmad_bench.analysis.caveats import TUNED_NOTE, TUNED_SIGN, explain_caveats, with_caveats
from sudmad_bench.analysis.ranking import OF_TRACK, beside
from sudmad_bench.analysis.results import TASK
from sudmad_bench.analysis.statistics import ALPHA
from sudmad_bench.analysis.tracks import OVERALL, track_named
from sudmad_bench.report import wording
from sudmad_bench.report.escaping import for_markdown, for_terminal
from sudmad_bench.report.latex import paragraph
from sudmad_bench.report.redaction import redacted_frame
from sudmad_bench.report.tables import print_table, to_latex

_OVERALL_WIDTH = 96
"""The terminal columns that the overall board needs to repeat each track's figures."""


def print_leaderboard(board: pd.DataFrame, form: str) -> None:
    """Print a leaderboard: every column as CSV or JSON, and otherwise a compact table a task.

    Only the terminal's table keeps the paths in labels, which other commands need to be given.
    """
    board = board if form == "table" else redacted_frame(board)
    if form in ("csv", "json") or board.empty:
        print_table(board, form, notes=board.attrs["notes"])
        return
    if form == "table" and _terminal_width() < _OVERALL_WIDTH:  # The boards above it have these.
        board = board.drop(columns=[column for column in board if column.startswith(OF_TRACK)])
    for title, table, answer in readable_boards(board):
        if form != "table":
            print(_remark(title, form, heading=True))
        if form == "latex":
            print(to_latex(table, keys=2))
        else:
            print_table(table, form, title=title)
        if answer:
            # Markdown would take a line that touches a table for one of its rows.
            print("\n" * (form == "markdown") + _remark(answer, form))
        print()
    for line in legend(board):
        print(_remark(line, form))


def readable_boards(board: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Yield the title, compact table and verdict of each task."""
    for rows in each_board(board):
        first = rows.iloc[0]
        title = f"{wording.task_in_words(first, board.attrs['by'])}: {_evidence(first)}."
        if pd.notna(first["one_author"]):
            title += f" The one-author baseline scores {first['one_author']:.4f}."
        answer = [*rows["verdict"].dropna()[:1], *wording.beaten_by_others(rows)]
        listed = rows[["rank", *beside(rows)]].notna().any(axis="columns")
        if not first["track"] or not listed.any():
            listed[:] = True
        elif not listed.all():
            answer.append(f"Not ranked: {', '.join(rows.loc[~listed, 'method'])}.")
        yield title, _compact(rows[listed]), " ".join(answer)


def _compact(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that people read of one board. A track's own figures displace some."""
    track, metric = rows.iloc[0][["track", "metric"]]
    stars = wording.stars(rows).map({True: "*", False: " "})
    table = pd.DataFrame(
        {
            "#": (rows["rank"].astype("string") + stars).fillna("-"),
            "method": list(map(_with_signs, rows["method"], rows["marks"], rows["seen_in_tuning"])),
            metric.replace("-", " ") if track else metric: rows["mean"],
            "95% interval": list(map(_interval, rows["ci_low"], rows["ci_high"])),
            "pooled": rows["pooled"],
            **{text.replace("-", " "): rows[column] for column, text in beside(rows).items()},
            "mean rank": None if track else _rounded(rows["mean_rank"], 1),
            "time (s)": _rounded(rows["seconds"], 2),
            "training (s)": _rounded(rows["training_seconds"], 1),
            "failed": rows["failed"] if rows["failed"].any() or not track else None,
            "tried": rows["settings_tried"] if wording.several_tried(rows) else None,
        }
    )
    if track == OVERALL:
        table = table.drop(columns=["time (s)", "training (s)", "failed", "tried"])
    return table.dropna(axis="columns", how="all")


def each_board(board: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the rows of each task, in order."""
    key = ["metric", *board.attrs["by"], *TASK]
    return (rows for _, rows in board.groupby(key, sort=False, dropna=False))


def legend(board: pd.DataFrame) -> list[str]:
    """Explain the signs and columns that a leaderboard uses, and add its notes."""
    lines = [wording.STAR] if any(wording.stars(rows).any() for rows in each_board(board)) else []
    if any(wording.some_do_not_vary(rows) for rows in each_board(board)):
        lines.append(wording.NO_SPREAD)
    lines += explain_caveats(board["marks"]) + [TUNED_NOTE] * any(board["seen_in_tuning"])
    if any(track_named(track).halves for track in board["track"].unique()):
        lines.append(wording.HALVED)
    if board["pooled"].notna().any():
        lines.append("'pooled' sums the counts of all problems before scoring; ranks use the mean.")
    if wording.several_tried(board):
        lines.append(wording.TRIED)
    if board["failed"].any():
        lines.append("A failed trial counts as the worst possible score.")
    return lines + board.attrs["notes"]


def print_comparison(comparison: pd.DataFrame, form: str) -> None:
    """Print what `compare` found: in words in a terminal, and otherwise as a table."""
    if form != "table":
        comparison = redacted_frame(comparison)
        print_table(comparison, form, notes=comparison.attrs["notes"])
        return
    paragraphs = [_in_words(row, comparison.attrs["by"]) for _, row in comparison.iterrows()]
    meanings = explain_caveats([*comparison["marks_a"], *comparison["marks_b"]])
    meanings += [TUNED_NOTE] * any(comparison["seen_in_tuning_a"] | comparison["seen_in_tuning_b"])
    print(for_terminal("\n\n".join([*paragraphs, *meanings, *comparison.attrs["notes"]])))


def print_history(history: pd.DataFrame, form: str) -> None:
    """Print a method's revisions: every column as CSV or JSON, and otherwise a compact table."""
    history = history if form == "table" else redacted_frame(history)
    shown = history
    if form not in ("csv", "json"):
        shown = history.drop(columns=["revision"] + ["track"] * (not history["track"].any()))
        shown["ran_at"] = shown["ran_at"].str[:16].str.replace("T", " ")
        shown["is_current"] = shown["is_current"].map({True: "yes", False: ""})
        shown = shown.rename(columns={"ran_at": "first ran (UTC)", "is_current": "current"})
    print_table(shown, form, notes=history.attrs["notes"])


def _in_words(row: pd.Series, by: list[str]) -> str:
    """Describe one task's comparison of two methods, with its test and verdict."""
    facts = []
    if pd.notna(row["ci_low"]):
        facts.append(f"95% interval {row['ci_low']:+.4f} to {row['ci_high']:+.4f}")
    if pd.notna(row["p_value"]):
        facts.append(f"p = {row['p_value']:.2g}")
    test = "; ".join(facts) or "no interval or test"
    names = {s: _with_signs(row[s], row[f"marks_{s}"], row[f"seen_in_tuning_{s}"]) for s in "ab"}
    width = max(*map(len, names.values()), len("difference"))
    score = "the mean of the tracks" if row["track"] == OVERALL else row["metric"]
    lines = [f"{wording.task_in_words(row, by)}: {score} on {_evidence(row)}."]
    for side in "ab":
        failed = f"  ({row[f'failed_{side}']} failed)" if row[f"failed_{side}"] else ""
        tried = row[f"settings_tried_{side}"]
        remarks = (
            failed
            + f"  (one of {tried:,} settings and revisions tried on these problems)" * (tried > 1)
        )
        lines.append(f"  {names[side]:{width}}   {row[f'mean_{side}']:.4f}{remarks}")
    difference = "unknown" if pd.isna(row["difference"]) else f"{row['difference']:+.4f}"
    lines.append(f"  {'difference':{width}}  {difference}  ({test})")
    lines.append(f"  {row['a']} wins {row['wins']}, ties {row['ties']} and loses {row['losses']}.")
    if pd.notna(row["p_adjusted"]) and row["pairs"] > 1:
        lines.append(
            f"  Corrected for the leaderboard's {row['pairs']:,} pairs of methods,"
            f" p = {row['p_adjusted']:.2g}."
        )
        if row["p_value"] < ALPHA <= row["p_adjusted"]:
            lines.append("  The first p-value counts only if you chose this pair in advance.")
    return "\n".join([*lines, row["verdict"]])


def _with_signs(method: str, marks: str, seen: bool) -> str:
    """Return a method's label with its caveats, and a dagger if it was tuned on these texts."""
    return with_caveats(method, marks) + TUNED_SIGN * bool(seen)


def _evidence(row: pd.Series) -> str:
    """Say how many problems and groups of authors a row rests on."""
    problems = wording.count(row["problems"], "shared problem")
    if row["track"]:  # Each of its problems is a group.
        return problems
    if row["groups"] == 1:
        return f"{problems}, by one group of authors"
    return f"{problems}, by {row['groups']:,} groups of authors"


def _interval(low: float, high: float) -> str | None:
    """Write an interval compactly, or return None if there is none."""
    places = wording.places_apart(low, high, 3)
    return None if pd.isna(low) else f"{low:.{places}f}–{high:.{places}f}"


def _rounded(values: pd.Series, places: int) -> Any:
    """Write a column's numbers to some decimal places, keeping those that are missing."""
    return values.map(lambda value: None if pd.isna(value) else f"{value:.{places}f}")


def _terminal_width() -> int:
    """Return the terminal's columns, of which a file or a pipe has no limit."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def _remark(text: str, form: str, heading: bool = False) -> str:
    """Write a caption or a note so that it stays with the table when that is saved."""
    if form == "table":
        return fill(
            for_terminal(text), _terminal_width(), break_long_words=False, break_on_hyphens=False
        )
    return paragraph(text, heading) if form == "latex" else f"{for_markdown(text)}\n"
