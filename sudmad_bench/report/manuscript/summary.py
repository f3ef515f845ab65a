"""Findings on standard output: a summary for people, or a row a unit for programs."""

import shutil
import sys
from collections.abc import Mapping, Sequence

import pandas as pd
from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from sudmad_bench.manuscript.division import Division, Passage
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.manuscript.wording import (
    certainty,
    letter,
    opening,
    sentence_range,
    short_names,
)
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.report.common.escaping import for_terminal
from sudmad_bench.report.common.tables import print_table

MAX_PASSAGES = 40
MAX_DOCUMENTS = 200
MAX_REJECTED = 10
_TITLE_WIDTH = 36


def print_findings(findings: Findings, form: str) -> None:
    if form == "table":
        _print_summary(findings)
        return
    if form in ("csv", "json"):
        print_table(_unit_rows(findings), form)
    elif findings.by_document:
        print_table(_documents(findings), form)
    else:
        print_table(_passages(findings, findings.passages, width=60), form)
    if findings.notices or (not findings.by_document and findings.manuscripts[0].titles[1:]):
        print(for_terminal("\n".join([findings.reading, *findings.notices])), file=sys.stderr)
    _print_warnings(findings, Console(stderr=True))


def _print_summary(findings: Findings) -> None:
    console = Console()
    source = "" if findings.by_document else f"{findings.manuscripts[0].source}: "
    console.print(Text(for_terminal(source + findings.headline), style="bold"), soft_wrap=True)
    if findings.verdict:
        console.print(Text(f"Verdict: {findings.verdict}", style="bold"), soft_wrap=True)
    for conclusion in findings.conclusions:
        print(for_terminal(conclusion))
    print(for_terminal(f"Method: {findings.request}"))
    console.print(
        Text(for_terminal("\n".join([findings.reading, *findings.notices, ""]))), soft_wrap=True
    )
    _print_division(findings, MAX_PASSAGES)
    if findings.rejected:
        console.print(Text("Rejected: the strongest division that was found", style="bold"))
        _print_division(findings.rejected, MAX_REJECTED, hint="--summary gives them all.")
    console.print(Text(findings.caveat))
    # Last, where a long summary cannot scroll it out of sight.
    _print_warnings(findings, console)


def _print_division(division: Division, most_passages: int, hint: str = "") -> None:
    width = max(24, min(70, shutil.get_terminal_size().columns - 42))
    print_table(_authors(division, width - 6))
    print()
    if division.by_document:
        table, total, which = _documents(division)[:MAX_DOCUMENTS], len(division.manuscripts), ""
    else:
        table = _passages(division, division.longest_passages(most_passages), width)
        total, which = len(division.passages), " passages, the longest"
    print_table(table)
    print()
    if len(table) < total:
        hint = hint or f"--format csv lists every {division.unit}."
        print(f"Shown: {len(table)} of {total:,}{which}. {hint}")


def _print_warnings(findings: Findings, console: Console) -> None:
    if not findings.warnings:
        return
    lines = [for_terminal(warning) for warning in findings.warnings]
    if console.is_terminal:
        text = Text("\n".join(lines), style="bold")
        console.print(Panel(text, title="Warning", title_align="left", border_style="red"))
    else:
        print(*(f"WARNING: {line}" for line in lines), sep="\n", file=console.file)


def _authors(division: Division, width: int) -> pd.DataFrame:
    rows = [
        {
            "author": letter(author.label),
            "name": author.name or "",
            "share": f"{author.share:6.1%}",
            f"{division.unit}s": author.units,
            "confidence": certainty(author.confidence).rjust(10),
            "distinctive words": opening(" ".join(w.word for w in author.distinctive), width),
        }
        for author in division.authors
    ]
    return _without_blank_columns(rows)


def _passages(division: Division, passages: Sequence[Passage], width: int) -> pd.DataFrame:
    (manuscript,) = division.manuscripts
    sentences = manuscript.sentences
    is_citable = bool(manuscript.titles[1:] or manuscript.page_starts)
    if is_citable:
        width = max(24, width - _TITLE_WIDTH)

    def place(index: int) -> str:
        parts = (opening(manuscript.title(index), _TITLE_WIDTH), manuscript.locator(index))
        return ", ".join(filter(None, parts)) if is_citable else ""

    boundaries = division.stability.boundaries if division.stability else ()
    starts = {b.at: sentence_range(b.earliest, b.latest + 1) for b in boundaries}
    # The user's text comes last, where a right-to-left script cannot reorder the figures.
    rows = [
        {
            "sentences": sentence_range(passage.start, passage.stop),
            "author": letter(passage.label),
            "name": division.result.name_of(passage.label) or "",
            "confidence": certainty(passage.confidence).rjust(10),
            "support": _share(passage.support),
            "may start at": starts.get(passage.start, ""),
            "from": place(passage.start),
            "to": place(passage.stop - 1),
            "opening words": opening(" ".join(sentences[passage.start : passage.stop][:5]), width),
        }
        for passage in passages
    ]
    return _without_blank_columns(rows)


def _documents(division: Division) -> pd.DataFrame:
    names = short_names([manuscript.source for manuscript in division.manuscripts])
    rows = [
        {
            "author": letter(author.label),
            "name": author.name or "",
            "confidence": certainty(division.confidence(at)).rjust(10),
            "support": _share(division.support(at)),
            "sentences": len(division.manuscripts[at].sentences),
            "document": names[at],
        }
        for author in division.authors
        for at in division.units_of(author.label)
    ]
    return _without_blank_columns(rows)


def _share(support: float | None) -> str:
    return "" if support is None else f"{support:7.0%}"


def _without_blank_columns(rows: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    filled = [column for column in rows[0] if any(str(row[column]).strip() for row in rows)]
    return pd.DataFrame(rows, columns=filled)


def _unit_rows(findings: Findings) -> pd.DataFrame:
    labels = pd.Series(findings.result.labels, dtype="Int64")
    index = {"index": range(len(labels))}
    answer = {"author": labels.mask(labels == UNASSIGNED), "confidence": findings.result.confidence}
    names = map(findings.result.name_of, findings.result.labels.tolist())
    added = {"name": pd.Series(names, dtype=object)}
    if findings.stability:
        added["support"] = pd.Series(findings.stability.support)
    if findings.by_document:
        sources = [manuscript.source for manuscript in findings.manuscripts]
        return pd.DataFrame({**index, "document": sources, **answer, **added})
    (manuscript,) = findings.manuscripts
    starts, ends = zip(*manuscript.spans, strict=True)
    texts = pd.Series([manuscript.text[start:end] for start, end in manuscript.spans], dtype=object)
    places = {
        "section": manuscript.sections,
        "line": pd.Series(map(manuscript.line, index["index"]), dtype="Int64"),
        "paragraph": manuscript.paragraphs,
        "page": pd.Series(map(manuscript.page, index["index"]), dtype=object),
        "section_title": pd.Series(
            [manuscript.titles[n] or None for n in manuscript.sections], dtype=object
        ),
    }
    spans = {"start": starts, "end": ends}
    return pd.DataFrame({**index, **spans, **answer, "text": texts, **places, **added})
