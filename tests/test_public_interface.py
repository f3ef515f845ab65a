"""What users' programs rely on. Lines may be added to public_interface.txt, and never changed.

To record additions: python tests/test_public_interface.py
"""

import dataclasses
import importlib
import inspect
import tempfile
from pathlib import Path

import typer.main

import sudmad_bench as sb
from sudmad_bench import hookspecs
from sudmad_bench.cli import app
from sudmad_bench.components import KINDS
from sudmad_bench.plugin.parameters import default_parameters
from sudmad_bench.plugin.registry import HOOKS, Registry
from sudmad_bench.store.lifecycle import open_database

SNAPSHOT = Path(__file__).with_name("public_interface.txt")
MODULES = [
    "labels",
    "testing",
    "text.account",
    "text.counts",
    "text.files",
    "text.manuscript",
    "text.names",
    "text.sentences",
    "text.tokens",
]


def describe(name, thing):
    yield name
    if inspect.isfunction(thing):
        for position, argument in enumerate(inspect.signature(thing).parameters.values()):
            place = "keyword" if argument.kind is argument.KEYWORD_ONLY else f"position {position}"
            default = "" if argument.default is argument.empty else f" = {argument.default!r}"
            yield f"{name}({argument.name}{default}): {place}"
    elif inspect.isclass(thing):
        if dataclasses.is_dataclass(thing):
            for position, field in enumerate(dataclasses.fields(thing)):
                yield f"{name}.{field.name}: field {position}"
        yield from (f"{name}.{field}" for field in getattr(thing, "model_fields", ()))
        for member, value in vars(thing).items():
            if member == "__init__" and not dataclasses.is_dataclass(thing):
                yield from describe(name, value)
            elif not member.startswith(("_", "model_", "set_")):
                yield from describe(f"{name}.{member}", value)


def command_lines(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in parameter.opts)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {word}", subcommand)


def current_interface(db):
    for name in sb.__all__:
        yield from describe(f"sb.{name}", getattr(sb, name))
    for path in MODULES:
        module = importlib.import_module(f"sudmad_bench.{path}")
        for name, thing in vars(module).items():
            own = getattr(thing, "__module__", None) == module.__name__
            if name in getattr(module, "__all__", [name] if own and name[0] != "_" else []):
                yield from describe(f"{module.__name__}.{name}", thing)
    for hook in HOOKS.values():
        yield from describe(f"hook {hook}", getattr(hookspecs, hook))
    registry = Registry.discover()
    for kind in KINDS:
        for name, declared in registry.classes(kind).items():
            if registry.origin(declared).startswith("sudmad-bench "):
                yield f"{kind} {name}"
                yield from (f"{kind} {name}[{key}]" for key in default_parameters(declared))
    yield from command_lines("sudmad-bench", typer.main.get_command(app))
    with open_database(db, create=True):
        for view in ("results", "predicted_runs", "true_runs", "displaced_trials"):
            columns = sb.query(f"SELECT * FROM {view}", db).columns
            yield from (f"view {view}.{column}: column {n}" for n, column in enumerate(columns))


def test_nothing_released_has_gone_and_nothing_new_is_unrecorded(db):
    recorded, current = set(SNAPSHOT.read_text().splitlines()), set(current_interface(db))
    assert recorded - current == set(), "this would break users' programs"
    assert current - recorded == set(), "if these are meant to last, record them"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        lines = {*SNAPSHOT.read_text().splitlines(), *current_interface(f"{folder}/r.db")}
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)))
