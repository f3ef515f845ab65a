"""One trial in the terminal."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from sudmad_bench.analysis.caveats import caveats_in
from sudmad_bench.analysis.trial import wrong_passages
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.report import wording
from sudmad_bench.report.escaping import for_terminal
from sudmad_bench.report.tables import format_cell, print_table

_STRIP_WIDTH = 64
_EXCERPT = 240
_SYMBOLS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def print_trial(trial: Mapping[str, Any], form: str) -> None:
    """Print what `describe_trial` gives: in words in a terminal, and otherwise as a row."""
    if form == "json":
        print_table(pd.DataFrame([trial]), form)
    elif form == "table":
        print(for_terminal("\n".join(_lines(trial))))
    else:
        flat = {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in trial.items()}
        print_table(pd.DataFrame([flat]), form)


def print_errors(trial: Mapping[str, Any], sentences: pd.DataFrame, form: str) -> None:
    """Print a trial's wrong passages, and how much of the problem they make up."""
    passages = wrong_passages(sentences)
    wrong, size, noun = sentences["wrong"].sum(), len(sentences), "sentences"
    if trial["changes_only"]:
        size, noun = size - 1, "boundaries"
    elif trial["unit"] == "documents":
        wrong, size, noun = len(passages), trial["n_units"], "documents"
    notes = [f"Trial {trial['trial_id']} has {wrong:,} of its {size:,} {noun} wrong."]
    if wrong and trial["changes_only"]:
        notes.append(
            "Each sentence listed follows a wrong boundary. At distance 0 a change was missed."
        )
    if form == "table" and not wrong:
        print(*notes)
    else:
        print_sentences(passages, form, notes)


def print_sentences(rows: pd.DataFrame, form: str, notes: Sequence[str] = ()) -> None:
    """Print sentences or passages. Only CSV and JSON have every column and whole texts."""
    if form not in ("csv", "json"):
        spare = [f"(label {n})" if n != UNASSIGNED else "(unassigned)" for n in rows["label"]]
        rows = rows.assign(
            prediction=rows["prediction"].where(rows["prediction"].notna(), spare),
            text=[wording.text(text, _EXCERPT) for text in rows["text"]],
        )
        rows = rows.drop(columns="label").dropna(axis="columns", how="all") if len(rows) else rows
    print_table(rows, form, notes=notes)


def _lines(trial: Mapping[str, Any]) -> list[str]:
    """Describe a trial: its facts, parameters, scores, labels, error and rerun command."""
    count = f"{trial['n_authors']} authors" if trial["n_authors"] else "author count unknown"
    facts = {
        "status": trial["status"],
        "experiments": ", ".join(trial["experiments"]) or "none: a later trial took its place",
        "corpus": " ".join(filter(None, [trial["corpus"], trial["part"]])),
        "authors": trial["authors"],
        "merge": f"{trial['merge_label']}, repetition {trial['repetition']}",
        "problem": f"{trial['n_units']:,} {trial['unit']}, {count}"
        + ("" if trial["count_given"] else " (not told to the method)"),
        "method": trial["method"]
        + "".join(f" ({caveat.noun})" for caveat in caveats_in(trial["marks"])),
        "code": f"version {trial['version']}, digest {trial['source_digest'][:12]}",
        "seed": trial["seed"],
        "seconds": trial["seconds"],
        "training seconds": trial["training_seconds"],
    }
    lines = [f"Trial {trial['trial_id']}", *_aligned(facts)]
    sections = {
        "Parameters": {name: json.dumps(value) for name, value in trial["params"].items()},
        "Scores": {name: "undefined" if v is None else v for name, v in trial["scores"].items()},
        "Diagnostics": {name: json.dumps(value) for name, value in trial["diagnostics"].items()},
    }
    if trial["predicted_runs"]:
        strips = {"true": _strip(trial["true_runs"]), "predicted": _strip(trial["predicted_runs"])}
        sections["Labels, sampled along the text (lettered by first appearance)"] = strips
    for title, values in sections.items():
        if values:
            lines += ["", title, *_aligned(values)]
    if trial["error"]:
        lines += ["", "Cause", trial["error"]]
    if trial["rerun"]:
        lines += ["", "To run it again", f"  {trial['rerun']}"]
    return lines


def _aligned(values: Mapping[str, Any]) -> list[str]:
    """Write names and values in two columns, leaving out the empty ones."""
    width = max(map(len, values))
    return [
        f"  {name:{width}}  {format_cell(v)}" for name, v in values.items() if v not in (None, "")
    ]


def _strip(runs: Sequence[Sequence[Any]]) -> str:
    """Sample runs of labels as a line of letters, with a dot for what is unassigned."""
    size = runs[-1][1]
    width = min(size, _STRIP_WIDTH)
    symbols: dict[Any, str] = {}
    cells: list[str] = []
    for _, stop, label in runs:
        while len(cells) < width and (len(cells) + 0.5) * size / width < stop:
            spare = _SYMBOLS[len(symbols)] if len(symbols) < len(_SYMBOLS) else "+"
            cells.append("." if label == -1 else symbols.setdefault(label, spare))
    return "".join(cells)
