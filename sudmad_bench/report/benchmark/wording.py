"""How the page writes numbers and names."""

import re

import pandas as pd

from sudmad_bench.report.common.escaping import for_terminal


def number(value: float | None, places: int = 3) -> str:
    if value is None or pd.isna(value):
        return "–"
    return f"{value:z.{places}f}".replace("-", "−").replace("inf", "∞")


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


def legend_entry(label: str, reconstruction: bool) -> str:
    """A method's name on as many lines as it needs. Settings may differ anywhere in it."""
    written = text(label, 150) + (" (R)" if reconstruction else "")
    return "\n".join(re.findall(r".{1,48}$|.{10,47}[,\[]|.{48}", written))
