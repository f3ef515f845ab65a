"""Telling installed libraries and the system's files from what users and plugins write."""

import os
import re
import sys
from functools import cache
from pathlib import Path

ENTRY_POINT_GROUP = "sudmad_bench"
CACHE_VARIABLE = "SUDMAD_BENCH_CACHE"
SCRATCH_VARIABLE = "SUDMAD_BENCH_SCRATCH"
"""It names the temporary folder of a worker and its subprocesses, and is set only there."""
_FRAMEWORK = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
# What plugins compute with. The rest of the framework counts as a library.
_HELPERS = (f"{_FRAMEWORK}text{os.sep}", f"{_FRAMEWORK}labels.py")
_INSTALLED = re.compile(r".*[/\\](?:site|dist)-packages(?:[/\\](\w*)|$)")
_SYSTEM = (
    os.path.join(os.path.dirname(os.__file__), ""),
    *(f"/{folder}/" for folder in ("proc", "sys", "dev", "etc", "System")),
    *(
        os.path.join(prefix, folder, "")
        for prefix in ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)
        for folder in ("bin", "sbin", "lib", "lib64", "share/zoneinfo")
    ),
)
_HUB_HOME = os.environ.get("HF_HOME") or os.path.join(
    os.environ.get("XDG_CACHE_HOME", "~/.cache"), "huggingface"
)
# Read when a model is fetched. No result depends on them, and no database should hold their digest.
_CREDENTIALS = {
    os.path.abspath(os.path.expanduser(path))
    for path in ("~/.netrc", os.environ.get("HF_TOKEN_PATH") or os.path.join(_HUB_HOME, "token"))
}


def cache_folder() -> Path:
    """Return the folder of what is kept only to save time."""
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("sudmad-bench-features")


@cache
def is_library(file: str) -> bool:
    """Say whether a file is an installed library's or the system's. A plugin's never is."""
    if file.startswith(_FRAMEWORK):
        return not file.startswith(_HELPERS)
    if installed := _INSTALLED.match(file):
        return installed[1] not in plugin_packages() or ".dist-info" in file
    return (
        (file + os.sep).startswith(_SYSTEM) or file.startswith("<frozen ") or file in _CREDENTIALS
    )


def is_built_in(module: str) -> bool:
    """Say whether a module is the framework's or belongs to one of the plugins that it ships."""
    package = module.partition(".")[0]
    return package == "sudmad_bench" or plugin_packages().get(package) == "sudmad-bench"


@cache
def plugin_packages() -> dict[str, str]:
    """Return the top-level names of every distribution that registers a plugin, with its name."""
    from importlib.metadata import entry_points

    names: dict[str, str] = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        listing = (entry.dist and entry.dist.read_text("RECORD")) or ""
        packages = [
            entry.module.partition(".")[0],
            *re.findall(r"^(\w+)(?:/|\.py,)", listing, re.M),
        ]
        names |= dict.fromkeys(packages, entry.dist.name if entry.dist else "")
    return names
