"""Markdown, with the additions of pandoc, R Markdown and Quarto, read as the page that it makes."""

from collections.abc import Callable
from functools import cache, partial
from html import escape
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeAlias

import regex

from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.formats import FileFormat
from sudmad_bench.text.formats.html import add_page
from sudmad_bench.text.markup import ExtractBuilder, Omitted

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_Match: TypeAlias = regex.Match[str]
_Rules = dict[str, Callable[[_Match], str | None]]
"""Patterns, each with a function that gives a match's HTML, or None if it is ordinary text."""
_Compiled: TypeAlias = dict[regex.Pattern[str], Callable[[_Match], str | None]]

_NOTEBOOKS = (".rmd", ".qmd", ".rmarkdown")
_SUFFIXES = (".md", ".markdown", *_NOTEBOOKS)
_METADATA = r"""(?x) \A\s*+ (?:
      ---[ \t]*+\n (?:\#.*+\n)*+ ["']?[\w-]++["']?:.*+\n (?:.*+\n)*? (?:---|\.\.\.)[ \t]*+(?:\n|\Z)
    | \+\+\+\n (?:.*+\n)*? \+\+\+\n
    | (?: %(?:[ ].*+)?\n (?:[ ]++\S.*+\n)*+ ){1,3} )"""
# CommonMark allows no backtick after a fence, and a chunk's options may hold one.
_CHUNK_OPTIONS = r"(?m)^([ \t>]*+`{3,}+)[ \t]*+\{.*\}[ \t]*+$"
_INCLUDED = (
    r"(?m)^(?:\{\{<\s*+include\s|(?:```+[ ]?\{r\b.{0,200}?|#\|[ ])\bchild[ ]?[=:][ ]?(?:c\()?)"
    r"""\s*+["']?([^\s>"',}]++)"""
)
_KEY = r"-?@(?:\w++(?:[:.#$%&+?<>~/-]\w++)*+|\{[^{}\s]{1,200}\})"
_CITATION = rf"\[(?:[^\[\]@]{{0,200}}[\s;])?{_KEY}[^\[\]]{{0,500}}+\](?![(\[])"
_ATTRIBUTE = r"""(?:[#.=][\w:.-]++|-|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}]++))"""
_DISPLAY = r"\$\$((?:[^$\n]++|\n(?![ ]*+\n)|\$(?!\$))++)\$\$"
_DASHES = r"[ ]*+-{2,}+(?:[ ]++-{2,}+)++[ ]*+\n"
_RULE = r"[ ]*+-{5,}+[ ]*+\n"
_ROW = r"[ ]*+(?!-{2}|:::)\S.*+\n"
_GRID_RULE = r"[ ]*+\+[-=:]{2}[-=:+]*+[ ]*+\n"
# A bare colon opens a caption beside a table, and elsewhere a definition.
_CAPTION_COLON = rf"""(?mx)
      (?: ^{_DASHES}(?:{_ROW})*+ | (?:[|+]|---)[ ]*+\n ) \n [ ]*+ \K : (?=[ ])
    | ^[ ]*+ \K : (?= [ ].*+\n\n (?: [|+] | {_RULE} | (?:{_ROW})?{_DASHES} ) )
"""
_CLASSES = {
    NonProse.CODE: "math",
    NonProse.CITATIONS: "citation",
    NonProse.NOTES: "footnotes",
    NonProse.CAPTIONS: "caption",
    NonProse.TABLES: "caption",
    NonProse.REFERENCES: "csl-bib-body",
}
_DIV_KINDS = {
    r"#refs\b|\breferences\b|\bcsl-bib-body": NonProse.REFERENCES,
    r"#(?:fig|tbl)[-:]|(?<![\w-])figure\b": NonProse.CAPTIONS,
    r"#lst-|\bcell-output|\bsourceCode": NonProse.CODE,
    r"\bcolumn-margin|(?<![\w-])(?:aside|notes)\b": NonProse.NOTES,
}


def read(text: str, source: str, keep: Kept) -> Extract:
    """The text of the rendered page, without its title block."""
    builder = ExtractBuilder(keep)
    text = regex.sub(r"\r\n?", "\n", text.replace("\0", "")) + "\n"
    is_notebook = PurePath(source).suffix.lower() in _NOTEBOOKS
    is_paper = is_notebook or bool(regex.search(rf"(?m)^bibliography:|{_CITATION}", text))
    databases = []
    if metadata := regex.match(_METADATA, text):
        databases = regex.findall(r"(?<![\w./-])[\w./-]++(?<=\.bib)", metadata[0])
        builder.omit(NonProse.METADATA, metadata[0])
        text = text[metadata.end() :]
    parts = regex.findall(_INCLUDED, text)
    text = regex.sub(_CAPTION_COLON, "Table:", regex.sub(_CHUNK_OPTIONS, r"\1", text))
    page = _renderer(is_notebook, is_paper).render(text)
    add_page(builder, _with_authors(page, source, databases) if databases else page, source)
    return builder.build([f"Included files were not read: {', '.join(parts[:5])}."] * bool(parts))


def _with_authors(page: str, source: str, databases: list[str]) -> str:
    """A rendered page with the authors' names in each citation that is a bare @key."""
    from sudmad_bench.text.formats.latex.bibliography import Bibliography
    from sudmad_bench.text.formats.latex.tokens import InputFiles

    works = Bibliography(InputFiles(source, 0), databases)
    bare = rf'(?<=<span class="citation">)(?=@){_KEY}'
    return regex.sub(bare, lambda key: escape(works.citation(key[0].strip("@{}"))), page)


def _marked(kind: NonProse, text: str, tag: str = "span") -> str:
    """HTML that the reader of pages takes for a kind of non-prose."""
    return f'<{tag} class="{_CLASSES[kind]}">{escape(text)}</{tag}>'


def _table(found: _Match) -> str:
    """A table that is drawn with dashes or a grid, as HTML."""
    rows = (regex.split(r"\s{2,}|\|", line) for line in found[0].split("\n"))
    cells = ([cell for cell in row if cell.strip("-=+: ")] for row in rows)
    drawn = ("".join(f"<th>{escape(cell)}</th>" for cell in row) for row in cells if row)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in drawn)}</table>"


def _div(found: _Match) -> str:
    """The tag that a line of colons stands for."""
    if not (attributes := found[1].strip(": \t")):
        return "</div>"
    kinds = (kind for form, kind in _DIV_KINDS.items() if regex.search(form, attributes))
    return next((f'<div class="{_CLASSES[kind]}">' for kind in kinds), "<div>")


def _environment(found: _Match) -> str | None:
    """A LaTeX environment that is not prose, as HTML."""
    from sudmad_bench.text.formats.latex.commands import environment_of

    markup = environment_of(found[1].rstrip("*"))
    if markup and isinstance(markup.role, Omitted) and markup.role.kind in _CLASSES:
        return _marked(markup.role.kind, found[2], "div")
    return None


def _command(found: _Match) -> str | None:
    """A LaTeX command and its argument, as HTML. A word after a backslash may be a path."""
    from sudmad_bench.text.formats.latex import commands

    name, argument = found[1], found[2] or ""
    if (markup := commands.command_of(name)) is None:
        return None
    if isinstance(markup.role, Omitted) and markup.role.kind in _CLASSES:
        return _marked(markup.role.kind, argument)
    return escape(argument) if markup.role and markup is not commands.REFERENCE else ""


_BLOCKS: _Rules = {
    r"[ ]*+:{3,}+(.*+)\n": _div,
    rf"{_GRID_RULE}(?:[ ]*+[|+].*+\n)++": _table,
    rf"(?:{_RULE}(?:{_ROW}){{1,9}})?{_DASHES}(?:{_ROW}\n?){{1,500}}+(?:{_RULE}|{_DASHES})": _table,
    rf"(?:{_ROW})?{_DASHES}(?:{_ROW})++(?:{_DASHES})?": _table,
    rf"[Tt]able:([ ].*+\n(?:{_ROW})*+)": lambda found: _marked(NonProse.CAPTIONS, found[1], "div"),
    r"!\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])++)\]\([^()\n]*+\)(?:\{.*\})?[ ]*+\n(?=\n|\Z)": (
        lambda found: _marked(NonProse.CAPTIONS, found[1], "div")
    ),
    r"\\begin\{([\w*]++)\}((?:[^\\]++|\\(?!(?:begin|end)\{\1\})){0,2000}+)\\end\{\1\}[ ]*+\n": (
        _environment
    ),
    rf"{_DISPLAY}[ ]*+(?:\{{.*\}})?\n": lambda found: _marked(NonProse.CODE, found[1], "div"),
    r"(?:\\[A-Za-z]++(?:\[[^\]\n]*+\]|\{[^{}\s]*+\})*+[ ]*+)++\n(?<![.!?]\}\n)": lambda _: "",
    r"\(ref:[\w-]++\)([ ].*+\n)": lambda found: _marked(NonProse.CAPTIONS, found[1], "div"),
}
# The plugins for formulas and notes take quadratic time where these are left unclosed.
_INLINE: _Rules = {
    _DISPLAY: lambda found: _marked(NonProse.CODE, found[1]),
    r"\$(?!\s)((?:[^$\\]|\\.){1,2000}+)(?<!\s)\$(?!\d)": lambda found: _marked(
        NonProse.CODE, found[1]
    ),
    r"\^\[((?:[^\[\]]++|\[[^\[\]]*+\])++)\]": lambda found: _marked(NonProse.NOTES, found[1]),
    r"\[\^(?![^\]\s]{1,100}+\])": lambda found: found[0],
    _CITATION: lambda found: _marked(NonProse.CITATIONS, found[0]),
    r"\\@ref\([\w:./-]++\)|\{\{<[^<>\n]{1,500}+>\}\}": lambda _: "",
    rf"\{{[ ]*+(?:{_ATTRIBUTE}[ ]*+){{1,30}}+\}}": lambda _: "",
    r"`[^`]{1,2000}+`\{=\w++\}": lambda _: "",
    r"`\{\w++\}[ ]([^`]{1,2000}+)`": lambda found: _marked(NonProse.CODE, found[1]),
    r"(\\[A-Za-z]++)\*?(?:\[[^\[\]]{0,200}+\]){0,2}\{((?:[^{}]|\{[^{}]*+\}){0,2000}+)\}": _command,
    r"\\[(\[]((?=[^\n]{0,80}?[=^_]|\s*+\\[A-Za-z])(?:[^\\]|\\[^()\[\]]){1,2000}+)\\[)\]]": (
        lambda found: _marked(NonProse.CODE, found[1])
    ),
    r"\^([\w+−-]{1,20}+)\^": lambda found: f"<sup>{found[1]}</sup>",
    r"~(?<!~~)([\w+−-]{1,20}+)~": lambda found: found[1],
}
_IN_PAPERS: _Rules = {
    rf"(?<![\w/]){_KEY}(?:[ ]\[[^\[\]@]{{1,80}}+\](?![(\[]))?": (
        lambda found: _marked(NonProse.CITATIONS, found[0])
    )
}
_IN_NOTEBOOKS: _Rules = {r"`r\s([^`]{1,2000}+)`": lambda found: _marked(NonProse.CODE, found[1])}


@cache
def _renderer(is_notebook: bool, is_paper: bool) -> "MarkdownIt":
    """A renderer. Only in a paper is a bare @name a citation, and in a notebook `r x` code."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.attrs import attrs_plugin
    from mdit_py_plugins.deflist import deflist_plugin
    from mdit_py_plugins.footnote import footnote_plugin

    renderer = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    renderer.use(deflist_plugin).use(attrs_plugin, after=["span_close"], spans=True, allowed=[])
    renderer.use(footnote_plugin, inline=False, always_match_refs=True)
    renderer.add_render_rule("footnote_anchor", lambda *_: "")
    renderer.block.ruler.before(
        "table", "pandoc", partial(_block_rule, _compiled(_BLOCKS)), {"alt": ["paragraph"]}
    )
    rules = _INLINE | (_IN_PAPERS if is_paper else {}) | (_IN_NOTEBOOKS if is_notebook else {})
    renderer.inline.ruler.after("text", "pandoc", partial(_inline_rule, _compiled(rules)))
    renderer.core.ruler.after("block", "line_blocks", lambda state: _unbar(state.tokens))
    return renderer


def _compiled(rules: _Rules) -> _Compiled:
    """The rules with their patterns compiled."""
    # Without an alternative, each failed match would search the whole text for a literal part.
    return {regex.compile(rf"{form}|\Z\0"): render for form, render in rules.items()}


def _unbar(tokens: "list[Token]") -> None:
    """Take the bars off the lines of pandoc's line blocks, which hold verse."""
    for token in tokens:
        if token.type == "inline" and token.content.startswith("| "):
            token.content = regex.sub(r"(?m)^\|(?: ++|$)", "", token.content)


def _block_rule(rules: _Compiled, state: "StateBlock", line: int, end: int, silent: bool) -> bool:
    """Read the lines that one of `rules` matches, as a block rule of markdown-it does."""
    start = state.bMarks[line] + state.tShift[line]
    if silent and not state.src.startswith((":::", "\\begin", "$$"), start):
        return False  # Nothing else interrupts a paragraph.
    for pattern, render in rules.items():
        found = pattern.match(state.src, start, state.eMarks[end - 1] + 1)
        if found and (html := render(found)) is not None:
            if not silent:
                state.push("html_block", "", 0).content = html
                state.line = line + found[0].count("\n")
            return True
    return False


def _inline_rule(rules: _Compiled, state: "StateInline", silent: bool) -> bool:
    """Read the text that one of `rules` matches, as an inline rule of markdown-it does."""
    for pattern, render in rules.items() if state.src[state.pos] in "[\\{`^~@$-" else ():
        found = pattern.match(state.src, state.pos, state.posMax)
        if found and (html := render(found)) is not None:
            if not silent:
                state.push("html_inline", "", 0).content = html
            state.pos = found.end()
            return True
    return False


# Only its name shows that a file is Markdown, and it may well open with a tag.
FORMAT = FileFormat("Markdown", _SUFFIXES, str, lambda _, end: end in _SUFFIXES, read, priority=2)
