"""A component's dependencies: a digest for each file that it used, by a name that can travel.

| Name | Where it is looked for |
|---|---|
| `module:package/file.py` | Wherever Python now finds that package |
| `beside:file` | In the folder of the one-file plugin |
| `path:file` | At that path, absolute or from the current folder |

Other names are facts that the plan supplies, such as the digest of the declaration.
"""

import ast
import hashlib
import importlib.util
import os
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.places import plugin_packages

Dependencies = Mapping[str, str]
ABSENT = "absent"
FOLDER = "folder"
"""Depended on where a plugin reaches outside its folder, perhaps by a path relative to it."""
_STRAY = re.compile(r"^[.#]|~$|^__pycache__$|\.(bak|orig|sw.|db|db-wal|db-shm|backup)$")


def state_of(path: str) -> str:
    """The digest of a file's content, or of the names in a folder."""
    try:
        if os.path.isdir(path):
            return digest(sorted(name for name in os.listdir(path) if not is_stray(name)))
        if not os.path.isfile(path):
            return ABSENT
        with open(path, "rb") as file:
            if path.endswith(".py"):
                return state_of_source(file.read())
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ABSENT


def state_of_source(source: bytes) -> str:
    """Comments and layout do not count."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return digest(ast.unparse(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return digest_bytes(source)


def still_holds(
    used: Dependencies, facts: Dependencies, folder: str, state: Callable[[str], str] = state_of
) -> bool:
    """Whether a component with these facts would find its files as they were."""
    known = {**facts, FOLDER: digest(folder)}
    return facts.items() <= used.items() and all(
        was == (known[name] if name in known else (path := path_of(name, folder)) and state(path))
        for name, was in used.items()
    )


def is_stray(name: str) -> bool:
    """Left by an editor, by Python or by our own database."""
    return bool(_STRAY.search(name))


def name_of(path: str, folder: str) -> str:
    """`folder` is that of the one-file plugin, or empty."""
    if not os.path.isabs(path):
        return f"path:{path}"
    file = Path(path)
    packages = [parent for parent in file.parents if os.path.exists(parent / "__init__.py")]
    root = packages[-1] if packages else file
    importable = _root_of(root.name) == str(root)
    installed = importable and root.stem in plugin_packages() | {"sudmad_bench"}
    if folder and file.is_relative_to(folder) and not installed:
        return f"beside:{file.relative_to(folder)}"
    return f"module:{file.relative_to(root.parent)}" if importable else f"path:{path}"


def path_of(name: str, folder: str) -> str | None:
    """None if the name is no file's, or if its package is not installed here."""
    kind, _, rest = name.partition(":")
    if kind == "module":
        root = _root_of(rest.partition("/")[0])
        return root and os.path.join(os.path.dirname(root), rest)
    if kind == "beside":
        return os.path.normpath(os.path.join(folder, rest))
    return rest if kind == "path" else None


def _root_of(top: str) -> str | None:
    """Where Python finds a top-level package, or a module that is given with its suffix."""
    module, _, suffix = top.partition(".")
    if not module.isidentifier() or suffix not in ("", "py"):
        return None
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    if spec is None or not spec.has_location or spec.origin is None:
        return None
    root = Path(os.path.abspath(spec.origin))
    root = root.parent if spec.submodule_search_locations else root
    return str(root) if root.name == top else None
