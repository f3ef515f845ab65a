"""What `verify` and `cite` found, laid out for people to read."""

import pandas as pd

from sudmad_bench.execution.verification import DIFFERENT, NOT_CHECKED
from sudmad_bench.report.benchmark.wording import count
from sudmad_bench.report.common.escaping import for_terminal
from sudmad_bench.report.common.tables import print_table


def print_verification(found: pd.DataFrame, form: str) -> None:
    """The terminal lists the differences under their causes. Other forms have every trial."""
    if form != "table":
        print_table(found, form, notes=found.attrs["notes"])
        return
    for (cause, detail), rows in found[found["outcome"] == DIFFERENT].groupby(["cause", "detail"]):
        table = rows[["trial_id", "method", "corpus", "difference"]]
        print_table(table, title=f"Likely cause: {cause} ({detail}).")
        print()
    for why, rows in found[found["outcome"] == NOT_CHECKED].groupby("detail"):
        print(for_terminal(f"{count(len(rows), 'trial')} not checked: {why}"))
    print(for_terminal("\n".join(found.attrs["notes"])))


def print_citations(found: pd.DataFrame, form: str) -> None:
    """The terminal has each citation once, on one line, so that it can be copied."""
    if form != "table":
        print_table(found, form)
        return
    used = found.assign(
        use=found["name"] + (" (" + found["note"].astype("string") + ")").fillna("")
    )
    paragraphs = [
        f"{citation}\n  for {', '.join(uses)}"
        for citation, uses in used.groupby("citation", sort=False)["use"]
    ]
    paragraphs += [
        f"No citation for {', '.join(names)}: {why}."
        for why, names in found[found["citation"].isna()].groupby("note")["name"]
    ]
    print(for_terminal("\n\n".join(paragraphs)))
