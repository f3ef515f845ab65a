"""One paper gives the same sentences from its LaTeX, its PDF and a .docx that marks nothing."""

import docx
import pytest

from sudmad_bench.text.manuscript import read_manuscript
from typesetting import typeset

SECTIONS = {
    "Introduction": [
        "Village ponds have been losing depth for as long as anyone has measured them@.",
        "Most writers blame the silt that washes in from the fields after the autumn ploughing.",
        "We doubted this, because the ponds that lie in woodland have fared no better.",
        "This paper therefore follows a single pond through six years of weekly readings.",
    ],
    "Readings": [
        "Every Monday we lowered a marked pole from the middle of the footbridge.",
        "The method is that of Alder et al.@, who used it on the canals of the north.",
        "Ice kept us away for three weeks in all, and those readings are simply missing.",
        "The café by the weir lent us a boat whenever the bridge was under repair.",
    ],
    "Discussion": [
        "The fall was steady, and it paid no heed to the seasons or to the plough.",
        "A leak in the old weir would explain that better than any amount of silt@.",
        "We hope that the parish will now agree to have the stonework examined.",
    ],
}
ROWS = [
    ("Year", "Depth", "Readings"),
    *((f"{1990 + n}", f"{2 - n / 9:.2f}", "52") for n in range(5)),
]
CAPTION = "Mean depth of the pond by year."
WORKS = [
    "A. Alder, B. Birch and C. Cedar. Sounding the canals. Journal of Ponds, 12(3):45-67, 1998.",
    "D. Damson. Silt and its sources. Weir Press, Leeds, 2001.",
    "E. Elder and F. Fir. Leaks in masonry. Waterworks Review, 7(1):101-119, 2004.",
]
SENTENCES = [sentence.replace("@", "") for section in SECTIONS.values() for sentence in section]


def latex():
    table = r"\\".join(" & ".join(row) for row in ROWS)
    after = {
        "Readings": rf"""
            \begin{{equation}} d_t = d_0 - kt \end{{equation}}
            \begin{{table}}[h]\centering\begin{{tabular}}{{lll}}{table}\end{{tabular}}
            \caption{{{CAPTION}}}\end{{table}}"""
    }
    body = "".join(
        f"\\section{{{title}}}\n{' '.join(sentences)}\n{after.get(title, '')}\n"
        for title, sentences in SECTIONS.items()
    )
    body = body.replace("@", r"~\cite{w0}").replace("é", r"\'e")
    body = body.replace("ploughing.", r"ploughing.\footnote{Some blame the ducks instead.}")
    works = "".join(f"\\bibitem{{w{at}}} {work}\n" for at, work in enumerate(WORKS))
    return f"{body}\\begin{{thebibliography}}{{9}}{works}\\end{{thebibliography}}"


@pytest.mark.slow
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_latex_and_its_pdf(tmp_path, columns):
    for _ in range(2):  # The second run fills in the citations.
        typeset("\\sloppy\n" + latex(), tmp_path, columns)
    for name in ("paper.tex", "paper.pdf"):
        found = read_manuscript(tmp_path / name)
        assert found.sentences == SENTENCES
        assert [title.lstrip("123 ") for title in found.titles] == list(SECTIONS)


def test_a_docx_of_ordinary_paragraphs(tmp_path):
    document = docx.Document()
    for title, sentences in SECTIONS.items():
        document.add_heading(title)
        document.add_paragraph(" ".join(sentences).replace("@", " [1]"))
        if title == "Readings":
            document.add_paragraph("d_t = d_0 − kt\t(1)")
            for text in (*map("\t".join, ROWS), f"Table 1: {CAPTION}"):
                document.add_paragraph(text)
    for text in ("References", *(f"[{at}] {work}" for at, work in enumerate(WORKS, 1))):
        document.add_paragraph(text)
    document.save(tmp_path / "paper.docx")
    found = read_manuscript(tmp_path / "paper.docx")
    assert (found.sentences, found.titles) == (SENTENCES, list(SECTIONS))
