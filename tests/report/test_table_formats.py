import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from sudmad_bench.report.escaping import for_latex, for_spreadsheet, for_terminal
from sudmad_bench.report.tables import print_table, to_csv, to_json, to_latex, to_markdown

NUMBERS = pd.DataFrame(
    {
        "name": ["a", None],
        "score": [1 / 3, np.nan],
        "count": pd.array([None, 2**60], dtype="Int64"),
        "best": [True, False],
    }
)


def random_texts(alphabet):
    rng = random.Random(0)
    return ["x" + "".join(rng.choices(alphabet, k=rng.randint(0, 8))) + "y" for _ in range(300)]


def test_the_terminal_shows_escape_codes_and_brackets_as_text(capsys):
    names = ["[bold]x[/bold]", "[/]", ":smile:", "\x1b[31mred", "a\rb\x9b\u202e"]
    print_table(pd.DataFrame({"[red]": names}), title="[b]\x1b]0;t\x07", notes=["[i]\x1b[2J"])
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert lines[:2] == [r"[b]\x1b]0;t\x07", "[red]"]
    assert lines[3:] == [*names[:3], r"\x1b[31mred", r"a\rb\x9b\u202e", r"[i]\x1b[2J"]


def test_the_terminal_keeps_ordinary_text():
    assert for_terminal("שָׁלוֹם\t源氏\nnaïve") == "שָׁלוֹם\t源氏\nnaïve"


def test_a_wide_table_cuts_no_number(capsys):
    values = [123456.7891 + column for column in range(30)]
    print_table(pd.DataFrame([values]))
    assert capsys.readouterr().out.splitlines()[-1].split() == [f"{v:.4f}" for v in values]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@SUM(A1)", "\t=1", "\r=1", " =1", "\n=1"])
def test_a_formula_is_kept_as_text(text):
    table = to_csv(pd.DataFrame({text: [text], "number": [-1.5]}))
    assert list(csv.reader(io.StringIO(table, newline=""))) == [
        ["'" + text, "number"],
        ["'" + text, "-1.5"],
    ]
    assert for_spreadsheet("a" + text) == "a" + text


def test_csv_and_json_give_back_any_text():
    texts = random_texts(',;"\r\n\t =\\源\x1b')
    frame = pd.DataFrame({"a": texts, "b": texts[::-1]})
    rows = frame.to_dict("records")
    assert list(csv.DictReader(io.StringIO(to_csv(frame), newline=""))) == rows
    assert json.loads(to_json(frame)) == rows


def test_a_spreadsheet_that_splits_at_semicolons_finds_no_formula():
    assert to_csv(pd.DataFrame({"a": ["x;=1"]})) == 'a\n"x;=1"\n'


def test_numbers_keep_their_precision_and_gaps_stay_empty():
    assert to_csv(NUMBERS) == f"name,score,count,best\na,{1 / 3},,True\n,,{2**60},False\n"
    assert json.loads(to_json(NUMBERS)) == [
        {"name": "a", "score": 1 / 3, "count": None, "best": True},
        {"name": None, "score": None, "count": 2**60, "best": False},
    ]


def test_a_markdown_parser_finds_only_text():
    texts = [*random_texts("\\`*_[]()<>|&~$!#;"), "<b>x</b>", "[a](b)", "&amp;", "a\\", "\\|"]
    table = to_markdown(pd.DataFrame({"name": [*texts, "two\nlines"]}))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(table)
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert [cell[0].content for cell in cells] == ["name", *texts, "two lines"]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("max_run 5% & $1 #2", r"max\_run 5\% \& \$1 \#2"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("~^", r"\textasciitilde{}\textasciicircum{}"),
        ("<|>", r"\textless{}\textbar{}\textgreater{}"),
        ("[1]*", "{[}1{]}{*}"),
        ("a-b---c''?`", r"a-b-{}-{}-c'{}'?\textasciigrave{}"),
        ("two\n\nlines", "two lines"),
    ],
)
def test_latex_escapes(text, escaped):
    assert for_latex(text) == escaped


def test_whole_tables_align_numbers_to_the_right():
    frame = pd.DataFrame({"a_b": ["x"], "score": [0.5], "p": [2e-7]})
    assert to_markdown(frame).splitlines() == [
        r"| a\_b | score | p |",
        "| --- | ---: | ---: |",
        "| x | 0.5000 | 2.0e-07 |",
    ]
    assert to_latex(frame).splitlines() == [
        r"% Needs \usepackage{adjustbox,booktabs,makecell}",
        r"{\fontsize{8}{10}\selectfont\setlength{\tabcolsep}{4pt}",
        r"\par\medskip",
        r"\noindent\begin{adjustbox}{max width=\linewidth, max totalheight=0.92\textheight}",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"a\_b & score & p \\",
        r"\midrule",
        r"x & 0.5000 & 2.0e-07 \\",
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}\par",
        "}",
    ]


def test_notes_stay_out_of_a_table_that_a_program_reads(capsys):
    print_table(pd.DataFrame(columns=["a"]), "json", title="Title", notes=["Note"])
    assert tuple(capsys.readouterr()) == ("[]\n", "Note\n")
