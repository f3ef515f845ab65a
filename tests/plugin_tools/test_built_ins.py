import os
import subprocess
import sys

import pytest

from sudmad_bench.components import KINDS
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.testing import run_checks

pytestmark = pytest.mark.slow

REGISTRY = Registry.discover()
BUILT_IN = [
    (kind, name)
    for kind in KINDS
    for name, declared in REGISTRY.classes(kind).items()
    if REGISTRY.origin(declared).startswith("sudmad-bench ")
    and name != "embedding-clusters"  # tests/training/test_neural.py has the one loaded encoder.
]
SMALL = {"insertion": {"host": 20, "guest": 4}} | {
    name: {"n_trees": 6} for name in ("trained-changes", "trained-authors")
}
EDITIONS = {
    "prose": "Yes. שלום.".encode(),
    "aozora": "題\n著者\n\n夏であった。".encode("cp932"),
    "parlamint": b'<TEI><u who="#Ana"><seg>Gracias.</seg></u></TEI>',
}
PAN_SAMPLES = {"pan-clustering": "pan17_clustering", "pan-style-change": "pan22_style_change"}

# One interpreter answers for every component, where `check` would start one for each.
ANSWERS = """
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.testing import cases, observing

registry, answers = Registry.discover(), []
for kind, name in BUILT_IN:
    component = registry.create(kind, name, SMALL.get(name, {}) if kind == "decomposer" else {})
    if kind == "decomposer":
        tried = list(cases.decomposer_cases(component))[1:3]
    else:
        tried = list(cases.merge_cases())[:1] if kind == "merge" else []
    answers += [f"{name} {observing.observe(component, case).answer}" for case in tried]
"""


def sample_for(name, tmp_path, request):
    if name == "table":
        (tmp_path / "table.csv").write_text("author,text\nAnn,Yes.\nדן,שלום.\n", encoding="utf-8")
        return [tmp_path / "table.csv"]
    if name in ("folders", "lines"):
        for author in ("Ann", "דן"):
            (tmp_path / f"{author}.txt").write_text(f"Yes.\n{author}.", encoding="utf-8")
        return [tmp_path]
    if name == "books":
        (tmp_path / "book.txt").write_text("Yes.\nשלום.\n", encoding="utf-8")
        sections = '[{ author = "Ann", lines = [1, 2] }]'
        (tmp_path / "own.toml").write_text(f'[one]\nfile = "book.txt"\nsections = {sections}')
        return [tmp_path / "own.toml"]
    if name == "labelled-texts":
        (tmp_path / "texts.jsonl").write_text(
            '{"sentences": ["Yes.", "No."], "authors": ["a", "b"]}'
        )
        return [tmp_path / "texts.jsonl"]
    if name in EDITIONS:
        (tmp_path / "edition.txt").write_bytes(EDITIONS[name])
        return [tmp_path / "edition.txt"]
    if name in PAN_SAMPLES:
        return [request.getfixturevalue("real_corpora") / PAN_SAMPLES[name]]
    entry = next(entry for entry in read_catalogue().values() if entry.loader == name)
    return [request.getfixturevalue("real_corpora") / file.file for file in entry.downloads[-1:]]


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_every_built_in_passes(kind, name, tmp_path, request):
    sample = sample_for(name, tmp_path, request) if kind == "loader" else ()
    outcomes = run_checks(
        REGISTRY.create(kind, name, SMALL.get(name, {})), sample=sample, new_process=False
    )
    assert [outcome for outcome in outcomes if outcome.status != "passed"] == []


def test_another_process_gives_the_same_answers():
    here = {"BUILT_IN": BUILT_IN, "SMALL": SMALL}
    exec(ANSWERS, here)
    script = f"BUILT_IN = {BUILT_IN}\nSMALL = {SMALL}\n{ANSWERS}\nprint(*answers, sep='\\n')"
    there = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    assert there.splitlines() == here["answers"]
    assert len(here["answers"]) > 30
