"""`plugins new`: an installable package, from the templates beside this module."""

import importlib.util
import re
from pathlib import Path

import jinja2

from sudmad_bench.errors import InputError
from sudmad_bench.plugin.registry import HOOKS, Registry


def write_package(
    name: str, kind: str, parent: Path, registry: Registry, trained: bool = False
) -> list[Path]:
    """Write the new folder `parent / name`, and return its files. Nothing is ever overwritten."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(
            f"'{name}' cannot name a package. Start with a letter, and use only ASCII letters,"
            " digits and single hyphens, as in my-method."
        )
    if trained and kind != "decomposer":
        raise InputError(f"Only a decomposer is trained, not a {kind}. Drop --trained.")
    words = re.split("[-_]", name.lower())
    module = "_".join(["sudmad", *words])
    folder = parent / name
    if folder.exists():
        raise InputError(f"{folder} already exists. Choose another name, or move it away.")
    if name.casefold() in map(str.casefold, registry.classes(kind)):
        raise InputError(f"There is already a {kind} called '{name}'. Choose another name.")
    if importlib.util.find_spec(module):
        raise InputError(f"The module {module} is already installed. Choose another name.")
    title = "".join(map(str.capitalize, words))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    templates.globals.update(
        name=name,
        kind=str(kind),
        trained=trained,
        module=module,
        hook=HOOKS[kind],
        # These would be a keyword, or hide a name that the templates import.
        title=title + kind.capitalize() if title in ("None", "True", "False", "Path") else title,
    )
    files = {
        folder / "pyproject.toml": "pyproject.toml.jinja",
        folder / "README.md": "README.md.jinja",
        folder / "src" / f"{module}.py": f"{'trained' if trained else kind}.py.jinja",
        folder / "tests" / f"test_{module}.py": "test.py.jinja",
    }
    folder.mkdir()
    for path, template in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(templates.get_template(template).render(), encoding="utf-8")
    return list(files)
