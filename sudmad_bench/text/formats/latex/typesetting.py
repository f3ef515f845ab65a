"""Turning a LaTeX document's tokens into a tree of elements, each with its role."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from lxml import etree

from sudmad_bench.text.extract import Extract, Kept, NonProse
from sudmad_bench.text.formats.latex import commands
from sudmad_bench.text.formats.latex.bibliography import Bibliography
from sudmad_bench.text.formats.latex.commands import ACCENTS, DISPLAY, FORMULA, SYMBOLS, Markup
from sudmad_bench.text.formats.latex.expansion import Expander, Macro
from sudmad_bench.text.formats.latex.numbering import Numbering
from sudmad_bench.text.formats.latex.tokens import PARAGRAPH, printed, tokenize
from sudmad_bench.text.markup import Element, ExtractBuilder, Flow, HeadingRole, Omitted, Role

_MATHEMATICS = {
    "$": ("$", FORMULA),
    "\\(": ("\\)", FORMULA),
    "$$": ("$$", DISPLAY),
    "\\[": ("\\]", DISPLAY),
}
_CLOSE_ENVIRONMENT = "\\close environment"
_NUMBER = re.compile(r"\d[\d.,]*")
_LENGTH = re.compile(r"-?[\d.]+(?:true)?(?:pt|em|ex|cm|mm|in|bp|pc|fil+)?")
_SETTING = re.compile(rf"{_LENGTH.pattern}(?<=[a-z])|\S*(?:\w[:_/=]\w|\\\w+(?:width|skip))\S*")
_TAKES_LENGTH = re.compile(
    r"\\(?:\w*(?:skip|penalty)|kern|looseness|parindent|itemsep|tabcolsep|[hv]size|[hv]fuzz)"
)
_DECLARATION = re.compile(
    r"\\(?:(?:Declare|Define|Set|At)[A-Z]\w+|\w+setup|\w*new\w*(?:macro|entry|environment|box|style)"
    r"|title(?:format|spacing))"
)
_GERMAN = re.compile(r"(?m)^\\(?:usepackage|documentclass)[^%\n]{0,200}\bn?german\b")
_SUBFLOATS = ("\\end{subfigure}", "\\end{subtable}")
_MOST_NAMED, _DEEPEST_HEADING = 5, 50


class OpenScope(NamedTuple):
    """A group, environment or formula that is open, and what closes it."""

    closer: str
    role: Role | None


class Typesetter:
    """Reads a document. Commands that it does not know vanish, and their arguments are text."""

    def __init__(self, text: str, source: str) -> None:
        self.tokens = Expander(text, source)
        self._is_german = bool(_GERMAN.search(text))
        for name, (body, arguments) in commands.SHORTHANDS.items():
            default: list[str] | None = [] if arguments else None
            self.tokens.macros[name] = Macro(list(tokenize(body)), arguments, default)
        self.numbering, self._works = Numbering(), Bibliography(self.tokens.files)
        self._tree = etree.TreeBuilder()
        self._roles: dict[Role, str] = {}
        self._scopes: list[OpenScope] = []
        self._closers: Counter[str] = Counter()
        self._references: list[tuple[Element, str, str]] = []
        self._unclosed: dict[str, None] = {}
        self._abstract: list[str] = []
        self._last = self._space = ""
        self._float = "figure"
        self._open("end of source", Flow.PARAGRAPH)
        for token in self.tokens:
            self._read(token)
        self._close("end of source")

    def extract(self, keep: Kept) -> Extract:
        """The document's text."""
        for element, command, keys in self._references:
            is_cited = commands.NARRATIVE.fullmatch(command)
            printed_as = self._works.citation(keys) if is_cited else None
            element.text = printed_as or self.numbering.reference(command, keys)
        roles = {tag: role for role, tag in self._roles.items()}
        builder = ExtractBuilder(keep)
        builder.add(self._tree.close(), lambda element: roles[element.tag])
        problems = {
            "Some inputs were not read, as they are not files in or under the document's folder": (
                list(self.tokens.files.unread)
            ),
            "Text may be missing, as the source lacks a closing": list(self._unclosed),
        }
        return builder.build(
            [
                f"{problem}: {', '.join(names[:_MOST_NAMED])}{' …' * (len(names) > _MOST_NAMED)}."
                for problem, names in problems.items()
                if names
            ]
        )

    def _read(self, token: str) -> None:
        """Act on one token."""
        if token in ("\\documentclass", "\\documentstyle"):
            self.tokens.optional()
            self.tokens.argument()
            self._open("preamble", Omitted(NonProse.METADATA, Flow.PARAGRAPH))
            self.tokens.is_expanding = False
        elif token in ("\\newtheorem", "\\numberwithin", "\\counterwithin", "\\setcounter"):
            self._declare_counter(token)
        elif token in ("\\bibliography", "\\addbibresource", "\\bibitem"):
            label = "".join(self.tokens.optional() or ())
            self._works.declare(token, label, self.tokens.name())
        elif not self.tokens.is_expanding:
            self._read_preamble(token)
        elif token in ("{", "\\bgroup"):
            self._open("}", None)
        elif token in ("}", "\\egroup", "\\)", "\\]"):
            self._close("}" if token == "\\egroup" else token)
        elif token in _MATHEMATICS:
            self._mathematics(token)
        elif token[0] == "\\":
            self._command(token)
        elif token in (" ", "~") and commands.command_of(self.tokens.peek()) is commands.CITATION:
            self._space = " "  # It goes with the citation, or it would be left before a comma.
        else:
            self._write(" " if token in ("~", "&") else printed(token, self._is_german))

    def _read_preamble(self, token: str) -> None:
        """Count a token before the document begins. Some classes have the abstract there."""
        tokens = self.tokens
        environment = tokens.name() if token == "\\begin" else ""
        if environment == "document":
            self._close("preamble")
            tokens.is_expanding = True
            self._open("\\end{document}", Flow.PARAGRAPH)
            tokens.push([*self._abstract, PARAGRAPH])
        elif environment == "abstract" or token in ("\\abstract", "\\Abstract"):
            self._abstract = tokens.body() if environment else tokens.argument()
        elif not tokens.is_in_package:
            self._write(" " if token[0] in "\\{}[]" else printed(token))

    def _command(self, name: str) -> None:
        """Act on a command in the document."""
        tokens = self.tokens
        if name == PARAGRAPH:
            if self._scopes[-1].closer in ("$", "$$"):  # TeX too ends a formula here.
                self._unclosed["$"] = None
                self._close(self._scopes[-1].closer)
            self._mark(Flow.PARAGRAPH)
        elif name == "\\begin":
            self._begin(tokens.name())
        elif name == "\\end":
            self._end(tokens.name())
        elif name == _CLOSE_ENVIRONMENT:
            self._close(tokens.name())
        elif name in ("\\\\", "\\newline", "\\item"):
            self._new_line(name)
        elif name == "\\label":
            self.numbering.labels[tokens.name()] = self.numbering.current
        elif name == "\\appendix":
            self.numbering.begin_appendix()
        elif name in ("\\nonumber", "\\notag"):
            self.numbering.counts["equation"] -= 1
        elif name == "\\xspace":
            self._write(" " * (tokens.peek()[:1] not in "{}.,;:!?')/-"))
        elif markup := commands.command_of(name):
            self._known(name, markup)
        elif name in ACCENTS:
            letters = tokens.name().replace("\\", "")
            self._write(unicodedata.normalize("NFC", letters[:1] + ACCENTS[name]) + letters[1:])
        elif name in SYMBOLS:
            self._write(SYMBOLS[name])
        else:
            self._unknown(name)

    def _known(self, name: str, markup: Markup) -> None:
        """Read a known command's settings, and open the argument that holds its text."""
        tokens = self.tokens
        is_starred = tokens.take("*")
        if markup.role and (markup is commands.REFERENCE or commands.NARRATIVE.fullmatch(name)):
            self._skip_settings(0)
            self._write("")
            self._references.append((self._mark(markup.role), name, tokens.name()))
            return
        is_in_part = any(self._closers[end] for end in _SUBFLOATS)
        if name in ("\\subfloat", "\\subfigure") or (name == "\\caption" and is_in_part):
            self.numbering.step_part(self._float)
        elif not is_starred and name[1:] in (*commands.SECTIONS, "caption"):
            self.numbering.step(self._float if name == "\\caption" else name[1:])
        self._skip_settings(markup.settings)
        if markup.role is None:
            return
        while tokens.optional() is not None:
            pass
        if name.endswith("cites"):
            while tokens.argument() and tokens.peek() in ("[", "{"):
                self._skip_settings(0)
            tokens.push(["{", name[1:], "}"])
        if not tokens.take("{"):
            tokens.push([*tokens.argument(), "}"])
        # Only a source with unclosed braces is so deep, and each title would hold all the rest.
        is_runaway = isinstance(markup.role, HeadingRole) and len(self._scopes) > _DEEPEST_HEADING
        self._open("}", None if is_runaway else markup.role)

    def _skip_settings(self, count: int) -> None:
        """Pass over some arguments, and the optional ones before each."""
        for _ in range(max(count, 1)):
            while self.tokens.optional() is not None:
                pass
            if count:
                self.tokens.argument()

    def _unknown(self, name: str) -> None:
        """Pass over those arguments of an unknown command that look like settings."""
        tokens = self.tokens
        self._write(" " * (self._scopes[-1].role in (FORMULA, DISPLAY)))
        if _TAKES_LENGTH.fullmatch(name) or tokens.peek() == "=":
            tokens.take("=")
            while _LENGTH.fullmatch(tokens.peek()) or tokens.peek() in ("plus", "minus"):
                tokens.take(tokens.peek())
                tokens.take(" ")
        if name[1:].isalpha():
            tokens.take("*")
        while _DECLARATION.fullmatch(name) and tokens.peek() in ("{", "["):
            self._skip_settings(1)
        option = tokens.optional() if tokens.peek() == "[" else None
        if option is not None and tokens.peek() not in ("{", "[") and "=" not in option:
            tokens.push(["[", *option, "]"])
        while tokens.peek() == "{" and "}" in map(tokens.peek, range(2, 5)):
            argument = tokens.argument()
            text = "".join(argument)
            if len(text) > 100 or not _SETTING.fullmatch(text):
                tokens.push(["{", *argument, "}"])
                break

    def _begin(self, full_name: str) -> None:
        """Open an environment."""
        tokens, name = self.tokens, full_name.rstrip("*")
        closer = f"\\end{{{full_name}}}"
        if macro := tokens.macros.get(f"begin {full_name}"):
            self._open(closer, Flow.PARAGRAPH)
            tokens.expand(macro)
            return
        markup = commands.environment_of(name)
        if name in self.numbering.theorems:
            self.numbering.step(*self.numbering.theorems[name])
        elif full_name in commands.NUMBERED_FORMULAS:
            self.numbering.step("equation")
        elif name.endswith(("figure", "table", "algorithm", "listing")):
            self._float = "figure" if "figure" in name else "table" if "table" in name else name
        elif name == "enumerate":
            self.numbering.counts["item"] = 0
        self._open(closer, markup.role if markup else Flow.PARAGRAPH)
        self._skip_settings(markup.settings if markup else 0)
        if not markup and tokens.peek() == "{" and tokens.peek(1)[:1] != "\\":
            tokens.push(["\\paragraph"])  # Its argument is a title or a setting.

    def _end(self, name: str) -> None:
        """Close an environment, after the closing text of one that the user defined."""
        closer = f"\\end{{{name}}}"
        if macro := self.tokens.macros.get(f"end {name}"):
            self.tokens.push([_CLOSE_ENVIRONMENT, "{", closer, "}"])
            self.tokens.expand(macro)
            return
        self._close(closer)
        if name == "document":
            self.tokens.end_file()

    def _new_line(self, name: str) -> None:
        """Start a line, or an item of a list without its label."""
        self.tokens.take("*")
        label = self.tokens.optional() if name == "\\item" or self.tokens.peek() == "[" else None
        environment = self._scopes[-1].closer[5:-1]
        if environment in commands.NUMBERED_ROWS:
            self.numbering.step("equation")
        elif environment == "enumerate" and name == "\\item":
            self.numbering.step("item")
        self._mark(Flow.PARAGRAPH if name == "\\item" else Flow.BREAK)
        if label and name == "\\item":
            self.tokens.push(["\\paragraph", "{", *label, "}"])

    def _mathematics(self, token: str) -> None:
        """Open or close a formula. A plain number is text, and so is a stop at a formula's end."""
        tokens, innermost = self.tokens, self._scopes[-1].closer
        if innermost == token or (innermost, token) == ("$", "$$"):
            stop = self._last[-1:] if innermost == "$" else ""
            self._close(innermost)
            self._write(stop if stop in ".,;" and not self._last.endswith("..") else "")
            tokens.push(["$"] * (innermost != token))
        elif token == "$" == tokens.peek(1) and _NUMBER.fullmatch(number := tokens.peek()):
            tokens.take(number)
            tokens.take("$")
            self._write(number)
        else:
            self._open(*_MATHEMATICS[token])

    def _declare_counter(self, command: str) -> None:
        """Note a new kind of theorem, a counter's value, or the division in which it restarts."""
        tokens, numbering = self.tokens, self.numbering
        is_starred = tokens.take("*")
        name, shared, value = tokens.name(), "".join(tokens.optional() or ()), tokens.name()
        if command == "\\setcounter":
            numbering.counts[name] = int(value) if re.fullmatch("[0-9]{1,6}", value) else 0
        elif command != "\\newtheorem":
            numbering.within[name] = value
        elif not is_starred:
            numbering.theorems[name] = shared or name, value
            numbering.within.setdefault(name, "".join(tokens.optional() or ()))

    def _write(self, text: str) -> None:
        """Append text to the open element."""
        self._tree.data(self._space + text)
        self._space = ""
        self._last = text if text.strip() else self._last

    def _tag(self, role: Role) -> str:
        """The tag of the elements that have a role."""
        return self._roles.get(role) or self._roles.setdefault(role, f"role{len(self._roles)}")

    def _mark(self, role: Role) -> Element:
        """Append an empty element."""
        self._tree.start(self._tag(role), {})
        return self._tree.end(self._tag(role))

    def _open(self, closer: str, role: Role | None) -> None:
        """Open a scope, which is an element if it has a role."""
        self._scopes.append(OpenScope(closer, role))
        self._closers[closer] += 1
        if role:
            self._last = ""
            self._tree.start(self._tag(role), {})

    def _close(self, closer: str) -> None:
        """Close the innermost scope that `closer` closes, if any, and all those within it."""
        unclosed: dict[str, None] = {}
        while self._closers[closer]:
            scope = self._scopes.pop()
            self._closers[scope.closer] -= 1
            if scope.role:
                self._tree.end(self._tag(scope.role))
            if scope.closer == closer:
                # Within what is left out anyway, such as code with a lone $, no prose is lost.
                self._unclosed |= {} if isinstance(scope.role, Omitted) else unclosed
                return
            if isinstance(scope.role, Omitted):
                unclosed[scope.closer.replace("preamble", "\\begin{document}")] = None
