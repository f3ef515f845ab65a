"""The stream of a LaTeX document's tokens, with its macros expanded and its inputs read."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sudmad_bench.errors import InputError
from sudmad_bench.text.formats.latex.commands import COMMANDS, ENVIRONMENTS, command_of
from sudmad_bench.text.formats.latex.tokens import LITERAL, PARAGRAPH, InputFiles, tokenize

_END_OF_FILE = "\\end of file"
_ALLOWANCE, _ALLOWANCE_PER_CHARACTER = 500_000, 8
_CONDITIONAL = re.compile(
    r"\\if(?:true|false|x|num|dim|odd|[hvm]mode|inner|case|cat|defined|csname|eof|void|[hv]box"
    r"|pdf|(?:pdf|xe|lua)tex|(?:PDF|Xe|Lua)TeX|@\w+)?"
)
_PROGRAMMING = re.compile(
    r"\\(?:expandafter|csname|futurelet|catcode|loop|@if\w+|@startsection|ifx|ifnum|ifcase|ifdim)"
)
_PARAMETER = re.compile(r"#[1-9]")
_FAMILIES = {
    "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd": "_new_command",
    "NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand": "_new_document_command",
    "newenvironment renewenvironment": "_new_environment",
    "lstnewenvironment DefineVerbatimEnvironment": "_new_listing",
    "def gdef edef xdef": "_def",
    "let": "_let",
    "newif": "_new_switch",
    "else fi": "_end_branch",
    "input include subfile subfileinclude InputIfFileExists": "_input",
    "import subimport inputfrom subinputfrom includefrom subincludefrom": "_input",
    "usepackage RequirePackage": "_use_package",
    "endinput": "end_file",
}


class Macro(NamedTuple):
    """A user's command. If its first argument is optional, it has a `default`."""

    body: list[str]
    arguments: int = 0
    default: list[str] | None = None


class OpenFile(NamedTuple):
    """A file that is being read, and the subfolder in which its own inputs are sought first."""

    path: Path | None
    base: str


class Expander:
    """Yields a document's tokens, having obeyed its definitions, conditions and inputs.

    All work is counted against an allowance in proportion to the source, so that no macro and no
    unclosed brace can take more than linear time.
    """

    def __init__(self, text: str, source: str) -> None:
        self.files = InputFiles(source, len(text))
        self.macros: dict[str, Macro] = {}
        self.open_files = [OpenFile(self.files.main, "")]
        self.is_expanding = True
        self._switches = {"\\iftrue": True, "\\iffalse": False}
        self._pending: list[str] = []
        self._work = 0
        self._actions: dict[str, Callable[[str], None]] = {
            f"\\{name}": getattr(self, action)
            for names, action in _FAMILIES.items()
            for name in names.split()
        }
        self.push(list(tokenize(text)))

    def __iter__(self) -> Iterator[str]:
        while self._pending:
            token = self._pending.pop()
            if token[0] != "\\":
                yield token
            elif token == _END_OF_FILE:
                self.open_files.pop()
            elif token in self._actions:
                self._actions[token](token)
            elif token in self.macros:
                if self.is_expanding:
                    self.expand(self.macros[token])
            elif self._is_conditional(token):
                self._branch(token)
            elif (switch := re.fullmatch(r"\\(\w+)(true|false)", token)) and (
                f"\\if{switch[1]}" in self._switches
            ):
                self._switches[f"\\if{switch[1]}"] = switch[2] == "true"
            else:
                yield token

    @property
    def is_in_package(self) -> bool:
        """Whether the tokens come from a package."""
        return str(self.open_files[-1].path).endswith(".sty")

    def push(self, tokens: list[str]) -> None:
        """Put tokens back, to be read next."""
        self._spend(sum(map(len, tokens)) + 1)
        self._pending += reversed(tokens)

    def peek(self, ahead: int = 0) -> str:
        """A token that is still to come, or an empty string."""
        return self._pending[-1 - ahead] if ahead < len(self._pending) else ""

    def take(self, token: str) -> bool:
        """Remove `token`, and any space before it, if it comes next."""
        spaces = int(self.peek() == " " != token)
        if is_next := self.peek(spaces) == token:
            del self._pending[-1 - spaces :]
        return is_next

    def argument(self) -> list[str]:
        """Remove the next group, or else one command or character, and return its content."""
        self.take(" ")
        if self.take("{"):
            return self._until("}") or []
        if self.peek() in ("", "}", PARAGRAPH, _END_OF_FILE):
            return []
        token = self._pending.pop()
        if token[1:] and token[0] not in f"\\#{LITERAL}":
            self._spend(len(token) // 20)
            self._pending.append(token[1:])
            return [token[0]]
        return [token]

    def body(self) -> list[str]:
        """Remove the content of an environment with none inside it, and return it."""
        found = self._until("\\end")
        self.argument()
        return found or []

    def optional(self) -> list[str] | None:
        """Remove the next argument in square brackets and return it, if there is one."""
        if not self.take("["):
            return None
        if (found := self._until("]")) is None:
            self._pending.append("[")
        return found

    def name(self) -> str:
        """Remove the next argument, and return it as a name, with plain macros expanded."""
        tokens = self.argument()
        for _ in range(3):
            bodies = [self.macros[t].body if t in self.macros else [t] for t in tokens]
            for body in bodies:
                self._spend(sum(map(len, body)) // 3)
            tokens = [token for body in bodies for token in body]
        return "".join(token for token in tokens if token not in ("{", "}")).strip()

    def expand(self, macro: Macro) -> None:
        """Read a macro's arguments, and put its body in their place."""
        given = []
        if macro.default is not None:
            given.append(macro.default if (first := self.optional()) is None else first)
        given += [self.argument() for _ in range(macro.arguments - len(given))]
        values = {f"#{number}": value for number, value in enumerate(given, 1)}
        self._spend(1)
        for token in reversed(macro.body):
            self.push(values.get(token, [token[1:] if token.startswith("##") else token]))

    def end_file(self, _: str = "") -> None:
        """Pass over the rest of the file that is being read."""
        while self.peek() not in ("", _END_OF_FILE):
            self._pending.pop()

    def _spend(self, work: int) -> None:
        """Count work, and raise an `InputError` when the allowance is used up."""
        self._work += work
        if self._work > _ALLOWANCE + _ALLOWANCE_PER_CHARACTER * self.files.distinct_size:
            raise InputError(
                f"{self.files.source} has macros or inputs that expand without end, or very many"
                " unclosed brackets. Correct it, or give the PDF that it makes."
            )

    def _until(self, closer: str) -> list[str] | None:
        """Remove the tokens up to `closer` outside braces, or nothing if it never comes."""
        depth = 0
        for at, token in enumerate(reversed(self._pending)):
            if token == closer and not depth:
                found = self._pending[: -at - 1 : -1]
                del self._pending[-at - 1 :]
                return found
            depth += (token == "{") - (token == "}")
            if depth < 0 or token == _END_OF_FILE or (token == PARAGRAPH and closer == "]"):
                break
        self._spend(at if self._pending else 0)
        return None

    def _define(self, name: str, macro: Macro, *, is_new: bool) -> None:
        """Record a macro, unless it restyles a known command or is a program.

        A program is beyond this reader, so its arguments are read as an unknown command's are.
        """
        if name in macro.body or any(map(_PROGRAMMING.fullmatch, macro.body)):
            self.macros.pop(name, None)
        elif not command_of(name) or (is_new and name not in COMMANDS):
            self.macros[name] = macro

    def _signature(self) -> tuple[int, list[str] | None]:
        """Read the number of a definition's arguments, and the default of the first."""
        count = "".join(self.optional() or "0").strip()
        return int(count) if count in set("123456789") else 0, self.optional()

    def _new_command(self, command: str) -> None:
        r"""Obey \newcommand and its like."""
        self.take("*")
        name, signature = "".join(self.argument()).strip(), self._signature()
        macro = Macro(self.argument(), *signature)
        if command != "\\providecommand" or name not in self.macros:
            self._define(name, macro, is_new=command != "\\renewcommand")

    def _new_document_command(self, _: str) -> None:
        r"""Obey \NewDocumentCommand, if all the arguments are mandatory."""
        name, kinds, body = "".join(self.argument()).strip(), self.name(), self.argument()
        if not kinds.strip("m+ "):
            self._define(name, Macro(body, kinds.count("m")), is_new=True)

    def _new_environment(self, _: str) -> None:
        r"""Obey \newenvironment, unless it restyles a known one."""
        self.take("*")
        name, signature = self.name(), self._signature()
        opening, closing = self.argument(), self.argument()
        if name not in ENVIRONMENTS and not any(map(_PROGRAMMING.fullmatch, opening + closing)):
            self.macros[f"begin {name}"] = Macro(opening, *signature)
            self.macros[f"end {name}"] = Macro(closing)

    def _new_listing(self, _: str) -> None:
        """Note an environment that holds code."""
        name = self.name()
        for edge in ("begin", "end"):
            self.macros[f"{edge} {name}"] = Macro([f"\\{edge}", "{", "verbatim", "}"])
        self._signature()
        self.argument()
        self.argument()

    def _def(self, _: str) -> None:
        r"""Obey \def, if no other text stands between its parameters."""
        name, parameters = "".join(self.argument()), self._until("{")
        if parameters is not None:
            body = self._until("}") or []
            if all(map(_PARAMETER.fullmatch, parameters)):
                self._define(name, Macro(body, len(parameters)), is_new=False)

    def _let(self, _: str) -> None:
        r"""Obey \let, which gives one command the present meaning of another."""
        name = "".join(self.argument())
        self.take("=")
        other = "".join(self.argument())
        if other in self._switches:
            self._switches[name] = self._switches[other]
        elif other in self.macros:
            self._define(name, self.macros[other], is_new=False)
        elif command_of(other):
            self._define(name, Macro([other]), is_new=False)

    def _new_switch(self, _: str) -> None:
        r"""Obey \newif."""
        self._switches["".join(self.argument())] = False

    def _is_conditional(self, token: str) -> bool:
        r"""Whether a command opens a condition that \fi closes."""
        return token in self._switches or bool(_CONDITIONAL.fullmatch(token))

    def _branch(self, token: str) -> None:
        """Enter the branch of a condition that holds, or the first if that is not known."""
        holds = self._switches.get(token, True)
        if token == "\\ifdefined":
            holds = "".join(self.argument()) in self.macros
        elif token in ("\\if", "\\ifx"):
            first, second = self.argument(), self.argument()
            holds = self.macros.get("".join(first), first) == self.macros.get(
                "".join(second), second
            )
        elif token in ("\\ifnum", "\\ifdim"):
            for _ in range(4):
                if re.fullmatch(r"[\d<>=.-]+(?:pt)?|\\\w+", self.peek()) and self.peek() != "\\fi":
                    self._pending.pop()
        if not holds or token == "\\ifmmode":
            self._skip_to("\\else", "\\fi")

    def _end_branch(self, token: str) -> None:
        """Pass over the other branch, at the end of the one that was read."""
        if token == "\\else":
            self._skip_to("\\fi")

    def _skip_to(self, *ends: str) -> None:
        """Remove the tokens up to this condition's next of `ends`, if the file has one."""
        depth = 0
        for at, token in enumerate(reversed(self._pending)):
            if token in ends and not depth:
                del self._pending[-at - 1 :]
                return
            if token == _END_OF_FILE:
                break
            depth += self._is_conditional(token) - (token == "\\fi")
        self._spend(at if self._pending else 0)

    def _input(self, command: str) -> None:
        r"""Obey \input and its like."""
        base = self.open_files[-1].base
        self.take("*")
        if command.endswith(("import", "from")):
            base = str(Path(base if "sub" in command else "", self.name()))
        self.take(" ")
        is_bare = self.peek()[:1] not in ("", "{", "\\")
        name = (self._pending.pop() if is_bare else self.name()).strip('"')
        path = self.files.find([f"{name}.tex", name], [base, ""])
        if path and command.startswith("\\subfile"):
            base = str(path.parent)
        if path and all(path != file.path for file in self.open_files):
            self._open(path, base)
        elif not path and command != "\\InputIfFileExists":
            self.files.unread[name] = None

    def _use_package(self, _: str) -> None:
        """Read the definitions in the packages that lie beside the document."""
        self.optional()
        for name in self.name().split(","):
            path = self.files.find([f"{name.strip()}.sty"], [""])
            if path and path not in self.files.read and not self.is_expanding:
                self._open(path, "")

    def _open(self, path: Path, base: str) -> None:
        """Read a file next."""
        self.open_files.append(OpenFile(path, base))
        self.push([*tokenize(self.files.text(path)), " ", _END_OF_FILE])
