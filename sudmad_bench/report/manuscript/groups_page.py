"""The page of `cluster`: the method's groups, beside how the documents lie by Cosine Delta."""

import io
import os
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from sudmad_bench.manuscript import wording
from sudmad_bench.manuscript.distances import RESAMPLES, Profiles
from sudmad_bench.manuscript.division import Passage
from sudmad_bench.manuscript.findings import Findings
from sudmad_bench.manuscript.reasons import Why, reasons_for
from sudmad_bench.model import UNASSIGNED
from sudmad_bench.report.common.pages import render_page
from sudmad_bench.report.common.tables import write_csv
from sudmad_bench.report.manuscript.dendrogram import LARGE_BRANCH, MAX_LEAVES, dendrogram
from sudmad_bench.report.manuscript.document_map import document_map
from sudmad_bench.report.manuscript.doubts import CONFIDENT, SUPPORTED, Doubts, find_doubts

_NEIGHBOURS = 3
_MAX_TABULATED = 16


@dataclass(frozen=True)
class Entry:
    """A document. Its `tag`, such as B12, is its author's letter and its `number` from 1.

    `nearest` pairs indices with distances, and `doubts` are the causes for doubting its author.
    """

    number: int
    tag: str
    name: str
    label: int
    nearest: Sequence[tuple[int, float]]
    doubts: Sequence[str]
    why: Why


def groups_page(findings: Findings) -> str:
    sources = [manuscript.source for manuscript in findings.manuscripts]
    names, profiles = wording.short_names(sources), Profiles.of(findings.manuscripts)
    folder = PurePath(sources[0].removesuffix(names[0])).name
    if len(suffixes := {PurePath(name).suffix for name in names}) == 1:
        names = [name.removesuffix(*suffixes) for name in names]
    doubts = find_doubts(findings)
    entries, tree, download = _entries(findings, profiles, names, doubts), None, None
    if 2 < len(entries) <= MAX_LEAVES:
        tree = dendrogram(profiles.tree(findings.request.seed))
        # Without a byte-order mark, Excel misreads any name that is not ASCII.
        table = distances_csv(findings, profiles).encode("utf-8-sig", "replace")
        download = f"data:text/csv;charset=utf-8;base64,{b64encode(table).decode()}"
    return render_page(
        "cluster.html",
        title=folder if folder not in ("", os.pardir) else "Documents",
        findings=findings,
        wording=wording,
        entries=entries,
        chart=document_map(profiles, [entry.tag for entry in entries], names),
        tree=tree,
        distances=profiles.distances() if len(entries) <= _MAX_TABULATED else None,
        download=download,
        common_words=profiles.scores.shape[1],
        resamples=RESAMPLES,
        doubts=doubts,
        confident=CONFIDENT,
        supported=SUPPORTED,
        large_branch=LARGE_BRANCH,
        max_leaves=MAX_LEAVES,
    )


def distances_csv(findings: Findings, profiles: Profiles | None = None) -> str:
    """A square table, with the documents' names along the top and down the side."""
    names = wording.short_names([manuscript.source for manuscript in findings.manuscripts])
    profiles = profiles or Profiles.of(findings.manuscripts)
    distances = profiles.distances().round(5)
    rows = ([name, *row.tolist()] for name, row in zip(names, distances, strict=True))
    write_csv(
        text := io.StringIO(), [f"Cosine Delta on {profiles.scores.shape[1]} words", *names], rows
    )
    return text.getvalue()


def _entries(
    findings: Findings, profiles: Profiles, names: Sequence[str], unsure: Doubts
) -> list[Entry]:
    labels = findings.result.labels.tolist()
    sizes = Counter(labels)
    reasons = reasons_for(findings, [Passage(n, n + 1, own, None) for n, own in enumerate(labels)])
    entries = []
    for at, nearest in enumerate(profiles.nearest(_NEIGHBOURS)):
        label, confidence, support = labels[at], findings.confidence(at), findings.support(at)
        doubts = ["unassigned"] if label == UNASSIGNED else []
        if confidence is not None and unsure.marks(confidence):
            doubts.append(f"confidence {wording.certainty(confidence)}")
        if support is not None and support < SUPPORTED:
            doubts.append(f"support {support:.0%}")
        other = labels[nearest[0][0]]
        if other != label and UNASSIGNED not in (label, other) and sizes[label] > 1:
            doubts.append(f"nearest to {wording.letter(other)}{nearest[0][0] + 1}")
        tag = f"{wording.letter(label)}{at + 1}"
        entries.append(Entry(at + 1, tag, names[at], label, nearest, doubts, reasons[at]))
    return entries
