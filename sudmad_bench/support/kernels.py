"""Two repairs to numba's cache, for our kernels and for any plugin's, and a notice when it misses.

numba does not notice an edit to a kernel or constant that a kernel takes from another file, and it
crashes where neither the install nor the home folder can be written. It has no public hook that
reaches other people's kernels, so its classes are extended as it is imported.
"""

import importlib.util
import os
import sys
from typing import Any

_CACHING = "numba.core.caching"
COMPILING = "Compiling for this machine. It takes a while, and later runs reuse the result."


def guard_cache() -> None:
    """Importing numba is slow, so this waits for someone else to do it."""
    if _CACHING in sys.modules:
        _repair(sys.modules[_CACHING])
        _announce_compiling()
    else:
        sys.meta_path.insert(0, _OnImport())


class _OnImport:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != _CACHING:
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_repair(module: Any) -> None:
            execute(module)
            _repair(module)
            _announce_compiling()

        spec.loader.exec_module = execute_and_repair
        return spec


def _repair(caching: Any) -> None:
    from sudmad_bench.support.fingerprints import fingerprint
    from sudmad_bench.support.places import is_library

    usual_key = caching.Cache._index_key

    def key_with_callees(cache: Any, signature: Any, codegen: Any) -> Any:
        key = usual_key(cache, signature, codegen)
        if is_library(cache._py_func.__code__.co_filename):
            return key
        return (*key, fingerprint(cache._py_func))

    class InTemporaryFolder(caching.UserWideCacheLocator):
        def get_cache_path(self) -> str:
            return os.path.join(_private_folder(), self.get_suitable_cache_subpath(self._py_file))

    caching.Cache._index_key = key_with_callees
    caching.CacheImpl._locator_classes.append(InTemporaryFolder)


def _announce_compiling() -> None:
    from numba.core import event

    from sudmad_bench.support.progress import say_once

    class Announcer(event.Listener):
        """numba sends this event only for what it has not found in its cache."""

        def on_start(self, compilation: event.Event) -> None:
            stats = getattr(compilation.data["dispatcher"], "stats", None)
            if stats and stats.cache_path:  # What is not kept is no cost of the first run.
                say_once(COMPILING)

        def on_end(self, compilation: event.Event) -> None:
            pass

    event.register("numba:compile", Announcer())


def _private_folder() -> str:
    """numba unpickles what it finds there, so nobody else may be able to write it."""
    import tempfile

    # A worker's own temporary folder lasts only as long as the worker.
    shared = os.path.dirname(os.environ.get("SUDMAD_BENCH_SCRATCH", "")) or tempfile.gettempdir()
    folder = os.path.join(shared, f"sudmad-bench-kernels-{os.getuid()}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    found = os.lstat(folder)
    if found.st_uid != os.getuid() or found.st_mode & 0o022:
        raise PermissionError(f"{folder} is not private.")
    return folder
