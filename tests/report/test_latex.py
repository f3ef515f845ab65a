"""Whatever is printed as LaTeX compiles, and fits the page of `article`."""

import itertools
import random
import string

import pandas as pd
import pytest

import sudmad_bench as sb
from report.stored import METRICS, noisy, random_case, store
from sudmad_bench.report import latex
from sudmad_bench.report.tables import Grid, Printed, to_latex
from typesetting import typeset

pytestmark = pytest.mark.slow

CORPORA = [f"letters_of_{year}" for year in range(1801, 1813)]
LONG = "rebuilt-method[minimum_segment_length=10,threshold=0.25,vocabulary=function_words]"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    db = tmp_path_factory.mktemp("latex") / "results.db"
    methods = {"m": 0.1, "m[r=5]": 0.2, LONG: 0.3, "R&D_100%": 0.9}
    cases = [random_case(g, corpus=c) for c in CORPORA for g in ("AB", "CD", "EF", "GH")]
    store(db, [noisy(case, name, noise) for case in cases for name, noise in methods.items()])
    return db


def test_the_check_fails_on_a_table_that_is_too_wide(tmp_path):
    with pytest.raises(AssertionError, match="Overfull"):
        typeset(rf"\begin{{tabular}}{{l}}{'wide ' * 30}\end{{tabular}}", tmp_path)


def test_a_table_of_many_corpora_fits_and_names_each(results, checked, tmp_path):
    commands = [["table"], ["ablation", "m", "--percent"], ["leaderboard", "--by", "corpus"]]
    sources = [checked(*words, "--db", results, "--format", "latex").out for words in commands]
    texts = typeset(r"\clearpage NEXT \clearpage".join(f"\n{s}" for s in sources), tmp_path).split(
        "NEXT"
    )
    assert len(texts) == 3 and all(name[-4:] in text for name in CORPORA for text in texts)


def test_every_other_table_fits(results, checked, tmp_path):
    commands = [
        ["table", *(word for metric in METRICS for word in ("--metric", metric))],
        ["compare", "m", LONG],
        ["sql", "SELECT * FROM results LIMIT 30"],
        ["leaderboard"],
    ]
    sources = [checked(*words, "--db", results, "--format", "latex").out for words in commands]
    sources.append(checked("suites", "--format", "latex").out)
    for options in ("", "12pt"):
        assert "R&D" in typeset("\n".join(sources), tmp_path, options)


def test_a_continued_table_loses_no_figure(results, tmp_path):
    table = sb.table(results, digits=5, intervals=True)
    text = typeset(table.to_latex(), tmp_path)
    assert all(f"{value:.5f}" in text for value in table.frame["measured"])
    assert all(name[-4:] in text for name in CORPORA)


def test_a_users_text_is_printed_and_not_obeyed(results, tmp_path):
    table = sb.table(
        results, names={"m": "\\input x Bronte\u0308"}, title=r"50% \undefined", label="a}b #1"
    )
    text = typeset(table.to_latex(), tmp_path, "twocolumn")
    assert "input x" in text and "50%" in text


def test_any_shape_of_table_fits(tmp_path):
    rng, sources = random.Random(0), []
    alphabets = ["W", "m_", string.ascii_letters + "  ", string.digits + "-,[]=", "%&#{}<>|~^$ "]
    for width, height in itertools.product([1, 2, 4, 7, 15], [0, 3, 60]):

        def words(longest):
            return "".join(rng.choices(rng.choice(alphabets), k=rng.randint(1, longest)))

        columns = [
            rng.choice(
                [
                    [words(70) for _ in range(height)],
                    [words(8) for _ in range(height)],
                    [rng.uniform(-1, 1) * 10 ** rng.randint(0, 12) for _ in range(height)],
                    [Printed("100.0", True, "†", words(30)) for _ in range(height)],
                ]
            )
            for _ in range(width)
        ]
        frame = pd.DataFrame(dict(enumerate(columns))).set_axis(
            [words(40) for _ in columns], axis="columns"
        )
        caption = " ".join(words(40) for _ in range(30))
        floats = latex.floats([Grid.of(frame, words(90))], caption, f"{width}-{height}")
        sources += [to_latex(frame), floats, r"\clearpage"]
    assert "continued" in typeset("\n".join(sources), tmp_path)
