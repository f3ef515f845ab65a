"""How pages and tables write numbers, excerpts and the notes under a leaderboard."""

import math
from collections.abc import Sequence

import pandas as pd
import regex
from rich.cells import cell_len

from sudmad_bench.analysis.tracks import OVERALL, track_named
from sudmad_bench.manuscript.wording import count as count
from sudmad_bench.report.escaping import for_terminal

STAR = (
    "* could be the best: no other method is shown to beat it (paired tests at 5%, corrected for"
    " all the pairs by step-down resampling)."
)
HALVED = "Where a track has two halves, its texts by one author weigh as much as those by several."
NO_SPREAD = "A score that does not vary has no interval."
TRIED = (
    "'tried' counts a method's settings and revisions that have met these problems, shown or not."
    " The best of several scores too well; `run --hold-out` tests it on other authors."
)

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")


def text(value: str, limit: int = 300) -> str:
    """Return a user's text with control characters shown, and its middle cut if it is too long."""
    shown = for_terminal(value)
    return shown if len(shown) <= limit else f"{shown[: limit // 2]}…{shown[1 - limit // 2 :]}"


def opening(text: str, width: int) -> str:
    """Return a text's start in at most `width` terminal cells, cut between words if it can be."""
    if len(text) < 20 * width and cell_len(text) <= width:
        return text
    kept = ""
    for grapheme in regex.findall(r"\X", text[: 20 * width]):
        if cell_len(kept + grapheme) >= width:
            break
        kept += grapheme
    whole_words = text[: len(kept) + 1].rpartition(" ")[0]
    return (whole_words if 2 * len(whole_words) > len(kept) else kept) + "…"


def direction(text: str) -> str:
    """Return HTML's `dir` by most of the letters, where a browser would go by the first alone."""
    sample = text[:1000]
    leftward = 0 if sample.isascii() else len(_RIGHT_TO_LEFT.findall(sample))
    return "rtl" if leftward and leftward > len(_LEFT_TO_RIGHT.findall(sample)) else "ltr"


def number(value: float | None, places: int = 3) -> str:
    """Write a number with a true minus sign, or a dash if it is missing."""
    if value is None or pd.isna(value):
        return "–"
    return f"{value:z.{places}f}".replace("-", "−").replace("inf", "∞")


def seconds(value: float | None) -> str:
    """Write a time in seconds, to the millisecond if it is under one."""
    if value is None or pd.isna(value):
        return "–"
    return "<0.001" if value < 0.001 else f"{value:,.{3 if value < 1 else 1}f}"


def places_apart(low: float, high: float, fewest: int) -> int:
    """Return enough decimals that an interval does not look as if it had no width."""
    return next(
        (n for n in range(fewest, fewest + 3) if round(low, n) != round(high, n)), fewest + 3
    )


def interval(low: float, high: float) -> str:
    """Write an interval as "0.412 to 0.530", or a dash if there is none."""
    if pd.isna(low):
        return "–"
    places = places_apart(low, high, 3)
    return f"{number(low, places)} to {number(high, places)}"


def task_in_words(row: pd.Series, by: Sequence[str] = ()) -> str:
    """Name the task of a leaderboard's row, after its values in the `by` columns."""
    words = [f"{facet} {row[facet]}" for facet in by if pd.notna(row[facet]) and row[facet] != ""]
    track = row["track"]
    words += [track if track == OVERALL else f"track {track}"] * bool(track)
    if track != OVERALL and row["count_given"] != track_named(track).count_given:
        words.append("change points" if row["changes_only"] else row["unit"])
        words += [] if row["count_given"] else ["author count withheld"]
    text = ", ".join(words)
    return text[0].upper() + text[1:]


def stars(rows: pd.DataFrame) -> pd.Series:
    """Say which of one leaderboard's rows get a star. None does if the evidence is too little."""
    tied = rows["tied_with_best"]
    tested = rows["p_adjusted"].notna().any() or not tied.all()
    return tied.fillna(False).astype(bool) & rows["unbeaten_baseline"].isna() & tested


def some_do_not_vary(rows: pd.DataFrame) -> bool:
    """Say whether some of a leaderboard's finite means have an interval and others have none."""
    finite = rows[rows["mean"].map(math.isfinite)]
    return bool(0 < finite["ci_low"].count() < len(finite))


def several_tried(rows: pd.DataFrame) -> bool:
    """Say whether any method on a leaderboard has met its problems with several settings."""
    return "settings_tried" in rows and bool((rows["settings_tried"] > 1).any())


def beaten_by_others(rows: pd.DataFrame) -> list[str]:
    """Explain each missing star that is due to a method other than the leader."""
    explained = rows["beaten_by"].notna() & rows["unbeaten_baseline"].isna()
    odd = rows[explained & (rows["beaten_by"] != rows["method"].iloc[0])]
    return [
        f"{rival} beats {', '.join(beaten)}, which the first method is not shown to do."
        for rival, beaten in odd.groupby("beaten_by", sort=False)["method"]
    ]
