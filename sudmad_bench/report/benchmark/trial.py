"""One trial in the terminal."""

import json
from collections.abc import Iterator, Mapping, Sequence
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
_MOST_PASSAGES, _MOST_CONFUSIONS, _NEAR = 10, 5, 3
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
    """Print a summary of a trial's errors and its longest wrong passages. Other forms have all."""
    passages = wrong_passages(sentences)
    summary = list(_summary(trial, sentences, passages))
    if form != "table":
        print_sentences(passages, form, summary)
        return
    print(for_terminal("\n".join(summary)))
    if len(passages) > _MOST_PASSAGES:
        print(f"\nThese are the {_MOST_PASSAGES} longest. Add --format csv for all of them.")
    if len(passages):
        print()
        print_sentences(passages.nlargest(_MOST_PASSAGES, "length").sort_index(), form)


def _summary(
    trial: Mapping[str, Any], sentences: pd.DataFrame, passages: pd.DataFrame
) -> Iterator[str]:
    """Yield lines on how much is wrong, where it lies, and who was taken for whom."""
    by_document = trial["unit"] == "documents"
    units = sentences.drop_duplicates("document") if by_document else sentences
    wrong = units[units["wrong"]]
    noun = "boundaries" if trial["changes_only"] else trial["unit"]
    size = len(units) - trial["changes_only"]
    yield f"Trial {trial['trial_id']} has {len(wrong):,} of its {size:,} {noun} wrong."
    if wrong.empty:
        return
    if trial["changes_only"]:
        missed = int(wrong["distance"].eq(0).sum())
        yield f"Of those, {missed:,} are true changes that it missed."
        yield "Each sentence listed follows a wrong boundary. At distance 0 a change was missed."
        return
    if not by_document:
        near = int(wrong["distance"].lt(_NEAR).sum())
        yield (
            f"They form {wording.count(len(passages), 'passage')}, and {near:,} of the sentences"
            f" lie within {_NEAR} of a true change of author."
        )
    confusions = wrong.groupby(["truth", _answers(wrong)]).size().nlargest(_MOST_CONFUSIONS)
    sizes = units["truth"].value_counts()
    for (truth, answer), count in confusions.items():
        yield f"  {count:,} of the {sizes[truth]:,} by {truth} went to {answer}"
    if rest := len(wrong) - confusions.sum():
        yield f"  {rest:,} more were confused in other ways"


def _answers(rows: pd.DataFrame) -> pd.Series:
    """Return the author whom each row was given to, or its label if that matches no author."""
    spare = [f"(label {n})" if n != UNASSIGNED else "(unassigned)" for n in rows["label"]]
    return rows["prediction"].where(rows["prediction"].notna(), spare)


def print_sentences(rows: pd.DataFrame, form: str, notes: Sequence[str] = ()) -> None:
    """Print sentences or passages. Only CSV and JSON have every column and whole texts."""
    if form not in ("csv", "json"):
        rows = rows.assign(
            prediction=_answers(rows),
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
