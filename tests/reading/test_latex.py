"""LaTeX is read as it would print, with its inputs and nothing else from the disk."""

import pytest

from books import read
from sudmad_bench import InputError
from sudmad_bench.manuscript.inputs import find_documents
from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.manuscript import read_manuscript


def document(body, preamble=""):
    return f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}"


def text_of(body, preamble="", **options):
    return " ".join(read(document(body, preamble), "a.tex", **options).text.split())


def saved(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            r"Caf\'e, na\"{\i}ve, \c ca, \v{S}koda, Gau\ss{}, \o.",
            "Café, naïve, ça, Škoda, Gauß, ø.",
        ),
        (r"``It's 1--2---or `so'\,'' \& 5\%\dots", "“It’s 1–2—or ‘so’ ” & 5%…"),
        ("One% a remark\n  word, hy\\-phen.", "Oneword, hyphen."),
        (r"A \emph{b \textbf{c}} {\small d} \textcolor{red}{e} \odd[x]{f}.", "A b c d e f."),
        (r"A\label{x}\vspace*{1ex} \href{http://a.b/%7e}{b}\hskip 2pt\odd{a:b}.", "A b."),
        (r"\noindent [Sic] it is $5$ and\verb|}%$| so$x.$ Yes.", "[Sic] it is 5 and so. Yes."),
        (r"A$a$$b \text{ if $c$}$\(d\) b.", "A b."),
        (r"A \iffalse b \ifx\a\b c\fi \else d\fi.", "A d."),
        (r"\begin{itemize}[nosep]\item One. \item[Term] Two.\end{itemize}", "One. Two."),
        (r"\begin{lemma}[Zorn] It is.\end{lemma}\begin{proof}So.\end{proof}", "It is. So."),
        (r"\LaTeX是 \enquote{so}", "LaTeX是 “so”"),
        (r"A.\end{document} Scraps.", "A."),
    ],
)
def test_text_comes_out_as_it_prints(source, expected):
    assert text_of(source) == expected


@pytest.mark.parametrize(
    ("preamble", "source", "expected"),
    [
        (r"\newcommand{\sys}{Pond\xspace}", r"\sys is \sys.", "Pond is Pond."),
        (r"\newcommand\hi[2][Dear]{#1 #2}", r"\hi{Al}, \hi[Oh]{\hi{Bo}}", "Dear Al, Oh Dear Bo"),
        (r"\def\swap#1#2{#2#1}\let\flip=\swap", r"\flip on", "no"),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}}", r"A \be x \ee b.", "A b."),
        (r"\newcommand{\todo}[1]{}\newcommand{\aside}[1]{}", r"A\todo{b}\aside{c}.", "A."),
        (r"\newenvironment{sums}{\[}{\]}", r"A \begin{sums}x\end{sums} b.", "A b."),
        (r"\newif\iflong\longtrue\newif\ifx@", r"\iflong A\else B\fi\ifx@ C\fi.", "A."),
        (r"\renewcommand{\footnote}[1]{(#1)}", r"A\footnote{b}.", "A."),
        (r"\let\old\odd\renewcommand{\odd}[1]{\old{#1}!}", r"\odd{A}", "A!"),
        (r"\title{Ponds}\Abstract{In \emph{brief}.}", "So.", "In brief. So."),
        (r"\begin{abstract}In brief.\end{abstract}", "So.", "In brief. So."),
        (r"\usepackage[ngerman]{babel}", '"`Gr"u"se"\'', "„Grüße“"),
    ],
)
def test_macros_are_expanded(preamble, source, expected):
    assert text_of(source, preamble) == expected


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (r"\footnote[2]{odd words}", NonProse.NOTES),
        (
            r"\begin{figure*}[t]\includegraphics{a}\caption{odd words}\end{figure*}",
            NonProse.CAPTIONS,
        ),
        (r"\begin{tabular}{ll}odd & words\\\end{tabular}", NonProse.TABLES),
        ("\\begin{verbatim}\nodd words\n\\end{verbatim}", NonProse.CODE),
        (r"\begin{narrowalign*}odd words\end{narrowalign*}", NonProse.CODE),
        (r"\citep[see][p.~4]{odd, words}", NonProse.CITATIONS),
        (
            r"\begin{thebibliography}{9}\bibitem{a}odd words\end{thebibliography}",
            NonProse.REFERENCES,
        ),
    ],
)
def test_what_is_not_prose_is_counted_or_kept(source, kind):
    found = read(document(f"It is so.{source} It was."), "a.tex")
    assert (found.sentences, found.left_out) == (["It is so.", "It was."], {kind: 2})
    assert "words" in text_of(f"It is so.{source} It was.", keep=frozenset({kind}))


def test_a_sentence_runs_on_past_a_display():
    body = r"It is \[x\] where \verb|k_1| is small. So \[y.\] Then no more."
    assert read(document(body), "a.tex").sentences == [
        "It is where k_1 is small.",
        "So",
        "Then no more.",
    ]


def test_references_print_their_numbers():
    body = r"""\section{A}\section{B}\subsection{C}\label{c}\begin{lemma}\label{l}\end{lemma}
    \begin{align}x\\y\nonumber\\z\label{z}\end{align}
    See \ref{c}, \eqref{z}, \cref{l}, \autoref{f}, \ref{e} and \ref{d}.
    \begin{figure}\begin{subfigure}\caption{E}\label{e}\end{subfigure}\caption{F}\label{f}
    \end{figure}\appendix\section{D}\label{d}"""
    found = text_of(body, r"\newtheorem{lemma}{Lemma}[section]")
    assert found == "A B C See 2.1, (2), Lemma 2.1, Figure 1, 1a and A. D"


def test_inputs_are_read_in_place_and_count_once_in_a_folder(tmp_path):
    files = {
        "main.tex": document(
            r"\input{a}\include{sub/b}\subfile{sub/c}\import{sub/}{d}", r"\usepackage{own}"
        ),
        "own.sty": r"\newcommand{\first}{One}",
        "a.tex": r"\section{Depth}\first.",
        "sub/b.tex": r"\section{Weir}Two.\endinput Scraps.",
        "sub/c.tex": document("Three."),
        "sub/d.tex": r"\input{e.tex}",
        "sub/e.tex": r"Four. \input a \input{d}",
        "z.tex": "Another paper.",
    }
    found = read_manuscript(saved(tmp_path, files))
    assert found.sentences == ["One.", "Two.", "Three.", "Four.", "One."]
    assert (found.titles, found.notices) == (["Depth", "Weir", "Depth"], [])
    assert find_documents([tmp_path])[0] == [tmp_path / "main.tex", tmp_path / "z.tex"]


def test_nothing_outside_the_folder_is_read(tmp_path, monkeypatch):
    names = ["../secret", str(tmp_path / "secret"), "link", ".hidden", "missing"]
    body = "Open." + "".join(f"\\input{{{name}}}" for name in names)
    files = {"in/main.tex": document(body), "secret.tex": "Secret.", "in/.hidden": "Secret."}
    main = saved(tmp_path, files)
    (tmp_path / "in/link.tex").symlink_to(tmp_path / "secret.tex")
    found = read_manuscript(main)
    assert found.sentences == ["Open."] and found.notices[0].endswith(f"{', '.join(names)}.")
    monkeypatch.chdir(tmp_path)
    piped = read(document(r"Open. \input{secret}"), "Standard input")
    assert piped.sentences == ["Open."] and "secret" in piped.notices[0]


@pytest.mark.parametrize("source", [r"\def\a{\b\b}\def\b{\a\a}\a", r"\label{" * 2000])
def test_endless_work_is_refused(source):
    with pytest.raises(InputError, match="expand without end"):
        read(document(source), "a.tex")


def test_an_environment_declared_for_code_is_code():
    found = read(document(r"So. \begin{R}a$b\end{R} Yes.", r"\lstnewenvironment{R}{}{}"), "a.tex")
    assert (found.sentences, found.notices) == (["So.", "Yes."], [])


def test_an_unclosed_formula_ends_with_its_paragraph_and_a_notice():
    found = read(document("It cost $5 then.\n\nIt is so."), "a.tex")
    assert found.sentences == ["It cost", "It is so."] and "lacks a closing: $" in found.notices[0]
