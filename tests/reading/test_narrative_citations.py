"""A citation that is part of its sentence leaves its authors' names, in every format."""

import pytest

from books import read, word
from sudmad_bench.text.manuscript import read_manuscript

DATABASE = r"""
@book{one, title = {Silt}, author = {Ann M{\"u}ller}}
@article{two,
  AUTHOR = "van Elm, Fred and Gail Gar\c{c}on",
}
@book{three, editor = {Oak, I. and Ash, J. and Yew, K.}}
@misc{body, author = {{Ponds and Weirs Trust}}}
"""
NAMES = {
    "one": "Müller",
    "two": "van Elm and Garçon",
    "three": "Oak et al.",
    "body": "Ponds and Weirs Trust",
}
SOURCES = {
    "a.tex": r"As~\citet[p. 3]{KEY} said, it silts \citep{one}.\bibliography{works}",
    "a.md": "---\nbibliography: works.bib\n---\n\nAs @KEY [p. 3] said, it silts [@one].",
}


@pytest.mark.parametrize("key", NAMES)
@pytest.mark.parametrize("name", SOURCES)
def test_names_come_from_the_bibtex_file(tmp_path, name, key):
    (tmp_path / "works.bib").write_text(DATABASE)
    (tmp_path / name).write_text(SOURCES[name].replace("KEY", key))
    assert read_manuscript(tmp_path / name).sentences == [f"As {NAMES[key]} said, it silts."]


@pytest.mark.parametrize("name", SOURCES)
def test_a_bibtex_file_outside_the_folder_is_not_read(tmp_path, name):
    (tmp_path / "works.bib").write_text(DATABASE)
    (path := tmp_path / "paper" / name).parent.mkdir()
    path.write_text(SOURCES[name].replace("KEY", "one").replace("works", "../works"))
    assert read_manuscript(path).sentences == ["As said, it silts."]


def test_names_come_from_a_typed_bibliography():
    source = r"""\citet{a} agree.
    \begin{thebibliography}{9}
    \bibitem[{Oak et~al.(2003)Oak, Ash and Yew}]{a} Silt.
    \end{thebibliography}"""
    assert read(source, "a.tex").sentences == ["Oak et al. agree."]


def test_names_stay_of_a_marked_citation():
    cited = '<span class="citation">{}</span>'.format
    page = f"<p>As {cited('Oak (2003)')} said {cited('(Ash 2001)')}."
    assert read(page, "a.html").sentences == ["As Oak said."]
    parts = [
        '<w:fldChar w:fldCharType="begin"/>',
        "<w:instrText>ADDIN EN.CITE</w:instrText>",
        '<w:t xml:space="preserve">Oak </w:t>',
        "<w:t>(2003)</w:t>",
        '<w:fldChar w:fldCharType="end"/>',
        '<w:t xml:space="preserve"> agrees.</w:t>',
    ]
    body = "".join(f"<w:r>{part}</w:r>" for part in parts)
    assert read(word(f"<w:p>{body}</w:p>"), "a.docx").sentences == ["Oak agrees."]


def test_a_bibtex_file_over_the_limit_only_costs_the_names(tmp_path, monkeypatch):
    monkeypatch.setattr("sudmad_bench.text.formats.latex.tokens.MAX_CHARACTERS", len(DATABASE))
    (tmp_path / "works.bib").write_text(DATABASE)
    (tmp_path / "a.tex").write_text(SOURCES["a.tex"].replace("KEY", "one"))
    assert read_manuscript(tmp_path / "a.tex").sentences == ["As said, it silts."]
