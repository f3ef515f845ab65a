"""A LaTeX source as tokens, and the files that it may input.

A token is a command with its backslash, a space, a paragraph's end, one special character, or a run
of others. Verbatim text is one token that starts with `LITERAL`.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from sudmad_bench.errors import InputError
from sudmad_bench.text.files import decode_bytes, read_bytes

PARAGRAPH = "\\par"
LITERAL = "\0"
MAX_CHARACTERS = 20_000_000
"""The most that a document and its inputs may hold together."""

_VERBATIM = (
    r"(?:[BL]?[Vv]erbatim(?:tab)?|lstlisting|minted|alltt|comment|filecontents|CCSXML"
    r"|S(?:input|output|code)|Code(?:Input|Output)|pycode|luacode)\*?"
)
# What pylatexenc's tokenizer would misread, since TeX changes its rules there, or read slowly.
_DIRECT = re.compile(
    rf"""
      (?P<plain> [^\\%${{}}\[\]\s~&\#*=]++ | [\[\]~&*=] | \#++\d? )
    | (?P<space> \s++ )
    | \\begin[ ]?\{{(?P<environment>{_VERBATIM})\}}
      (?P<block> (?s:.*?) ) (?: \\end[ ]?\{{(?P=environment)\}} | (?P<unclosed>\Z) )
    | \\(?:verb\*?|Verb|lstinline|mintinline(?=[\[{{]))(?![A-Za-z@])
      (?: \[[^\]\n]{{0,200}}\] )? (?: (?<=mintinline)\{{\w++\}} )?
      (?: \{{(?P<braced>[^}}\n]{{0,500}})\}} | (?P<mark>[^\s}}])(?P<code>.{{0,500}}?)(?P=mark) )
    | (?P<link> \\(?:url|href|path|doi|nolinkurl) )
      \{{(?P<address>[^{{}}\n\#][^{{}}\n]{{0,2000}})\}}
    | (?P<name> \\(?=[A-Za-z]*+(?:@|[^\0-\x7f]))[A-Za-z@]++ )
    """,
    re.VERBOSE,
)
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE_END = re.compile(r"\r\n?")
_MARGIN = re.compile(r"(?m)^[ \t]+")
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "!`": "¡", "?`": "¿", "`": "‘", "'": "’"}
_LIGATURE = re.compile("|".join(map(re.escape, _LIGATURES)))
_GERMAN = dict(zip("aouAOUs`'<>-|", [*"äöüÄÖÜß„“«»", "", ""], strict=True))


def tokenize(text: str) -> Iterator[str]:
    """The tokens of a source, without its comments."""
    text = _MARGIN.sub("", _CONTROLS.sub(" ", _LINE_END.sub("\n", text)))
    walker = LatexWalker(text, LatexContextDb())
    state, at = walker.make_parsing_state(), 0
    while at < len(text):
        if found := _DIRECT.match(text, at):
            at = found.end()
            yield from _direct_tokens(found)
            continue
        try:
            token = walker.get_token(at, environments=False, parsing_state=state)
        except LatexWalkerEndOfStream:
            return
        at = token.pos + token.len
        if token.tok == "macro":
            yield "\\" + (token.arg.strip() or " ")
        elif token.tok != "comment":
            yield token.arg


def _direct_tokens(found: re.Match[str]) -> list[str]:
    """The tokens of a match of `_DIRECT`."""
    if found["space"]:
        return [PARAGRAPH if found[0].count("\n") > 1 else " "]
    if name := found["environment"]:
        end = ["\\end", "{", name, "}"] if found["unclosed"] is None else []
        return ["\\begin", "{", name, "}", LITERAL + found["block"], *end]
    if found["link"]:
        return [found["link"], "{", LITERAL + found["address"], "}"]
    if found["plain"] or found["name"]:
        return [found[0]]
    code = found["braced"] or found["code"] or ""
    # A mere name is a word of its sentence, as it is in every other format.
    return (
        [LITERAL + code]
        if re.fullmatch(r"\w[\w.]*", code)
        else ["\\verb", "{", LITERAL + code, "}"]
    )


def printed(token: str, is_german: bool = False) -> str:
    """A token that is no command as it prints, with TeX's quotes and dashes and babel's umlauts."""
    if token.startswith(LITERAL):
        return token[1:]
    if is_german:
        token = re.sub('".', lambda found: _GERMAN.get(found[0][1], found[0]), token)
    return token if token.isalnum() else _LIGATURE.sub(lambda found: _LIGATURES[found[0]], token)


class InputFiles:
    """The files that a document may input, which are those in or under its own folder."""

    def __init__(self, source: str, size: int) -> None:
        self.source, self.size, self.distinct_size = source, 0, size
        self.read: set[Path] = set()
        self.unread: dict[str, None] = {}
        self._texts: dict[Path, str] = {}
        # Standard input has no suffix, and a member of an archive is no file.
        on_disk = Path(source).suffix and os.path.isfile(source)  # noqa: PTH113 - Path's can raise.
        self.main = Path(os.path.realpath(source)) if on_disk else None
        self.folder = Path(os.path.realpath(Path(source).parent))
        self._count(size)

    def find(self, names: list[str], bases: list[str]) -> Path | None:
        """The first of `names` that may be read, from the first of the subfolders `bases`."""
        for base in bases if self.main else ():
            for name in names:
                path = Path(os.path.realpath(self.folder / base / name.replace(LITERAL, "")))
                if path.is_relative_to(self.folder) and os.path.isfile(path):  # noqa: PTH113
                    parts = path.relative_to(self.folder).parts
                    return None if any(part.startswith(".") for part in parts) else path
        return None

    def text(self, path: Path) -> str:
        """The text of a file that `find` gave."""
        if path not in self._texts:
            self._texts[path] = decode_bytes(read_bytes(path), str(path)).text
            self.read.add(path)
            self.distinct_size += len(self._texts[path])
        self._count(len(self._texts[path]))
        return self._texts[path]

    def _count(self, size: int) -> None:
        """Add to the characters read, and raise an `InputError` beyond the limit."""
        self.size += size
        if self.size > MAX_CHARACTERS:
            raise InputError(
                f"{self.source} and the files that it inputs hold more than"
                f" {MAX_CHARACTERS // 10**6} million characters. Give its parts one by one."
            )
