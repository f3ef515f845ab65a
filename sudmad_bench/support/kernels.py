"""A cache for numba's machine code that is never stale, and a notice while numba compiles.

numba itself does not notice an edit to a kernel or constant that a kernel takes from another file,
and it fails where neither the install nor the home folder can be written. `CacheLocator` mends
both through numba's setting `CACHE_LOCATOR_CLASSES`. It serves our own kernels everywhere, and
anyone's in a worker process. Importing this module does not import numba, which is slow to load.
"""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sudmad_bench.support.fingerprints import fingerprint
from sudmad_bench.support.places import SCRATCH_VARIABLE, is_library
from sudmad_bench.support.progress import say_once, watcher

COMPILING = "Compiling for this machine. It takes a while, and later runs reuse the result."
IN_PLACE = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
"""Options for a kernel that allocates nothing and only loops over the arrays that it is given.

Such a kernel compiles several times as fast, and every user's first run waits for that.
"""
_LOCATOR = f"{__name__}.CacheLocator"


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator like `numba.njit(cache=True, **options)` that uses `CacheLocator`."""
    import numba

    config: Any = numba.config

    def decorate(function: Callable[..., Any]) -> Any:
        # numba reads this setting only as it decorates, and has no argument for it.
        usual, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, _LOCATOR
        try:
            return numba.njit(cache=True, **options)(function)
        finally:
            config.CACHE_LOCATOR_CLASSES = usual

    return decorate


def numba_environment() -> dict[str, str]:
    """Return the environment variables that make every kernel of a process use `CacheLocator`."""
    return {"NUMBA_CACHE_LOCATOR_CLASSES": _LOCATOR}


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say once, if progress is being shown, that numba is compiling a kernel for its cache."""
    if watcher.get() is None:
        yield
        return
    from numba.core import event

    class Announcer(event.Listener):
        """Listens for the event that numba sends for what it has not found in its cache."""

        def on_start(self, compilation: event.Event) -> None:
            stats = getattr(compilation.data["dispatcher"], "stats", None)
            if stats and stats.cache_path:  # What is not kept is no cost of the first run.
                say_once(COMPILING)

        def on_end(self, compilation: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


class CacheLocator:
    """Wraps one of numba's locators, so that cached code also depends on all that a kernel uses."""

    def __init__(self, function: Callable[..., Any], usual: Any) -> None:
        self._function, self._usual = function, usual

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Any:
        """Return a locator for the first folder that can be written, or None if there is none."""
        for kind in _locator_classes():
            if usual := kind.from_function(function, file):
                return usual if is_library(file) else cls(function, usual)
        return None

    def get_disambiguator(self) -> str:
        """Return part of the cached files' names, which changes with the kernel.

        numba renews an index before the code that it points to. If the names stayed, another
        process could load the old code in between.
        """
        return f"{self._usual.get_disambiguator()}-{fingerprint(self._function)[:12]}"

    def get_source_stamp(self) -> "_SourceStamp":
        """Return what must be unchanged for the cached code to be used."""
        return _SourceStamp(self._function, self._usual.get_source_stamp())


class _SourceStamp:
    """A kernel's fingerprint and its file's stamp, which compares and pickles as a string.

    numba asks for it as it decorates, before the rest of the file is defined. So the fingerprint
    is taken later, when numba loads or saves code.
    """

    def __init__(self, function: Callable[..., Any], file_stamp: object) -> None:
        self._function, self._file_stamp = function, file_stamp

    def __str__(self) -> str:
        return f"{fingerprint(self._function)} {self._file_stamp!r}"

    def __eq__(self, other: object) -> bool:
        return str(self) == other

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def _locator_classes() -> list[Any]:
    """Return numba's locators in its own order, and then one for a temporary folder."""
    from numba.core import caching

    class TemporaryCacheLocator(caching.UserWideCacheLocator):
        """Keeps code in this user's folder among the temporary files."""

        def __init__(self, function: Callable[..., Any], file: str) -> None:
            super().__init__(function, file)
            self._subfolder = self.get_suitable_cache_subpath(file)

        def get_cache_path(self) -> str:
            return str(_private_folder() / self._subfolder)

    return [
        caching.UserProvidedCacheLocator,
        caching.InTreeCacheLocator,
        caching.UserWideCacheLocator,
        caching.IPythonCacheLocator,
        caching.ZipCacheLocator,
        TemporaryCacheLocator,
    ]


def _private_folder() -> Path:
    """Return a temporary folder that only this user can write, since numba unpickles its files."""
    # A worker's own temporary folder lasts only as long as the worker.
    scratch = os.environ.get(SCRATCH_VARIABLE)
    shared = Path(scratch).parent if scratch else Path(tempfile.gettempdir())
    folder = shared / f"sudmad-bench-kernels-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o022:
        raise PermissionError(f"{folder} is not private.")
    return folder
