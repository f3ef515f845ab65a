"""R Markdown, Quarto and pandoc's Markdown are read as Markdown."""

import pytest

from books import read
from sudmad_bench.text.extract import NonProse

GRID = "+-----+-----+\n| odd | one |\n+=====+=====+\n| 1   | 2   |\n+-----+-----+"
SIMPLE = "  Odd   One\n----- -----\n    1     2\n    3     4"
MULTILINE = "-----------\n Odd   One\n----- -----\n 1     a\n       b\n\n 3     c\n-----------"
HEADLESS = "----- -----\n odd      2\n    3     4\n----- -----"


def text_of(source, name="a.md", **options):
    return " ".join(read(source, name, **options).text.split())


@pytest.mark.parametrize("name", ["a.Rmd", "a.qmd", "a.md"])
@pytest.mark.parametrize(
    ("block", "kind"),
    [
        ('```{r a, fig.cap="`x`"}\nodd(1)\n\n# So.\n```', NonProse.CODE),
        ("$$\nodd = 1\n$$ {#eq-a}", NonProse.CODE),
        ("\\begin{align*}\nodd &= 1\n\\end{align*}", NonProse.CODE),
        ("\\[ odd = 1 \\]", NonProse.CODE),
        ("![An odd [one].](a.png){#fig-a width=50%}", NonProse.CAPTIONS),
        ("::: {#refs}\nOdd, A. Ponds.\n:::", NonProse.REFERENCES),
        ("::: {.column-margin}\nAn odd remark.\n:::", NonProse.NOTES),
        *((table, NonProse.TABLES) for table in (GRID, SIMPLE, MULTILINE, HEADLESS)),
        ("| odd | b |\n|---|---|\n| 1 | 2 |", NonProse.TABLES),
    ],
)
def test_blocks_that_are_not_prose_are_counted_or_kept(name, block, kind):
    source = f"It is so.\n\n{block}\n\nIt was."
    found = read(source, name)
    assert (found.sentences, list(found.left_out)) == (["It is so.", "It was."], [kind])
    assert "odd" in text_of(source, name, keep=frozenset({kind})).lower()


@pytest.mark.parametrize("table", [GRID, SIMPLE, MULTILINE])
@pytest.mark.parametrize(
    "form", ["{}\n\n: Its caption.", "{}\n\nTable: Its caption.", ": It.\n\n{}"]
)
def test_a_table_takes_its_caption_along(table, form):
    assert text_of(f"It is so.\n\n{form.format(table)}\n\nIt was.") == "It is so. It was."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("% Title\n% Ann\n  Ben\n\nSo.", "So."),
        ("---\n# remark\ntitle: A\n...\nSo.", "So."),
        ("# Mill {#mill .unnumbered}\n\nSo.\n\n## Weir {-}\n\nYes.", "Mill So. Weir Yes."),
        ("So.^[It was [oak](a).] Yes[^b].\n\n[^b]: A note.", "So. Yes."),
        ("So [see @a1900, p. 4; -@b] it is, as @c:d [p. 2] says.", "So it is, as says."),
        ("Thanks, @ann, and [@ben](https://a.b).", "Thanks, @ann, and @ben."),
        ("It costs $5 or $6, and $x_1$ more.", "It costs $5 or $6, and more."),
        ("A [b *c*]{.smallcaps} [d](e){target=_blank} H~2~O {so}.", "A b c d H2O {so}."),
        (":::: {.a}\n::: b\nSo.\n:::\nYes.\n::::", "So. Yes."),
        ("| One line\n|   and two", "One line and two"),
        ("A `<br>`{=html} `b`{.r}.", "A b."),
        ("Term\n:   It is so.", "Term It is so."),
        ("So\\index{a} \\emph{it} \\[is\\].\n\n\\newpage\n\nC:\\dir.", "So it [is]. C:\\dir."),
        ("So.\n\n--- --- ---\n\nYes.\n\n-----\nNo.\n\n-----", "So. Yes. No."),
    ],
)
def test_pandocs_markup_is_not_text(source, expected):
    assert text_of(source) == expected


def test_inline_chunks_are_code_only_where_they_run():
    source = "It is `r mean(x)` or `{python} y` by `lm`."
    assert text_of(source, "a.Rmd") == "It is or by lm."
    assert text_of(source) == "It is r mean(x) or by lm."


def test_an_included_file_gives_a_notice():
    found = read("So.\n\n{{< include _more.qmd >}}", "a.qmd")
    assert (found.sentences, found.notices) == (
        ["So."],
        ["Included files were not read: _more.qmd."],
    )


@pytest.mark.parametrize("chunk", ['{r one, child="part.Rmd"}', "{r}\n#| child: part.Rmd"])
def test_a_child_document_is_noticed(chunk):
    found = read(f"It silts up.\n\n```{chunk}\n```", "a.Rmd")
    assert found.notices == ["Included files were not read: part.Rmd."]
