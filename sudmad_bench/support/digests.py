"""Hashes of content and of code, from which keys and seeds are made."""

import hashlib
import importlib.util
import json
import os
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

_FRAMEWORK = Path(__file__).parent.parent
_IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(?:from +([\w.]+) +import|import +([\w., ]+))", re.M)
_USES_TEXT = re.compile(rb"\b(sudmad_bench|sb)\b.*\btext\b")
# A method that wraps another by its name depends on code that it does not import.
_CALLS_BY_NAME = re.compile(
    rb"\b(sb\.|sudmad_bench(\.| import .*))(decompose|cluster|AuthorClusterer)\b"
)


def digest(*parts: Any) -> str:
    """128 bits of SHA-256 over values that JSON can hold."""
    return digest_bytes(canonical_json(parts).encode())


def digest_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


canonical_json = json.JSONEncoder(sort_keys=True).encode


def seed_from(*names: Any) -> int:
    """A seed that depends on the names alone, and fits every library's 31 bits."""
    return int(digest(*names), 16) % 2**31


class SourceDigests:
    """Digests of plugin code, wherever it is installed.

    A module's digest covers every file of its top-level package, data included, and whatever that
    imports from another plugin, from the user's own files, or from the framework's helpers.
    Libraries are left out: their versions are stored as provenance.
    """

    def __init__(self, plugin_packages: Collection[str]) -> None:
        self._plugin_packages = plugin_packages
        self._scanned: dict[str, tuple[str, set[str]]] = {}

    def of_source(self, source: bytes) -> str:
        return digest(digest_bytes(source), self._closure(self._imports(source)))

    def of_modules(self, modules: Collection[str]) -> str:
        return digest(self.by_package(modules))

    def by_package(self, modules: Collection[str]) -> dict[str, str]:
        """The digest of each package that counts, among these modules and their imports."""
        names = {module.partition(".")[0] for module in modules}
        if "sudmad_bench" in names:
            names.add("sudmad_bench.text")
        return self._closure(names)

    def _closure(self, names: set[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        while names:
            name = names.pop()
            if name not in self._scanned:
                self._scanned[name] = self._scan(name)
            found[name], imported = self._scanned[name]
            names |= imported - found.keys()
        return {name: value for name, value in found.items() if value}

    def _scan(self, name: str) -> tuple[str, set[str]]:
        digests, imported = {}, set()
        for root in self._roots(name):
            # Any folder imports as a namespace package: only its code counts, not its data.
            code_only = root.is_dir() and not (root / "__init__.py").exists()
            for path in _files(root):
                if code_only and path.suffix != ".py":
                    continue
                data = path.read_bytes()
                digests[path.relative_to(root.parent).as_posix()] = digest_bytes(data)
                if path.suffix == ".py" and not path.is_relative_to(_FRAMEWORK):
                    imported |= self._imports(data)
        return digest(digests) if digests else "", imported

    def _imports(self, source: bytes) -> set[str]:
        names = {"sudmad_bench.text"} if _USES_TEXT.search(source) else set()
        if _CALLS_BY_NAME.search(source):
            names.update(self._plugin_packages)
        for single, several in _IMPORT.findall(source):
            for item in (single or several).decode().split(","):
                names.add(item.strip().partition(" ")[0].partition(".")[0])
        return names

    def _roots(self, name: str) -> list[Path]:
        if name == "sudmad_bench":
            return [_FRAMEWORK / "model.py", _FRAMEWORK / "labels.py"]
        if name == "sudmad_bench.text":
            return [_FRAMEWORK / "text"]
        if name in sys.stdlib_module_names or name == "__main__" or not name.isidentifier():
            return []
        try:
            spec = importlib.util.find_spec(name)
        except (ImportError, ValueError):
            return []
        if spec is None:
            return []
        places = (
            [spec.origin or ""]
            if spec.submodule_search_locations is None
            else list(spec.submodule_search_locations)
        )
        return [path for path in map(Path, places) if self._tracks(name, path)]

    def _tracks(self, name: str, path: Path) -> bool:
        installed = {"site-packages", "dist-packages"}.intersection(path.parts)
        return name in self._plugin_packages or not installed


def _files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    elif root.is_dir() and os.access(root, os.R_OK):
        for child in root.iterdir():
            if not child.name.startswith(".") and child.name not in (
                "__pycache__",
                "site-packages",
            ):
                yield from _files(child)
