"""The built-in suites, tables and published figures agree with each other."""

import pytest

from sudmad_bench.analysis.caveats import seen_in_tuning, tuning_corpora
from sudmad_bench.analysis.cells import PublishedFigures, TextSet
from sudmad_bench.analysis.layouts import FOLDER, read_contents
from sudmad_bench.analysis.reproduction import planned_cells
from sudmad_bench.api.reproduction import Scope, plan_suites, suite_table
from sudmad_bench.corpora.catalogue import read_catalogue
from sudmad_bench.experiment.definition import load_experiment
from sudmad_bench.experiment.plan import make_plan
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.registry import Registry

CONTENTS, LITERATURE = read_contents(), PublishedFigures(FOLDER)
# The tables depend on who wrote these, and not on their length, so their openings will do.
LONG_WORKS = ("historians_la", "federalist", "collab_red_chamber", "collab_gallic_war")


@pytest.fixture(scope="module")
def layout(real_corpora, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    for entry in real_corpora.resolve().iterdir():
        if entry.name in LONG_WORKS:
            files, length = entry.glob("*/*.txt"), 4000
        elif entry.name.endswith("style_change"):
            files, length = entry.glob("*/*problem-?.*"), None
        else:
            files = ()
            (data / entry.name).symlink_to(entry)
        for file in files:
            copy = data / entry.name / file.relative_to(entry)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes().decode()[:length].encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUDMAD_BENCH_DATA", str(data))
        plans = plan_suites(CONTENTS, Scope(everything=True, quick=True))
    return planned_cells(CONTENTS, plans)


def test_eight_suites_are_reproduced_and_two_are_extra():
    counts = suite_table()["in_reproduce"].value_counts()
    assert (counts["yes"], counts["with --all"]) == (8, 2)


@pytest.mark.parametrize("suite", CONTENTS.suites)
def test_a_suite_names_real_methods_and_the_featured_one(suite):
    registry, declared = Registry.discover(), CONTENTS.suites[suite]
    written = {method for block in load_experiment(suite).blocks() for method in block.decomposers}
    labels = {found.label for one in written for found in expand("decomposer", one, registry)}
    assert {CONTENTS.featured, "one-author", *declared.ranked, *declared.quick_omits} <= labels


def test_long_form_runs_on_any_folder_of_authors(toy_corpus):
    plan = make_plan(load_experiment("long-form", corpus=toy_corpus))
    groups = {problem.record.authors for problem, _ in plan.problems}
    assert groups == {"Ann,Bob", "Ann,Cy", "Bob,Cy"}


@pytest.mark.parametrize(
    ("group", "merge", "method", "mean"),
    [
        ("different-genres", "alternating", "sequential-ud-refined", 99.5),
        ("same-genre", "alternating", "sequential-ud-refined", 88.6),
        ("different-genres", "documents", "hmm-clustering", 99.8),
        ("same-genre", "documents", "hmm-clustering", 92.4),
    ],
)
def test_means_of_published_figures_are_the_papers_own(group, merge, method, mean):
    best = LITERATURE.best(TextSet("bible", merge, frozenset(CONTENTS.groups[group])))
    assert (best.method, best.low) == (method, pytest.approx(mean, abs=0.051))


def test_every_method_that_can_fall_short_has_a_cause():
    assert {method for _, method in LITERATURE.figures} | {CONTENTS.featured} == {*CONTENTS.causes}


def test_every_corpus_is_marked_as_seen_by_the_featured_method():
    suites = {*CONTENTS.suites, *(table.suite for table in CONTENTS.tables if table.suite)}
    blocks = (block for suite in suites for block in load_experiment(suite).blocks())
    corpora = {corpus for block in blocks for corpus in block.corpus}
    assert all(seen_in_tuning(CONTENTS.featured, [name]) for name in corpora)
    assert not seen_in_tuning(CONTENTS.featured, ["my_letters"])
    known = Registry.discover().classes("decomposer")
    # Methods were also tuned on these folders, which no suite has.
    corpora |= {"novels_en", "novels_de", "novels_ja", "opensource_com", "us_presidents"}
    corpora |= {f"eltec_{language}" for language in ("deu", "hun", "por", "slv", "spa")}
    for decomposer, seen in tuning_corpora().items():
        assert decomposer in known and seen <= corpora | read_catalogue().keys()


def test_a_table_asks_only_for_its_suites_corpora_and_metrics():
    for table in (table for table in CONTENTS.tables if table.suite):
        suite, lines = load_experiment(table.suite), (table, *table.rows, *table.columns)
        corpora = {corpus for block in suite.blocks() for corpus in block.corpus}
        assert {line.corpus for line in lines} <= {"", *corpora}
        assert {line.metric for line in lines} <= set(suite.every_metric())


@pytest.mark.slow
def test_every_declared_line_and_published_figure_has_trials(layout):
    shown = set()
    for table in (table for table in CONTENTS.tables if table.suite in ("", *CONTENTS.suites)):
        for line in (*table.rows, *table.columns):
            assert list(layout.lines(table, [line])), (table.name, line)
        cells = layout.cells(table)
        for name, declared in {"row": table.rows, "column": table.columns}.items():
            labels = {line.label for line in layout.lines(table, declared) if not line.each}
            assert {getattr(cell, name) for cell in cells} >= labels, table.name
        assert len({(cell.panel, cell.row, cell.column) for cell in cells}) == len(cells)
        assert all(cell.selection.method and cell.documents for cell in cells), table.name
        shown |= {(cell.documents, cell.selection.method) for cell in cells if cell.published}
    assert LITERATURE.figures.keys() <= shown
