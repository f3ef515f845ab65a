"""What the commands and environments of LaTeX and its common packages do to the text."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from pylatexenc import latex2text

from sudmad_bench.text.extract import NonProse
from sudmad_bench.text.markup import Flow, HeadingRole, Omitted, Role, each


class Markup(NamedTuple):
    """A command or environment: how many arguments are settings, and the role of what follows.

    A command without a role has no text. Optional arguments are always settings.
    """

    settings: int = 0
    role: Role | None = None


def _inline(kind: NonProse, settings: int = 0) -> Markup:
    """The markup of something within a sentence that is not prose."""
    return Markup(settings, Omitted(kind))


def _block(kind: NonProse, settings: int = 0) -> Markup:
    """The markup of something between paragraphs that is not prose."""
    return Markup(settings, Omitted(kind, Flow.PARAGRAPH))


SECTIONS = ("part", "chapter", "section", "subsection", "subsubsection")
NUMBERED_ROWS = ("align", "alignat", "flalign", "gather", "eqnarray", "IEEEeqnarray")
NUMBERED_FORMULAS = ("equation", "multline", "dmath", *NUMBERED_ROWS)
CITATION = _inline(NonProse.CITATIONS)
REFERENCE = Markup(0, Flow.INLINE)
NARRATIVE = re.compile(r"\\(?:[Cc]ite(?:t|author|A|N|asnoun)|[Tt]extcite|newcite)")
"""The citations that print their authors' names as words of the sentence."""
FORMULA, DISPLAY = Omitted(NonProse.CODE), Omitted(NonProse.CODE, Flow.PARAGRAPH)

_METADATA = """
    title subtitle author authors date address affiliation affil institute institution email
    keywords keyword subjclass pacs ccsdesc dedicatory urladdr curraddr orcid titlerunning
    authorrunning shorttitle shortauthors icmltitle icmlkeywords ead preprint software
    signature
"""
_ONE_SETTING = """
    label index glossary vspace hspace addvspace includegraphics includepdf includesvg epsfig
    bibliographystyle bibliography addbibresource nocite pagestyle thispagestyle pagenumbering color
    pagecolor rowcolor cellcolor phantom hphantom vphantom hyphenation selectlanguage linespread
    setstretch stepcounter refstepcounter newcounter newlength graphicspath hypersetup captionsetup
    lstset tikzset pgfplotsset sisetup geometry newgeometry usetikzlibrary theoremstyle markright
    fontfamily fontseries fontshape fontencoding enlargethispage cline cmidrule bibitem tag special
    lstinputlisting verbatiminput VerbatimInput includeonly typeout message pdfinfo fancyhead
    fancyfoot lhead chead rhead lfoot cfoot rfoot urlstyle chaptermark sectionmark noalign setlist
    AtBeginDocument AtEndDocument arabic roman Roman alph Alph value pageref glsadd glsreset
"""
_TWO_SETTINGS = """
    setlength addtolength settowidth addtocounter rule fontsize markboth addtocontents inputminted
    DeclareMathOperator nomenclature pdfbookmark colorlet crefname Crefname fancypagestyle
    newcolumntype
"""
_COMMANDS = {
    **{name: Markup(0, HeadingRole(level)) for level, name in enumerate(SECTIONS)},
    "addchap": Markup(0, HeadingRole(1)),
    "addsec": Markup(0, HeadingRole(2)),
    **each("paragraph subparagraph minisec frametitle", _block(NonProse.HEADINGS)),
    **each(_METADATA, _block(NonProse.METADATA)),
    **each("footnote footnotetext endnote thanks marginpar", _inline(NonProse.NOTES)),
    **each("sidenote marginnote marginline graffito todo tablefootnote", _inline(NonProse.NOTES)),
    **each("caption subcaption subfloat subfigure tablecaption", _block(NonProse.CAPTIONS)),
    "captionof": _block(NonProse.CAPTIONS, 1),
    **each("verb ensuremath ce", _inline(NonProse.CODE)),
    **each("url nolinkurl path doi", _inline(NonProse.CITATIONS)),
    **each("sout st deleted", _inline(NonProse.DELETED)),
    **each("epigraph dictum blockquote", Markup(0, Flow.QUOTATION)),
    **each("emph textbf textit textsc texttt textrm textsf textsl text", Markup(0, Flow.INLINE)),
    **each("mbox makebox fbox framebox underline textup textnormal", Markup(0, Flow.INLINE)),
    **each("href hyperlink hypertarget textcolor colorbox foreignlanguage", Markup(1, Flow.INLINE)),
    **each("parbox raisebox scalebox rotatebox adjustbox", Markup(1, Flow.INLINE)),
    **each("resizebox fcolorbox multicolumn multirow", Markup(2, Flow.INLINE)),
    "hyperref": Markup(0, Flow.INLINE),
    **each("footnotemark linebreak nolinebreak pagebreak nopagebreak printbibliography", Markup()),
    **each("toprule midrule bottomrule printglossary", Markup()),
    **each(_ONE_SETTING, Markup(1)),
    **each(_TWO_SETTINGS, Markup(2)),
    **each("addcontentsline definecolor", Markup(3)),
}
COMMANDS = {f"\\{name}": markup for name, markup in _COMMANDS.items()}

_FIGURES = """
    figure wrapfigure sidewaysfigure marginfigure SCfigure subfigure floatingfigure teaserfigure
"""
_TABLES = "table wraptable sidewaystable margintable tabbing deluxetable threeparttable"
_CODE = """
    displaymath subequations verbatim Verbatim BVerbatim LVerbatim verbatimtab lstlisting listing
    minted alltt Sinput Soutput Scode CodeInput CodeOutput CodeChunk Schunk Shaded Highlighting
    knitrout pycode luacode algorithm algorithm2e algorithmic tikzpicture tikzcd picture pspicture
    pgfpicture circuitikz forest prooftree mathpar xy
"""
ENVIRONMENTS = {
    **each(_FIGURES, _block(NonProse.CAPTIONS)),
    **each(_TABLES, _block(NonProse.TABLES)),
    **each("tabular longtable supertabular tblr longtblr tabu", _block(NonProse.TABLES, 1)),
    **each("tabularx tabulary xltabular", _block(NonProse.TABLES, 2)),
    **each(f"{_CODE} {' '.join(NUMBERED_FORMULAS)}", Markup(0, DISPLAY)),
    "math": Markup(0, FORMULA),
    "thebibliography": _block(NonProse.REFERENCES, 1),
    **each("references biblist bibdiv", _block(NonProse.REFERENCES)),
    **each("titlepage theindex", _block(NonProse.FRONT_AND_BACK)),
    **each("keywords keyword IEEEkeywords CCSXML icmlauthorlist", _block(NonProse.METADATA)),
    **each("comment filecontents", _block(NonProse.HIDDEN)),
    **each("quote quotation displayquote savequote quoting", Markup(0, Flow.QUOTATION)),
    **each("abstract proof itemize enumerate description center", Markup(0, Flow.PARAGRAPH)),
    **each("minipage multicols spacing letter", Markup(1, Flow.PARAGRAPH)),
    **each("list adjustwidth restatable", Markup(2, Flow.PARAGRAPH)),
    "otherlanguage": Markup(1, Flow.INLINE),
    "CJK": Markup(2, Flow.INLINE),
}

_ACCENT_NAMES = {
    "'": "ACUTE ACCENT",
    "`": "GRAVE ACCENT",
    "^": "CIRCUMFLEX ACCENT",
    '"': "DIAERESIS",
    "~": "TILDE",
    "=": "MACRON",
    ".": "DOT ABOVE",
    "b": "MACRON BELOW",
    "c": "CEDILLA",
    "d": "DOT BELOW",
    "H": "DOUBLE ACUTE ACCENT",
    "k": "OGONEK",
    "r": "RING ABOVE",
    "u": "BREVE",
    "v": "CARON",
}
ACCENTS = {f"\\{key}": unicodedata.lookup(f"COMBINING {n}") for key, n in _ACCENT_NAMES.items()}

SYMBOLS = {
    f"\\{spec.macroname}": spec.simplify_repl
    for spec in latex2text.get_default_latex_context_db().iter_macro_specs()
    if isinstance(spec.simplify_repl, str) and not re.search("%[(s]|\n|<.*>", spec.simplify_repl)
} | {
    **{f"\\{name}": name for name in ("TeX", "LaTeX", "LaTeXe", "BibTeX", "XeTeX", *"%$&#_{}")},
    **each(r"\, \; \: \quad \qquad \enspace \thinspace \space \hfill \nobreakspace", " "),
    **each(r"\- \/ \@ \! \today", ""),
    **each(r"\dots \ldots \textellipsis", "…"),
    **{"\\ ": " ", "\\S": "§", "\\P": "¶", "\\slash": "/", "\\og": "«", "\\fg": "»"},
    **{"\\pounds": "£", "\\euro": "€", "\\copyright": "©", "\\dag": "†"},
    **{"\\glqq": "„", "\\grqq": "“", "\\glq": "‚", "\\grq": "‘", "\\lq": "‘", "\\rq": "’"},
}

# Packages' macros, with the number of their arguments, of which the first is optional.
SHORTHANDS = {
    **each(r"\enquote \textquote \say", ("``#2''", 2)),
    **each(r"\ifthenelse \iftoggle \ifbool \IfFileExists", ("#3", 4)),
    **each(r"\SI \qty", ("#2 #3", 3)),
    **each(r"\lettrine \IEEEPARstart", ("#2#3", 3)),
    "\\texorpdfstring": ("#2", 3),
    "\\ie": ("i.e.\\xspace", 0),
    "\\eg": ("e.g.\\xspace", 0),
    "\\etal": ("et al.\\xspace", 0),
}

_CITATION = re.compile(r"\\(?:[A-Za-z]*[Cc]ite(?!color|style|font)[A-Za-z]*)")
_FAMILY = re.compile(
    r"(equation|align|multline|gather|listing|verbatim|algorithm|figure|table|tabular)$"
    r"|code$|^mathpar"
)
_REFERENCE = re.compile(r"\\(?:eq|auto|Auto|[cCvV]|labelc|sub|thm)?ref")


@lru_cache(maxsize=4096)
def command_of(name: str) -> Markup | None:
    """What a command does, or None if it is not known."""
    if _REFERENCE.fullmatch(name):
        return REFERENCE
    return COMMANDS.get(name) or (CITATION if _CITATION.fullmatch(name) else None)


def environment_of(name: str) -> Markup | None:
    """What an environment does, by its name or else its name's end, as in narrowmultline."""
    if name not in ENVIRONMENTS and (found := _FAMILY.search(name[-40:].lower())):
        name = found[1] or "verbatim"
    return ENVIRONMENTS.get(name)
