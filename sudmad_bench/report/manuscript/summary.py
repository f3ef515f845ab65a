"""Findings in brief: a summary for people, a row a unit for programs, and the `--summary` file."""

import json
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from sudmad_bench.manuscript.division import Division, Passage
from sudmad_bench.manuscript.explanation import explain_passages
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.manuscript.wording import listed
from sudmad_bench.model import UNASSIGNED, Explanation
from sudmad_bench.plugin.parameters import label_of
from sudmad_bench.report.escaping import for_json, for_terminal
from sudmad_bench.report.manuscript.suspect import SuspectReport, suspect_record
from sudmad_bench.report.manuscript.tables import (
    authors_table,
    brief_names,
    documents_table,
    passages_table,
)
from sudmad_bench.report.tables import print_table, to_csv, write_out
from sudmad_bench.report.wording import redacted, shown_paths
from sudmad_bench.text.extract import KIND_NAMES
from sudmad_bench.text.manuscript import Manuscript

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
        lines = re.split(r"(\r\n)", to_csv(_unit_rows(findings)))
        write_out("".join(line if line == "\r\n" else for_terminal(line) for line in lines))
    elif form == "json":
        print_table(_unit_rows(findings), form)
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


def _document_names(division: Division) -> list[str]:
    """Return the documents' paths as others may read them."""
    return shown_paths([manuscript.source for manuscript in division.manuscripts])


def shown_notices(findings: Attribution) -> list[str]:
    """Return the notices about the input, with the files in them named as others may read them."""
    sources = [manuscript.source for manuscript in findings.manuscripts]
    paths = [*sources, *findings.passed_over]
    names = dict(
        zip(paths, [*shown_paths(sources), *shown_paths(findings.passed_over)], strict=True)
    )
    known = re.compile("|".join(map(re.escape, sorted(paths, key=len, reverse=True))))
    return [redacted(known.sub(lambda at: names[at[0]], notice)) for notice in findings.notices]


def _print_summary(findings: Attribution) -> None:
    """Print the verdict, how the input was read, the authors and passages, and any warnings."""
    console, reasons = Console(), _reasons(findings)
    source = "" if findings.by_document else f"{_document_names(findings)[0]}: "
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


def _unit_rows(findings: Attribution) -> pd.DataFrame:
    """Tabulate every sentence or document, with its author and its place."""
    labels = pd.Series(findings.result.labels, dtype="Int64")
    rows = range(len(labels))
    index = {"index": [_index(findings, row) for row in rows]}
    answer = {"author": labels.mask(labels == UNASSIGNED), "confidence": findings.result.confidence}
    names = map(findings.result.name_of, findings.result.labels.tolist())
    added = {"name": pd.Series(names, dtype=object)}
    if findings.stability:
        added["support"] = pd.Series(findings.stability.support)
    if findings.by_document:
        return pd.DataFrame({**index, "document": _document_names(findings), **answer, **added})
    (manuscript,) = findings.manuscripts
    starts, ends = zip(*manuscript.spans, strict=True)
    texts = pd.Series([manuscript.text[start:end] for start, end in manuscript.spans], dtype=object)
    places = {
        "section": manuscript.sections,
        "line": pd.Series(map(manuscript.line, rows), dtype="Int64"),
        "paragraph": manuscript.paragraphs,
        "page": pd.Series(map(manuscript.page, rows), dtype=object),
        "section_title": pd.Series(
            [manuscript.titles[n] or None for n in manuscript.sections], dtype=object
        ),
    }
    spans = {"start": starts, "end": ends}
    return pd.DataFrame({**index, **spans, **answer, "text": texts, **places, **added})


def summary_json(findings: Attribution) -> str:
    """Return the `--summary` file. Users' programs read its keys, so they may only be added to."""
    alternative, names = findings.alternative, _document_names(findings)
    record = {
        "n_authors": findings.result.n_authors,
        "n_authors_range": findings.result.n_authors_range,
        "headline": findings.headline,
        "verdict": findings.result.verdict,
        "p_several": findings.result.p_several,
        "verdict_in_words": findings.verdict or None,
        "grounds": list(findings.result.grounds),
        "names": list(findings.result.names),
        "authors": _author_records(findings),
        "passages": _passage_records(findings, findings.passages),
        "doubtful": _passage_records(findings, findings.doubts),
        "explanations": [
            _reason_record(findings, why, names)
            for why in explain_passages(findings, findings.pieces)
        ],
        "rejected": alternative
        and {
            "n_authors": alternative.result.n_authors,
            "authors": _author_records(alternative),
            "passages": _passage_records(alternative, alternative.passages),
            "stability": _stability(alternative),
        },
        "stability": _stability(findings),
        "suspect": suspect_record(findings),
        "ignored": list(findings.request.ignore),
        "conclusions": list(map(redacted, findings.conclusions)),
        "caveat": findings.caveat,
        "count_given": findings.request.n_authors is not None,
        "method": redacted(label_of(findings.request.decomposer)),
        "seed": findings.request.seed,
        "warnings": list(map(redacted, findings.warnings)),
        "n_sentences": sum(len(manuscript.sentences) for manuscript in findings.manuscripts),
        "n_sections": sum(len(manuscript.titles) for manuscript in findings.manuscripts),
        "notices": shown_notices(findings),
        "read": list(map(_reading, findings.manuscripts, names)),
        "passed_over": shown_paths(findings.passed_over),
    }
    return for_json(json.dumps(record, ensure_ascii=False, indent=2)) + "\n"


def _author_records(division: Division) -> list[dict[str, object]]:
    """Describe each author for the `--summary` file."""
    return [
        {"author": _label(a.label), "name": a.name, "share": a.share, "words": a.words}
        for a in division.authors
    ]


def _passage_records(division: Division, passages: Sequence[Passage]) -> list[dict[str, object]]:
    """Describe each run of sentences or documents by `index`, with `stop` exclusive."""
    return [
        {
            "start": _index(division, passage.start),
            "stop": _index(division, passage.stop - 1) + 1,
            "author": _label(passage.label),
            "name": division.result.name_of(passage.label),
            "confidence": passage.confidence,
            "support": passage.support,
        }
        for passage in passages
    ]


def _reason_record(
    findings: Attribution, why: Explanation, names: Sequence[str]
) -> dict[str, object]:
    """Describe the reason for a passage, or for a document, which is also named."""
    return asdict(why) | {
        "start": _index(findings, why.start),
        "stop": _index(findings, why.stop - 1) + 1,
        "document": names[why.start if findings.by_document else 0],
        "author": _label(int(findings.result.labels[why.start])),
    }


def _stability(division: Division) -> dict[str, object] | None:
    """Describe the reruns of `--stability`, or return None if there were none."""
    if not (stability := division.stability):
        return None
    boundaries = [
        asdict(boundary)
        | {key: _index(division, getattr(boundary, key)) for key in ("at", "earliest", "latest")}
        for boundary in stability.boundaries
    ]
    return {"runs": stability.runs, "level": stability.level, "boundaries": boundaries}


def _index(division: Division, unit: int) -> int:
    """Return a unit's index, which for a sentence counts those that were skipped too."""
    kept = () if division.by_document else division.manuscripts[0].kept
    return kept[min(unit, len(kept) - 1)] if kept else unit


def _label(label: int) -> int | None:
    """Return an author's number, or None for what is unassigned."""
    return None if label == UNASSIGNED else label


def _reading(manuscript: Manuscript, name: str) -> dict[str, object]:
    """Describe how one document was read."""
    return {
        "document": name,
        "format": manuscript.format,
        "encoding": manuscript.encoding,
        "n_sentences": len(manuscript.sentences),
        "n_paragraphs": manuscript.paragraphs[-1] + 1,
        "sections": list(manuscript.titles),
        "words_left_out": dict(manuscript.left_out),
        "notices": list(manuscript.notices),
    }
