"""Printing the findings of `decompose` and `cluster` in a terminal."""

import re
import shutil
import sys

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from sudmad_bench.manuscript.division import Division, Passage
from sudmad_bench.manuscript.explanation import explain_passages
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.manuscript.wording import listed
from sudmad_bench.report.escaping import for_terminal
from sudmad_bench.report.manuscript.names import brief_names, document_names, shown_notices
from sudmad_bench.report.manuscript.records import unit_rows
from sudmad_bench.report.manuscript.suspect import SuspectReport
from sudmad_bench.report.manuscript.tables import (
    authors_table,
    documents_table,
    passages_table,
)
from sudmad_bench.report.redaction import redacted
from sudmad_bench.report.tables import print_table, to_csv, write_out
from sudmad_bench.text.extract import KIND_NAMES

MAX_PASSAGES = 40
MAX_DOCUMENTS = 200
MAX_ALTERNATIVE = 10
_MAX_EXPLAINED, _MAX_HABITS, _MAX_DOUBTS = 4, 3, 8
_MAX_SENTENCES = 100_000
"""In a longer text, finding the habits would hold up the summary for too long."""


def print_findings(findings: Attribution, form: str) -> None:
    """Print a summary in a terminal, a row a unit as CSV or JSON, and otherwise the main table."""
    if form == "table":
        _print_summary(findings)
        return
    if form == "csv":
        # CSV has no escapes of its own, and a pipe may well end in a terminal.
        lines = re.split(r"(\r\n)", to_csv(unit_rows(findings)))
        write_out("".join(line if line == "\r\n" else for_terminal(line) for line in lines))
    elif form == "json":
        print_table(unit_rows(findings), form)
    elif findings.by_document:
        print_table(documents_table(findings), form)
    else:
        print_table(passages_table(findings, findings.passages, width=60), form)
    if findings.notices or (not findings.by_document and findings.manuscripts[0].titles[1:]):
        print(
            for_terminal("\n".join([findings.reading, *shown_notices(findings)])), file=sys.stderr
        )
    _print_suspect(findings, Console(stderr=True))
    _print_warnings(findings, Console(stderr=True))


def _print_summary(findings: Attribution) -> None:
    """Print the verdict, how the input was read, the authors and passages, and any warnings."""
    console, reasons = Console(), _reasons(findings)
    source = "" if findings.by_document else f"{document_names(findings)[0]}: "
    console.print(Text(for_terminal(source + findings.headline), style="bold"), soft_wrap=True)
    if findings.verdict:
        console.print(Text(f"Verdict: {findings.verdict}", style="bold"), soft_wrap=True)
    for conclusion in findings.conclusions:
        print(for_terminal(redacted(conclusion)))
    print(for_terminal(redacted(f"Method: {findings.request}")))
    reading = "\n".join([findings.reading, *shown_notices(findings), *_keeping(findings), ""])
    console.print(Text(for_terminal(reading)), soft_wrap=True)
    _print_division(findings, MAX_PASSAGES)
    for line in (*reasons, *_doubts(findings)):
        print(for_terminal(line))
    if alternative := findings.alternative:
        console.print(Text("Alternative: the strongest division", style="bold"))
        console.print(Text(f"{alternative.note}\n"))
        _print_division(alternative, MAX_ALTERNATIVE, hint="--summary gives them all.")
    console.print(Text(findings.caveat), soft_wrap=True)
    # Last, where a long summary cannot scroll them out of sight.
    _print_suspect(findings, console)
    _print_warnings(findings, console)


def _reasons(findings: Attribution) -> list[str]:
    """Return lines on the habits of the longest passage or document of each leading author."""
    noun = "document" if findings.by_document else "passage"
    if sum(len(manuscript.sentences) for manuscript in findings.manuscripts) > _MAX_SENTENCES:
        hint = f"--html and --summary give the habits behind each {noun}."
        return [hint, ""] if findings.result.n_authors > 1 else []

    def length(piece: Passage) -> int:
        return len(findings.sentences_in(range(piece.start, piece.stop)))

    longest = {piece.label: piece for piece in sorted(findings.pieces, key=length)}
    pieces = sorted(sorted(longest.values(), key=length)[-_MAX_EXPLAINED:], key=lambda p: p.label)
    names, lines = brief_names(findings), []
    for piece, why in zip(pieces, explain_passages(findings, pieces), strict=True):
        if not why.favouring:
            continue
        where = f"sentences {findings.numbers(why.start, why.stop)}"
        where = names[why.start] if findings.by_document else where
        other = "the other authors" if why.runner_up is None else findings.called(why.runner_up)
        lines.append(f"Habits of {findings.called(piece.label)} in {where}, against {other}:")
        for habit in why.favouring[:_MAX_HABITS]:
            lines += [f"  {habit}", *([f"    as in: {habit.example}"] if habit.example else [])]
    return lines and [*lines, f"--html and --summary give more habits, for every {noun}.", ""]


def _doubts(findings: Attribution) -> list[str]:
    """Return lines on how many units are doubtful, and on the longest stretches of them."""
    if not findings.doubts:
        return []
    if findings.by_document:  # The table has each one's confidence.
        return [findings.doubt]
    longest = sorted(findings.doubts, key=lambda each: each.start - each.stop)[:_MAX_DOUBTS]
    places = [findings.numbers(p.start, p.stop) for p in sorted(longest, key=lambda p: p.start)]
    which = "The longest stretches are" if findings.doubts[_MAX_DOUBTS:] else "See"
    return [f"{findings.doubt} {which} {'; '.join(places)}."]


def _keeping(findings: Attribution) -> list[str]:
    """Return a sentence on how to bring back what was left out, if anything was."""
    kinds = (kind for manuscript in findings.manuscripts for kind in manuscript.left_out)
    names = dict.fromkeys(KIND_NAMES[kind] for kind in kinds if kind in KIND_NAMES)
    return [f"To read one as prose, give --keep {listed(list(names), 'or')}."] if names else []


def _print_division(division: Division, most_passages: int, hint: str = "") -> None:
    """Print the table of authors, and that of the documents or of the longest passages."""
    width = max(24, min(70, shutil.get_terminal_size().columns - 42))
    if not division.mostly_alone:  # It would all but repeat the table of documents.
        print_table(authors_table(division, width - 6))
        print()
    if division.by_document:
        table, total, which = (
            documents_table(division)[:MAX_DOCUMENTS],
            len(division.manuscripts),
            "",
        )
    else:
        table = passages_table(division, division.longest_passages(most_passages), width)
        total, which = len(division.passages), " passages, the longest"
    print_table(table)
    print()
    if len(table) < total:
        hint = hint or f"--format csv lists every {division.unit}."
        print(f"Shown: {len(table)} of {total:,}{which}. {hint}")


def _print_suspect(findings: Attribution, console: Console) -> None:
    """Print the test of the suspected passage, if there is one, with its answer in bold."""
    if report := SuspectReport.of(findings):
        console.print()
        for line in report.lines:
            style = "bold" if line == report.answer else ""
            console.print(Text(for_terminal(line), style=style), soft_wrap=True)


def _print_warnings(findings: Attribution, console: Console) -> None:
    """Print the warnings: in a red box in a terminal, and otherwise as plain lines."""
    if not findings.warnings:
        return
    lines = [for_terminal(redacted(warning)) for warning in findings.warnings]
    if console.is_terminal:
        text = Text("\n".join(lines), style="bold")
        console.print(Panel(text, title="Warning", title_align="left", border_style="red"))
    else:
        print(*(f"WARNING: {line}" for line in lines), sep="\n", file=console.file)
