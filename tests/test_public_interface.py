"""What users' programs rely on, which is what the docs show and no more.

A line of public_interface.txt goes or changes only with an upgrade step in CHANGELOG.md. To record
what the docs now show: python tests/test_public_interface.py
"""

import dataclasses
import importlib
import inspect
import re
import tempfile
from pathlib import Path

import typer.main

import sudmad_bench as sb
from sudmad_bench import hookspecs
from sudmad_bench.cli import app
from sudmad_bench.components import KINDS, Component
from sudmad_bench.plugin.parameters import default_parameters
from sudmad_bench.plugin.registry import HOOKS, Registry
from sudmad_bench.store.lifecycle import open_database

SNAPSHOT = Path(__file__).with_name("public_interface.txt")
ROOT = Path(__file__).parents[1]
MODULES = [
    "testing",
    "text.counts",
    "text.files",
    "text.manuscript",
    "text.sentences",
    "text.tokens",
]
# docs/plugins.md sends its reader to these two files, so their members count as shown.
LINKED = ("sudmad_bench.components", "sudmad_bench.model")


def words_shown():
    """The words in the code of the user docs, and in the packages that `plugins new` writes."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages if page.name != "architecture.md")
    code = re.findall(r"^```.*?^```|`[^`\n]+`", text, re.M | re.S)
    code += [file.read_text("utf-8") for file in ROOT.glob("sudmad_bench/plugin/**/*.jinja")]
    return {*re.findall(r"[\w-]+", "\n".join(code))}


def describe(name, thing, shown):
    """Yield a line for a name, and for each argument, field or member of it that is shown."""
    yield name
    shown = (lambda word: True) if getattr(thing, "__module__", "") in LINKED else shown
    if inspect.isfunction(thing):
        for position, argument in enumerate(inspect.signature(thing).parameters.values()):
            place = "keyword" if argument.kind is argument.KEYWORD_ONLY else f"position {position}"
            default = "" if argument.default is argument.empty else f" = {argument.default!r}"
            is_named = argument.name != "self" and argument.kind is not argument.VAR_KEYWORD
            if is_named and (shown(argument.name) or not default):
                yield f"{name}({argument.name}{default}): {place}"
    elif inspect.isclass(thing):
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        yield from (f"{name}.{f.name}: field {n}" for n, f in enumerate(fields) if shown(f.name))
        for member, value in vars(thing).items():
            if member == "__init__" and not fields and not issubclass(thing, Component):
                yield from describe(name, value, shown)
            elif member[0] != "_" and member not in [f.name for f in fields] and shown(member):
                yield from describe(f"{name}.{member}", value, shown)


def command_lines(name, command, shown):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in parameter.opts if flag[0] == "-" and shown(flag))
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {word}", subcommand, shown) if shown(word) else ()


def interface(db, shown):
    """Yield a line for each part of the interface whose name is `shown`."""
    for name in sb.__all__:
        if shown(name) or getattr(getattr(sb, name), "__module__", "") in LINKED:
            yield from describe(f"sb.{name}", getattr(sb, name), shown)
    for path in MODULES:
        module = importlib.import_module(f"sudmad_bench.{path}")
        for name, thing in vars(module).items():
            is_own = getattr(thing, "__module__", "").startswith(module.__name__)
            if is_own and inspect.isfunction(thing) and shown(name):
                yield from describe(f"{module.__name__}.{name}", thing, shown)
    yield from (f"hook {hook}" for hook in HOOKS.values() if hasattr(hookspecs, hook))
    registry = Registry.discover()
    for kind in KINDS:
        for name, declared in registry.classes(kind).items():
            if registry.origin(declared).startswith("sudmad-bench ") and shown(name):
                yield f"{kind} {name}"
                yield from (f"{kind} {name}[{p}]" for p in default_parameters(declared) if shown(p))
    yield from command_lines("sudmad-bench", typer.main.get_command(app), shown)
    with open_database(db, create=True):
        for view in ("results", "predicted_runs", "true_runs", "displaced_trials"):
            columns = sb.query(f"SELECT * FROM {view}", db).columns
            yield from (f"view {view}.{column}: column {n}" for n, column in enumerate(columns))


def test_nothing_released_has_gone_and_the_list_is_what_the_docs_show(db):
    recorded = set(SNAPSHOT.read_text().splitlines())
    assert recorded - set(interface(db, bool)) == set(), "this would break users' programs"
    shown = set(interface(db, words_shown().__contains__))
    assert shown - recorded == set(), "the docs show these, so record them"
    assert recorded - shown == set(), "the docs no longer show these"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        lines = set(interface(f"{folder}/r.db", words_shown().__contains__))
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)))
