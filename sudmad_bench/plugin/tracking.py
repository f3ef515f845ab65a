"""Noting the files that a process uses, as a compiler's dependency file does.

A worker serves one method, so whatever the process reads is that method's. One audit hook and
`sys.modules` say what that is. The worker and the Python processes that it starts append to one
journal, which outlives a crash. Compiled code and shells read unseen; `execution/reuse.py`
covers those.
"""

import contextlib
import json
import os
import shlex
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import source_from_cache
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from sudmad_bench.plugin.dependencies import (
    WRITTEN,
    Dependencies,
    is_leftover,
    name_of,
    stamp_of,
    state_of,
)
from sudmad_bench.support.places import SCRATCH_VARIABLE, is_library, plugin_packages

JOURNAL = "journal"
_EVERY_SETTING = ""
_WRITES = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_FILE_EVENTS = frozenset(
    {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.remove"}
    | {"subprocess.Popen", "ctypes.dlopen", "sqlite3.connect"}
)
_IMPORTER = "importlib._bootstrap_external"
# These look through source files and folders on their own account.
_BYSTANDERS = ("tokenize", "pkgutil", "importlib.metadata", "importlib_metadata", "numba.")


class Journal:
    """The reader of a tracker's entries, which are lines of JSON in `file`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0
        self._states: dict[str, str] = {}
        self._readers: dict[str, set[str]] = defaultdict(set)
        self._written: set[str] = set()
        self._found: dict[tuple[str | None, str], Dependencies] = {}
        self._names: dict[tuple[str, str], str] = {}

    def read(self, position: int | None = None) -> None:
        """Take in the entries before `position`, or all. The worker may be further on."""
        end = os.fstat(self._file.fileno()).st_size if position is None else position
        if end <= self._position:
            return
        lines = os.pread(self._file.fileno(), end - self._position, self._position)
        self._position, self._found = end, {}
        for path, state, setting in map(json.loads, lines.split(b"\n")[:-1]):
            if state == WRITTEN:
                self._written.add(path)
            else:
                self._states[path] = state
                self._readers[path].add(setting)

    def dependencies(self, setting: str | None, folder: str) -> Dependencies:
        """Return what one setting, or any, has used so far. `folder` is its one-file plugin's."""
        if (setting, folder) not in self._found:
            self._found[setting, folder] = {
                self._name(path, folder): WRITTEN if self._is_written(path) else state
                for path, state in self._states.items()
                if setting is None or self._readers[path] & {setting, _EVERY_SETTING}
            }
        return self._found[setting, folder]

    def _is_written(self, path: str) -> bool:
        """Say whether the method itself has changed this file or folder."""
        return bool(self._written) and os.path.abspath(path) in self._written

    def _name(self, path: str, folder: str) -> str:
        """Return the file's name as a dependency, which is slow to work out."""
        if (path, folder) not in self._names:
            self._names[path, folder] = name_of(path, folder)
        return self._names[path, folder]


class Tracker:
    """Writes a journal of the files that this process reads and changes.

    A worker's tracker has a `scratch` folder and is always on. Any other is on only within
    `recording`.
    """

    def __init__(self, file: IO[bytes], scratch: str = "") -> None:
        self.journal = Journal(file)
        self._descriptor, self._scratch, self._start = file.fileno(), scratch, _working_folder()
        self._depth = 1 if scratch else 0
        self._thread = threading.local()
        self._noted: dict[tuple[str, str], Any] = {}
        self._loaded: set[str] = set()
        self._modules_seen = 0
        self._lent: dict[str, tuple[Any, int]] = {}
        self._changes: dict[str, int] = {}
        plugin_packages()  # Looked up now, as that opens files itself.
        sys.addaudithook(self._audit)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """Note the files that are used within."""
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Ignore the files that this thread uses within."""
        before, self._thread.paused = getattr(self._thread, "paused", False), True
        try:
            yield
        finally:
            self._thread.paused = before

    def ignore_source(self, path: str) -> None:
        """Leave out a one-file plugin, whose source comes with the plan and not from this disk."""
        self._loaded.add(path)

    def note_named(self, value: Any, setting: str = _EVERY_SETTING) -> None:
        """Note each file or folder that a parameter names, as compiled code may open it unseen."""
        if isinstance(value, list | tuple | set | frozenset | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self.note_named(item, setting)
        elif isinstance(value, os.PathLike) or (isinstance(value, str) and _is_path(value)):
            with self.paused():
                self.note_read(value, setting)
                for parent, folders, names in os.walk(os.fsdecode(value)):
                    folders[:] = [name for name in folders if not is_leftover(name)]
                    for name in (*folders, *(name for name in names if not is_leftover(name))):
                        self.note_read(os.path.join(parent, name), setting)

    def note_read(self, given: Any, setting: str = _EVERY_SETTING) -> None:
        """Note a file's present state, unless it is loaded code, which stays as it was."""
        if (path := self._tracked(given)) is not None and path not in self._loaded:
            stamp = stamp_of(path)
            if self._noted.get((path, setting)) != stamp:
                self._noted[path, setting] = stamp
                with self.paused():
                    self._write(path, state_of(path), setting)

    def flush(self) -> int:
        """Note what no event has shown, after a piece of work. Return the journal's length."""
        if len(sys.modules) != self._modules_seen:
            self._modules_seen = len(sys.modules)
            for name, module in list(sys.modules.items()):
                file = getattr(module, "__dict__", {}).get("__file__")
                if isinstance(file, str) and file not in self._loaded and name != "__main__":
                    self._note_load(file)
        for path, (stamp, enough) in list(self._lent.items()):
            self._changes[path] = self._changes.get(path, 0) + 1 if stamp_of(path) != stamp else 0
            if self._changes[path] >= enough:
                self._note_write(path)
            if enough > 1:
                del self._lent[path]  # A program has ended, while a database may stay open.
        return os.fstat(self._descriptor).st_size

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Handle one of Python's audit events."""
        if event not in _FILE_EVENTS or not self._depth or getattr(self._thread, "paused", False):
            return
        frame = sys._getframe().f_back
        caller = str(frame and frame.f_globals.get("__name__"))
        if caller.startswith(_BYSTANDERS):
            return
        outdated = False
        # A path that cannot be examined is for the caller's own operation to report.
        with self.paused(), contextlib.suppress(OSError, ValueError):
            if caller != _IMPORTER:
                self._note_event(event, arguments)
            elif event == "open" and not arguments[2] & _WRITES:
                outdated = self._note_import(os.fsdecode(arguments[0]))
        if outdated and self._scratch:
            raise OSError("The bytecode is older than its source.")  # So Python compiles it again.

    def _note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Note what an event says was read or changed."""
        if event == "open" and arguments[2] & _WRITES:
            self._note_write(arguments[0])
        elif event == "open" and arguments[2] & os.O_RDWR:
            self._lend(arguments[0], changes=1)
        elif event == "sqlite3.connect":
            self._lend(_database_file(arguments[0]), changes=1)
        elif event == "os.mkdir":
            self._note_write(arguments[0])
        elif event in ("os.rename", "os.remove"):
            # A name within some open folder, as `rmtree` gives, is not the file of that name.
            if arguments[-1] in (-1, None):
                self._note_write(arguments[0])
                self._note_write(arguments[1])
        elif event == "subprocess.Popen":
            # Another program's reading cannot be seen, but its script is on its command line.
            for word in _words(arguments[1]):
                if os.path.isfile(file := os.path.join(os.fsdecode(arguments[2] or ""), word)):
                    # One change may be the user's edit. Two in a row are the program's output.
                    self._lend(file, changes=2)
        elif event != "ctypes.dlopen" or os.path.isfile(arguments[0] or ""):
            self.note_read(arguments[0] or ".")

    def _note_import(self, file: str) -> bool:
        """Note a file that Python reads in order to import. Say whether it is outdated bytecode.

        Python goes by a source's size and its time in seconds, and so misses a quick edit.
        """
        source = source_from_cache(file) if file.endswith(".pyc") else file
        if self._tracked(source) is None:
            return False
        self._loaded.discard(source)
        self._note_load(source)
        return source != file and os.stat(source).st_ctime_ns >= os.stat(file).st_mtime_ns

    def _note_load(self, file: str) -> None:
        """Note a module's file, in the state in which it is loaded."""
        self.note_read(os.path.abspath(file))
        self._loaded.add(file)

    def _lend(self, given: Any, changes: int) -> None:
        """Note a file that other code may also write. So many changes in a row make it output."""
        if (path := self._tracked(given)) is not None:
            self.note_read(path)
            self._lent.setdefault(path, (stamp_of(path), changes))

    def _note_write(self, given: Any) -> None:
        """Note that the method changes a file and its folder, so that neither is its input."""
        if (path := self._tracked(given)) is None:
            return
        for place in (os.path.abspath(path), os.path.dirname(os.path.abspath(path))):
            if (place, WRITTEN) not in self._noted:
                self._noted[place, WRITTEN] = None
                self._write(place, WRITTEN, _EVERY_SETTING)

    def _tracked(self, given: Any) -> str | None:
        """Return the path to note, or None for what no result depends on.

        A relative path stays so, since from another folder it would be another file.
        """
        if not isinstance(given, str | bytes | os.PathLike):
            return None
        absolute = os.path.abspath(path := os.fsdecode(given))
        if is_library(absolute) or "__pycache__" in absolute or ".egg-info" in absolute:
            return None
        if self._scratch and absolute.startswith(self._scratch):
            return None
        is_relative = not os.path.isabs(path) and _working_folder() == self._start
        return os.path.normpath(path) if is_relative else absolute

    def _write(self, path: str, state: str, setting: str) -> None:
        """Append one entry to the journal."""
        os.write(self._descriptor, f"{json.dumps([path, state, setting])}\n".encode())


_tracker: Tracker | None = None


def tracker() -> Tracker:
    """Return this process's tracker. The first call adds an audit hook, which lasts."""
    global _tracker
    if _tracker is None and (scratch := os.environ.get(SCRATCH_VARIABLE)):
        _tracker = Tracker(open(os.path.join(scratch, JOURNAL), "a+b"), scratch)  # noqa: SIM115
    elif _tracker is None:
        _tracker = Tracker(tempfile.TemporaryFile())  # noqa: SIM115 - lasts as long as the process
    return _tracker


def paused() -> contextlib.AbstractContextManager[None]:
    """Ignore the files that are used within, if any are being noted."""
    return _tracker.paused() if _tracker else contextlib.nullcontext()


def track_subprocesses(scratch: str) -> None:
    """Have each Python process that this worker starts write to its journal too."""
    with open(os.path.join(scratch, "sitecustomize.py"), "w") as file:
        file.write(_SITE_CUSTOMIZE)
    os.environ["PYTHONPATH"] = os.pathsep.join([scratch, os.environ["PYTHONPATH"]])


_SITE_CUSTOMIZE = f"""\
import importlib.machinery, os, sys

_others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
if _usual := importlib.machinery.PathFinder.find_spec("sitecustomize", _others):
    exec(_usual.loader.get_code("sitecustomize"), globals())
if sys.version_info[:2] == {sys.version_info[:2]}:
    from sudmad_bench.plugin.tracking import tracker

    tracker()
"""


def _working_folder() -> tuple[int, ...]:
    """Return what identifies the working folder, even one that has been deleted."""
    return stamp_of(".")[:1]


def _is_path(text: str) -> bool:
    """Say whether text names a file, or a folder by more than a plain word that may be chance."""
    return os.path.isfile(text) or (os.sep in text.strip(os.sep) and os.path.isdir(text))


def _database_file(address: Any) -> str:
    """Return the file of an SQLite database, which may be given as a `file:` address."""
    written = os.fsdecode(address)
    return unquote(urlsplit(written).path) if written.startswith("file:") else written


def _words(command: Any) -> list[str]:
    """Return the words of a command line, or of the line that it gives to a shell."""
    words = list(map(os.fsdecode, command))
    if words[1:2] == ["-c"]:
        with contextlib.suppress(ValueError, IndexError):
            return shlex.split(words[2])
    return words
