"""How a user's files are named in what others may read."""

import re

from sudmad_bench.manuscript.division import Division
from sudmad_bench.manuscript.result import Attribution
from sudmad_bench.report.redaction import redacted, short_names, shown_paths


def brief_names(division: Division) -> list[str]:
    """Return the documents' names without the folders that they share."""
    return short_names([manuscript.source for manuscript in division.manuscripts])


def document_names(division: Division) -> list[str]:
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
