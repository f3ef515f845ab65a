"""Makes the manual's two reference pages from the help texts and docstrings of the code."""

import ast
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterable, Iterator
from enum import EnumType
from itertools import pairwise
from typing import Any, get_args

import typer.main

import sudmad_bench as sb
from sudmad_bench.cli import app

NOTICE = "<!-- Made from the code by docs/refresh.py. Do not edit. -->"
OTHER_NAMES = [
    "text.manuscript.read_manuscript",
    "text.manuscript.Manuscript",
    "text.files.read_text",
    "text.sentences.split_sentences",
    "text.tokens.tokenize",
    "text.counts.count_tokens",
    "model.Explanation",
    "model.Habit",
    "model.Stability",
    "model.Boundary",
    "model.SuspectTest",
    "report.paper.tables.PaperTable",
    "testing.check",
    "testing.run_checks",
]


def prose(text: str | None) -> str:
    """Return a help text or docstring as Markdown, with only its `code` and lists as markup."""
    pieces = re.split(r"(`[^`]+`|^    .*)", inspect.cleandoc(text or ""), flags=re.MULTILINE)
    pieces[::2] = (re.sub(r"([*<|$]|\[(?=.*\]\())", r"\\\1", piece) for piece in pieces[::2])
    return "".join(pieces)


def page(title: str, introduction: str, blocks: Iterable[str]) -> str:
    """Return a whole page."""
    return "\n\n".join(filter(None, [f"# {title}", NOTICE, introduction, *blocks])) + "\n"


def commands() -> str:
    """Return the page of every command and option."""
    return page(
        "Commands",
        "`sudmad-bench COMMAND --help` prints the same help in a terminal, and"
        " `sudmad-bench --version` prints the version.",
        _command([], typer.main.get_command(app)),
    )


def _command(words: list[str], command: Any) -> Iterator[str]:
    """Yield the description of a command, or of each that is below it."""
    for word, inner in getattr(command, "commands", {}).items():
        yield from _command([*words, word], inner)
    if not hasattr(command, "commands"):
        declared = inspect.signature(command.callback).parameters
        typed = {p: _usage(p, declared[p.name].annotation) for p in command.params}
        arguments = [typed[p] for p in typed if p.param_type_name == "argument"]
        yield f"## {' '.join(words)}"
        yield prose(command.help)
        yield f"```text\n{' '.join(['sudmad-bench', *words, *arguments])} [OPTIONS]\n```"
        yield "\n".join(f"- `{typed[p]}`: {prose(p.help)}{_default(p)}" for p in typed)


def _usage(parameter: Any, annotation: Any) -> str:
    """Return an argument or option as it is typed."""
    value = parameter.metavar or "|".join(_choices(annotation)) or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value if parameter.required else f"[{value.strip('[]')}]"
    flags = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {value}"


def _choices(annotation: Any) -> list[str]:
    """Return the values of any enumeration within a type."""
    if isinstance(annotation, EnumType):
        return list(annotation)
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _default(parameter: Any) -> str:
    """Return the sentence that gives an option's default, or says that it has to be given."""
    if parameter.required:
        return " Required." * (parameter.param_type_name == "option")
    default = getattr(parameter.default, "value", parameter.default)
    return "" if default is None or isinstance(default, bool) else f" Default: `{default}`."


def python() -> str:
    """Return the page of the public functions and classes."""
    public = {f"sb.{name}": getattr(sb, name) for name in sb.__all__}
    others = {f"sudmad_bench.{name}" for name in OTHER_NAMES}
    sections = {
        "Functions": {n: f for n, f in public.items() if inspect.isfunction(f)},
        "Classes": {n: c for n, c in public.items() if inspect.isclass(c)},
        "Other modules": {n: pkgutil.resolve_name(n) for n in sorted(others)},
    }
    blocks = []
    for title, things in sections.items():
        blocks.append(f"## {title}")
        for name, thing in things.items():
            [node] = ast.parse(inspect.getsource(thing)).body
            blocks += [f"### `{name}`", *_definition(node)]
    return page(
        "Python",
        "The names that start with `sb.` need `import sudmad_bench as sb`. Besides those below,"
        " `sb.UNASSIGNED` is the label of a sentence that has no author, and `sb.hookimpl` marks"
        " the function by which a [plugin](plugins.md) offers its components.\n\n"
        "An argument means the same as the [command's option](commands.md) of that name. `db` is an"
        " SQLite file or a PostgreSQL URL, and by default is the one that the commands use."
        " `plugins` lists one-file plugins. A function that reads stored trials takes `corpus` to"
        " say where their corpus is, if it has moved.",
        blocks,
    )


def _definition(node: Any) -> Iterator[str]:
    """Yield the signature and docstring of a function, or of a class and its public members."""
    yield f"```python\n{_signature(node)}\n```"
    yield prose(ast.get_docstring(node))
    # The methods of an `Experiment` serve only the framework.
    if isinstance(node, ast.ClassDef) and node.name != "Experiment":
        members = []
        for member, after in pairwise([*node.body, None]):
            if isinstance(member, ast.AnnAssign) and isinstance(after, ast.Expr):
                members.append((ast.unparse(member.target), after.value.value))
            elif isinstance(member, ast.FunctionDef):
                members.append((_call(member), ast.get_docstring(member)))
        yield "\n".join(
            f"- `{name}`: {prose(' '.join(text.split()))}"
            for name, text in members
            if text and name[0] != "_"
        )


def _signature(node: Any) -> str:
    """Return the head of a function, or of a class with its fields or its constructor."""
    if isinstance(node, ast.FunctionDef):
        return textwrap.fill(_call(node), 96, subsequent_indent="    ")
    bases = f"({', '.join(map(ast.unparse, node.bases))})" * bool(node.bases)
    lines = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
    lines = [line for line in lines if line[0] != "_"]
    lines += [_call(each) for each in node.body if getattr(each, "name", "") == "__init__"]
    return "\n    ".join([f"class {node.name}{bases}", *lines])


def _call(function: ast.FunctionDef) -> str:
    """Return a function's name, arguments and result. A property has no arguments."""
    for argument in ast.walk(function.args):
        argument.annotation = None  # Most of them are aliases that mean nothing to a user.
    is_property = any("property" in ast.unparse(each) for each in function.decorator_list)
    arguments = "" if is_property else f"({ast.unparse(function.args)})"
    return f"{function.name}{arguments} -> {ast.unparse(function.returns)}"


PAGES = {"commands.md": commands, "api.md": python}
