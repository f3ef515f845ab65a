"""The figures in docs/results come from the present code.

A seeded sample is recomputed here. `sudmad-bench reproduce --check -o docs/results` does them all.
"""

import itertools
import random
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pandas as pd
import pytest

from sudmad_bench.analysis.layouts import read_contents
from sudmad_bench.analysis.question import Question
from sudmad_bench.analysis.reproduction import SuiteResults, measure_tables
from sudmad_bench.analysis.tracks import track_named
from sudmad_bench.execution.coordinator import carry_out
from sudmad_bench.execution.options import RunOptions
from sudmad_bench.experiment.definition import Experiment, load_experiment
from sudmad_bench.experiment.plan import Planner
from sudmad_bench.plugin.configured import expand
from sudmad_bench.plugin.registry import Registry
from sudmad_bench.report import latex
from sudmad_bench.report.paper.tables import PaperTable
from sudmad_bench.report.tables import Grid, Printed
from sudmad_bench.review.reference import shipped_suite
from sudmad_bench.store.lifecycle import open_database
from typesetting import typeset

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "docs" / "results"
PLACE = ["table", "panel", "row", "column"]


def draw_sample(rng):
    """Yield a suite, a corpus, a method, and what else narrows the suite to a few figures.

    Each method meets texts that are cheap to run, and each corpus and merge a method that is.
    """

    def pair(names=("Eze", "Isa", "Jer", "Job", "Prov")):
        return {"authors": ",".join(rng.choice(list(itertools.combinations(names, 2))))}

    columnists = ("GC", "MD", "PK", "TF")
    withheld = {"withhold_count": True}
    for method in load_experiment("bible").decomposers:
        yield "bible", "bible", method, pair()
    yield "bible", "bible-oshb", "akiva-koppel-2013-synonyms", pair()
    for method in ("style-hmm", "hmm-clustering", "sequential-ud-refined", "bayes-ad"):
        yield "clustering", "bible", method, pair()
    yield "clustering", "bible", "cosine-delta", {}
    yield "clustering", "bible-oshb", "koppel-2011", pair()
    yield "clustering", "sanditon", "daks-clark", {}
    yield "clustering", "bible-en", "hmm-clustering", {}
    yield "clustering", "speeches", "change-point", {}
    thread = {"parts": rng.choice(sorted(set(kept("single-topic")["column"]) - {"Mean"}))}
    for method in ("style-hmm", "sequential-ud-refined", "bayes-ad"):
        yield "single-topic", "single-topic", method, thread
    yield "becker-posner", "becker-posner", "one-author", {"merge": "alternating"}
    yield "nyt", "nyt", "cosine-delta", pair(columnists) | {"group_size": 2}
    articles = {"merge": "articles[alternating=true,articles=1]", "group_size": 2}
    yield "nyt-articles", "nyt", "cosine-delta", articles
    yield "nyt-exponential", "nyt", "one-author", {"merge": "exponential[mean_run=25]"}
    runs = {"merge": f"alternating[max_run={rng.choice([20, 50, 100])}]"}
    yield "sensitivity", "bible", "sequential-ud[segment_length=5,10,20,30,40,60]", runs
    yield "long-form", "historians_la", "one-author", {"group_size": 2}
    for corpus in ("collab_red_chamber", "collab_gallic_war", "sanditon", "federalist"):
        yield "long-form", corpus, "one-author", {}
    dataset = {"parts": rng.choice(["easy", "medium", "hard"])}
    yield "pan", "pan25_style_change", "middle-cut", dataset | withheld
    yield "pan", "pan22_style_change", "each-alone", withheld
    yield "pan", "pan17_clustering", "cosine-delta", {}
    yield "books", "books", "by-sections[method=cosine-delta]", {"merge": "natural"}
    yield "books", "books", "one-author", withheld | {"merge": "natural"}
    for method in ("cosine-delta", "random"):
        yield "insertion", "becker-posner", method, {}


def narrowed(suite, corpus, method, limits):
    """The suite's own blocks that hold these trials, and so its repetitions, with nothing else."""
    registry, limits = Registry.discover(), {"withhold_count": False} | limits
    wanted = {each.label for each in expand("decomposer", method, registry)}
    return [
        block.settings() | limits | {"corpus": corpus, "decomposers": method}
        for block in load_experiment(suite).blocks()
        if corpus in block.corpus
        and block.withhold_count == limits["withhold_count"]
        and limits.get("group_size") in (None, *block.group_size)
        and wanted
        <= {c.label for d in block.decomposers for c in expand("decomposer", d, registry)}
    ]


def kept(table="*"):
    """The rows of some of the page's CSV files."""
    files, names = (RESULTS / "tables").glob(f"{table}.csv"), dict.fromkeys(PLACE, str)
    rows = pd.concat(pd.read_csv(file, dtype=names).assign(table=file.stem) for file in files)
    return rows.fillna({"panel": ""})


@pytest.fixture(scope="module")
def recomputed(real_corpora, tmp_path_factory):
    """The sampled figures, from one run, beside the kept ones."""
    contents, db = read_contents(), tmp_path_factory.mktemp("sample") / "results.db"
    sample, blocks = list(draw_sample(random.Random(0))), defaultdict(list)
    for suite, *rest in sample:
        blocks[suite] += narrowed(suite, *rest)
    metrics = [metric for suite in blocks for metric in load_experiment(suite).every_metric()]

    def experiment(problems):
        return Experiment(name="sample", metrics=metrics, problems=problems)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUDMAD_BENCH_DATA", str(real_corpora))
        whole = experiment([block for own in blocks.values() for block in own])
        planner = Planner(whole)
        plans = {suite: planner.plan(experiment(own)) for suite, own in blocks.items()}
        assert carry_out(planner.plan(whole), db, RunOptions(jobs=1)).succeeded
    with open_database(db) as database:
        suites = {
            name: SuiteResults(database, plan, contents.suite(name), Question.NEW_AUTHORS)
            for name, plan in plans.items()
        }
        found = pd.concat(
            PaperTable(table).frame.assign(
                table=table.layout.name,
                source=[
                    (f.cell.selection.suite, *f.corpora, f.cell.decomposer) for f in table.figures
                ],
            )
            for table in measure_tables(contents, suites)
        )
    # A figure that the sample has only some trials of is no published one.
    both = found.merge(kept(), on=[*PLACE, "method", "problems"], suffixes=("", "_kept"))
    wanted = {(suite, corpus, method.partition("[")[0]) for suite, corpus, method, _ in sample}
    assert set(both["source"]) == wanted, "A sampled figure has gained or lost problems."
    return both.set_index(PLACE).sort_index()


@pytest.mark.slow
@pytest.mark.parametrize("column", ["measured", "ci_low", "ci_high"])
def test_the_sampled_figures_come_out_the_same_again(recomputed, column):
    # The page shows one decimal, and another processor's rounding may move a few sentences.
    expected = pytest.approx(recomputed[f"{column}_kept"].to_dict(), abs=0.05, nan_ok=True)
    assert recomputed[column].to_dict() == expected, "Remake docs/results: see CONTRIBUTING.md."


@pytest.mark.slow
def test_a_sampled_row_is_tested_with_the_same_outcome(recomputed):
    row = recomputed.loc["segment-length"]
    assert len(row) == 6 and row["bold"].tolist() == row["bold_kept"].tolist()


@pytest.mark.slow
def test_the_sample_reaches_every_method_and_suite_of_the_page(recomputed):
    suites, _, methods = map(set, zip(*recomputed["source"], strict=True))
    assert methods == {label.partition("[")[0] for label in kept()["method"]}
    page = (RESULTS / "index.md").read_text("utf-8")
    assert suites == set(re.findall(r"^## Suite (.*)", page, re.MULTILINE))


@pytest.mark.slow
def test_every_table_of_the_page_compiles_and_keeps_its_entries(tmp_path):
    sources, figures = [], set()
    for section in (RESULTS / "index.md").read_text("utf-8").split("\n#"):
        caption, grids, title = "", [], ""
        for block in (re.sub(r"\\(.)", r"\1", block) for block in section.split("\n\n")):
            caption = block.partition(" [CSV]")[0] if "[CSV]" in block else caption
            title = block.strip("*") if block.startswith("**") else title
            if block.startswith("| "):
                header, _, *rows = (line[2:-2].split(" | ") for line in block.splitlines())
                entries = [[row[0], *map(printed, row[1:])] for row in rows] if caption else rows
                grids.append(Grid.of(pd.DataFrame(entries, columns=header), title))
                figures |= set(re.findall(r"\d+\.\d+", block))
        if caption:
            sources.append(latex.floats(grids, caption, str(len(sources))) + "\\clearpage")
        else:
            sources += map(latex.tabulars, grids)
    assert sum("\\caption" in source for source in sources) == kept()["table"].nunique()
    assert figures <= set(re.findall(r"\d+\.\d+", typeset("\n".join(sources), tmp_path)))


def printed(entry):
    """A table's entry, from its Markdown."""
    bold, text, sign, detail = re.fullmatch(r"(\*\*)?([^ *†]*)\**(†?) ?(.*)", entry).groups()
    return Printed(text, bool(bold), sign, detail)


@pytest.mark.slow
def test_the_standard_page_has_the_means_of_the_shipped_results():
    page = pd.read_csv(RESULTS / "standard" / "results.csv").query("track != 'overall'")
    shipped, means = shipped_suite("standard"), {}
    for _, results in shipped.results():
        halves = defaultdict(lambda: defaultdict(list))
        for trial in results.trials:
            problem = shipped.suite.by_digest[trial.problem].record
            track = track_named(problem.track)
            score, _ = trial.scores[list(results.metrics).index(track.rank_by)]
            halves[problem.track][track.halves and problem.n_authors == 1].append(score)
        means |= {
            (track, results.method.label): fmean(map(fmean, own.values()))
            for track, own in halves.items()
        }
    assert page.set_index(["track", "method"])["mean"].to_dict() == pytest.approx(means, abs=1e-6)
