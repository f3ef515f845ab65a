"""The libraries that the fork server imports on behalf of its workers."""

import contextlib
import gc
import importlib
import os
import sys
import tempfile
from pathlib import Path

from sudmad_bench.plugin.dependencies import stamp_of
from sudmad_bench.support.collector import collecting_rarely
from sudmad_bench.support.places import is_library, plugin_packages

_FOR_EVERY_WORKER = ("cloudpickle", "numpy.ma", "numpy.random", "pluggy")
# These are slow to import, and known to survive a fork. Others, such as PyTorch, may not.
_ON_DEMAND = frozenset({"llvmlite", "numba", "numpy", "pandas", "scipy", "sklearn"})


class Preloader:
    """Imports what all workers need and, when a method comes again, the libraries that it used.

    Workers inherit it, and append what they have imported to its log.
    """

    def __init__(self) -> None:
        with collecting_rarely():
            for name in _FOR_EVERY_WORKER:
                importlib.import_module(name)
            importlib.import_module("pydantic").TypeAdapter(int)
            plugin_packages()
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 - lasts
        self._method, self._known, self._count = "", set(sys.modules), 0
        files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
        self._editable = [file for file in files if file and not is_library(file)]
        self._as_loaded = self._stamps()

    def is_outdated(self) -> bool:
        """Say whether a loaded file has been edited, or any package installed or removed."""
        return self._stamps() != self._as_loaded

    def prepare(self, method: str) -> None:
        """Import, in the server, the libraries that this method's earlier workers did."""
        log = os.pread(self._log.fileno(), os.fstat(self._log.fileno()).st_size, 0).decode()
        lines = (line.split() for line in log.splitlines() if line.startswith(method))
        with collecting_rarely():
            for name in (name for _, *names in lines for name in names if name not in sys.modules):
                with contextlib.suppress(Exception):  # The worker will meet the fault, and tell it.
                    importlib.import_module(name)
        gc.freeze()  # A worker's search for garbage would copy every page.
        self._method, self._known = method, set(sys.modules)

    def note_imports(self) -> None:
        """Log, in a worker, the libraries that it has imported since the last call."""
        if len(sys.modules) == self._count:
            return
        self._count = len(sys.modules)
        new = [name for name in list(sys.modules) if name not in self._known]
        self._known.update(new)
        names = [name for name in new if name.partition(".")[0] in _ON_DEMAND]
        files = [getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in names]
        if names and all(map(is_library, filter(None, files))):
            self._log.write(f"{self._method} {' '.join(names)}\n".encode())

    def _stamps(self) -> list[tuple[int, ...]]:
        """Return the stamps of the editable files, and of each installed package's record."""
        records = [str(record) for entry in sys.path for record in Path(entry).glob("*-info")]
        return list(map(stamp_of, [*self._editable, *records]))
