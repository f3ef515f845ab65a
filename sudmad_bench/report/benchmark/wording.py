"""How reports write numbers and names."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from sudmad_bench.analysis.marks import with_marks
from sudmad_bench.report.common.escaping import for_terminal

STAR = (
    "* could be the best: no other method is shown to beat it (paired tests at 5%, with Holm's"
    " correction for all the pairs)."
)
NO_SPREAD = "A score that does not vary has no interval."
TRIED = (
    "'tried' counts a method's settings that have met these problems, whether shown or not."
    " The best of several scores too well; `run --hold-out` tests it on other authors."
)


def number(value: float | None, places: int = 3) -> str:
    if value is None or pd.isna(value):
        return "–"
    return f"{value:z.{places}f}".replace("-", "−").replace("inf", "∞")


def places_apart(low: float, high: float, fewest: int) -> int:
    """Enough decimals that an interval does not look as if it had no width."""
    return next(
        (n for n in range(fewest, fewest + 3) if round(low, n) != round(high, n)), fewest + 3
    )


def interval(low: float, high: float) -> str:
    if pd.isna(low):
        return "–"
    places = places_apart(low, high, 3)
    return f"{number(low, places)} to {number(high, places)}"


def task_in_words(row: pd.Series, by: Sequence[str] = ()) -> str:
    words = [f"{facet} {row[facet]}" for facet in by if pd.notna(row[facet]) and row[facet] != ""]
    words.append("change points" if row["changes_only"] else row["unit"])
    words += [] if row["count_given"] else ["author count withheld"]
    text = ", ".join(words)
    return text[0].upper() + text[1:]


def stars(rows: pd.DataFrame) -> pd.Series:
    """Which of one leaderboard's rows get a star. None does where nothing was tested."""
    tied = rows["tied_with_best"]
    return tied.fillna(False).astype(bool) & (rows["p_holm"].notna().any() or not tied.all())


def some_do_not_vary(rows: pd.DataFrame) -> bool:
    finite = rows[rows["mean"].map(math.isfinite)]
    return bool(0 < finite["ci_low"].count() < len(finite))


def several_tried(rows: pd.DataFrame) -> bool:
    return "settings_tried" in rows and bool((rows["settings_tried"] > 1).any())


def beaten_by_others(rows: pd.DataFrame) -> list[str]:
    """Explains each missing star that is not the leader's doing."""
    odd = rows[rows["beaten_by"].notna() & (rows["beaten_by"] != rows["method"].iloc[0])]
    return [
        f"{rival} beats {', '.join(beaten)}, which the first method is not shown to do."
        for rival, beaten in odd.groupby("beaten_by", sort=False)["method"]
    ]


def seconds(value: float | None) -> str:
    if value is None or pd.isna(value):
        return "–"
    return "<0.001" if value < 0.001 else f"{value:,.{3 if value < 1 else 1}f}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def text(value: str, limit: int = 300) -> str:
    """A user's text with its control characters shown, and its middle cut if it is too long."""
    shown = for_terminal(value)
    return shown if len(shown) <= limit else f"{shown[: limit // 2]}…{shown[1 - limit // 2 :]}"


def without_passwords(value: str) -> str:
    """An error or a setting may quote a database's address."""
    value = re.sub(r"(://[^\s:/@]{0,200}:)\S{1,200}@", r"\1***@", value)
    return re.sub(r"(?i)(password=)(?:'[^']*'|[^\s&\"]+)", r"\1***", value)


def legend_entry(label: str, marks: str) -> str:
    """A method's name on as many lines as it needs. Settings may differ anywhere in it."""
    written = with_marks(text(label, 150), marks)
    return "\n".join(re.findall(r".{1,48}$|.{10,47}[,\[]|.{48}", written))
