"""A component's dependencies: a digest for each file that it used, by a name that can travel.

| Name | Where it is looked for |
|---|---|
| `module:package/file.py` | Wherever Python now finds that package |
| `beside:file` | In the folder of the one-file plugin |
| `path:file` | At that path, absolute or from the current folder |

The other names are no files. The plan supplies the facts that `DECLARATION`, `PARAMETERS`, `HOME`
and `TRAINING` name. A failed recheck adds `UNSEEN`.
"""

import ast
import hashlib
import importlib.util
import os
import re
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.places import is_built_in, plugin_packages

Dependencies = Mapping[str, str]
ABSENT = "absent"
WRITTEN = "written"
"""The state of a file that the component itself keeps changing: its cache or its output."""
DECLARATION = "declaration"
"""It stands for a one-file plugin, a script's function or class, or an installed class's name."""
PARAMETERS = "parameters of "
"""With a setting's label after it, the name of the digest of its parameters."""
HOME = "home"
"""Its own place counts if a component uses an absolute path, which may be made from that place."""
UNSEEN = "unseen"
"""A random name for the state of all that is not tracked. It is given when a recheck fails."""
TRAINING = "training set "
"""With a training set's label after it, the name of that set's digest."""
_LEFTOVER = re.compile(r"^[.#]|~$|^__pycache__$|\.(bak|orig|sw.|db|db-wal|db-shm|backup)$")


def state_of(path: str) -> str:
    """Return the digest of a file's content, or of the names in a folder."""
    try:
        if os.path.isdir(path):
            return digest(sorted(name for name in os.listdir(path) if not is_leftover(name)))
        if not os.path.isfile(path):
            return ABSENT
        with open(path, "rb") as file:
            if path.endswith(".py"):
                return state_of_source(file.read())
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ABSENT


def stamp_of(path: str) -> tuple[int, ...]:
    """Return what the file system changes with every edit, or nothing for a missing file."""
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@lru_cache(maxsize=256)
def state_of_source(source: bytes) -> str:
    """Return a digest of Python source in which comments and layout do not count."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return digest(ast.unparse(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return digest_bytes(source)


def still_holds(
    used: Dependencies, facts: Dependencies, folder: str, state: Callable[[str], str] = state_of
) -> bool:
    """Say whether a component with these facts would find its files as they were."""
    return facts.keys() - {HOME} <= used.keys() and all(
        was == (facts[name] if name in facts else (path := path_of(name, folder)) and state(path))
        for name, was in used.items()
        if was != WRITTEN and name != UNSEEN
    )


def rests_on_user_code(used: Dependencies) -> bool:
    """Say whether any Python file among these dependencies is not one that the project ships."""
    return not all(is_built_in_file(name) for name in used if name.endswith(".py"))


def is_built_in_file(name: str) -> bool:
    """Say whether a dependency is a file that the project ships."""
    return is_built_in(name.removeprefix("module:").partition("/")[0])


def joined(known: Dependencies, found: Dependencies) -> dict[str, str] | None:
    """Return both sets of dependencies together, or None if they have a file in two states."""
    both = {**found, **known} | {name: WRITTEN for name in found if found[name] == WRITTEN}
    return both if all(both[name] in (found[name], WRITTEN) for name in found) else None


def is_leftover(name: str) -> bool:
    """Say whether a file's name marks it as left by an editor, Python or our own database."""
    return bool(_LEFTOVER.search(name))


def name_of(path: str, folder: str) -> str:
    """Return a file's name as a dependency. `folder` is the one-file plugin's, or empty."""
    if not os.path.isabs(path):
        return f"path:{path}"
    file = Path(path)
    packages = [parent for parent in file.parents if os.path.exists(parent / "__init__.py")]
    # A folder of modules is a package even with no __init__.py.
    roots = [file, *file.parents] if file.suffix == ".py" else packages
    found = [root for root in reversed(roots) if str(root) in _roots_of(root.name)]
    # The folder around an installed plugin may be importable too, but on this machine alone.
    installed = [root for root in found if root.stem in {*plugin_packages(), "sudmad_bench"}]
    if folder and file.is_relative_to(folder) and not installed:
        return f"beside:{file.relative_to(folder)}"
    root = next(iter(installed + found), None)
    return f"module:{file.relative_to(root.parent)}" if root else f"path:{path}"


def path_of(name: str, folder: str) -> str | None:
    """Return the file of a dependency, or None if it is no file or is not installed here."""
    kind, _, rest = name.partition(":")
    if kind == "module":
        roots = _roots_of(rest.partition("/")[0])
        places = [os.path.join(os.path.dirname(root), rest) for root in roots]
        return next(filter(os.path.exists, places), places[0] if places else None)
    if kind == "beside":
        return os.path.normpath(os.path.join(folder, rest))
    return rest if kind == "path" else None


def _roots_of(top: str) -> list[str]:
    """Return where Python finds a top-level package, or a module given with its suffix."""
    module, _, suffix = top.partition(".")
    try:
        plausible = module.isidentifier() and suffix in ("", "py")
        spec = importlib.util.find_spec(module) if plausible else None
    except (ImportError, ValueError):
        return []
    places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
    return [os.path.abspath(place) for place in places if os.path.basename(place) == top]
