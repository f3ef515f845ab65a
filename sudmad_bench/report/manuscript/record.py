"""The file that `--summary` writes: the answer in brief, and how the input was read."""

import json

from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.plugin.parameters import label_of
from sudmad_bench.text.manuscript import Manuscript


def summary_json(findings: Findings) -> str:
    record = {
        "n_authors": findings.result.n_authors,
        "verdict": findings.result.verdict,
        "p_several": findings.result.p_several,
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
