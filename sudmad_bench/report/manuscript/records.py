"""Findings for programs: a row for each sentence or document, and the `--summary` file."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from sudmad_bench.manuscript.division import Division, Passage
from sudmad_bench.manuscript.explanation import explain_passages
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.model import UNASSIGNED, Explanation
from sudmad_bench.plugin.parameters import label_of
from sudmad_bench.report.escaping import for_json
from sudmad_bench.report.manuscript.names import document_names, shown_notices
from sudmad_bench.report.manuscript.suspect import suspect_record
from sudmad_bench.report.redaction import redacted, shown_paths
from sudmad_bench.text.manuscript import Manuscript


def unit_rows(findings: Attribution) -> pd.DataFrame:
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
        return pd.DataFrame({**index, "document": document_names(findings), **answer, **added})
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
    alternative, names = findings.alternative, document_names(findings)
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
