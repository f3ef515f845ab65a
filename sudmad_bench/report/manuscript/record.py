"""The file that `--summary` writes: the answer in brief, and how the input was read."""

import json
from dataclasses import asdict

from sudmad_bench.manuscript.division import Division
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.plugin.parameters import label_of
from sudmad_bench.text.manuscript import Manuscript


def summary_json(findings: Findings) -> str:
    """Users' programs read these keys, so they may only be added to."""
    record = {
        "n_authors": findings.result.n_authors,
        "verdict": findings.result.verdict,
        "p_several": findings.result.p_several,
        "verdict_in_words": findings.verdict or None,
        "grounds": list(findings.result.grounds),
        "names": list(findings.result.names),
        "authors": _authors(findings),
        "passages": _passages(findings),
        "rejected": findings.rejected
        and {"authors": _authors(findings.rejected), "passages": _passages(findings.rejected)},
        "stability": _stability(findings),
        "ignored": list(findings.request.ignore),
        "conclusions": findings.conclusions,
        "count_given": findings.request.n_authors is not None,
        "method": label_of(findings.request.decomposer),
        "seed": findings.request.seed,
        "warnings": findings.warnings,
        "n_sentences": sum(len(manuscript.sentences) for manuscript in findings.manuscripts),
        "n_sections": sum(len(manuscript.titles) for manuscript in findings.manuscripts),
        "notices": findings.notices,
        "read": [_reading(manuscript) for manuscript in findings.manuscripts],
        "passed_over": list(findings.passed_over),
    }
    return json.dumps(record, ensure_ascii=False, indent=2) + "\n"


def _authors(division: Division) -> list[dict[str, object]]:
    return [
        {"author": _label(a.label), "name": a.name, "share": a.share, "words": a.words}
        for a in division.authors
    ]


def _passages(division: Division) -> list[dict[str, object]]:
    """By `index`, with `stop` exclusive. In clustering they are runs of documents."""
    return [
        {
            "start": passage.start,
            "stop": passage.stop,
            "author": _label(passage.label),
            "name": division.result.name_of(passage.label),
            "confidence": passage.confidence,
            "support": passage.support,
        }
        for passage in division.passages
    ]


def _stability(findings: Findings) -> dict[str, object] | None:
    if not (stability := findings.stability):
        return None
    boundaries = list(map(asdict, stability.boundaries))
    return {"runs": stability.runs, "level": stability.level, "boundaries": boundaries}


def _label(label: int) -> int | None:
    return None if label == UNASSIGNED else label


def _reading(manuscript: Manuscript) -> dict[str, object]:
    return {
        "document": manuscript.source,
        "format": manuscript.format,
        "encoding": manuscript.encoding,
        "n_sentences": len(manuscript.sentences),
        "n_paragraphs": manuscript.paragraphs[-1] + 1,
        "sections": list(manuscript.titles),
        "words_left_out": dict(manuscript.left_out),
        "notices": list(manuscript.notices),
    }
