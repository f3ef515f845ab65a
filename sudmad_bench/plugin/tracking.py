"""Noting the modules and files that components really use, as a compiler's dependency file does.

It runs in a worker and in each Python process that a worker starts. All append to one journal,
which outlives a crash; `journal.py` reads it. A use is put down to the component at work, and also
to the module that made it, since a second component may be served what that module has kept.
"""

import contextlib
import json
import os
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

from sudmad_bench.plugin.dependencies import is_leftover, state_of
from sudmad_bench.support.places import is_library

SCRATCH_VARIABLE = "SUDMAD_BENCH_SCRATCH"
JOURNAL, AT_WORK = "journal", "at-work"
_KEY_LENGTH = 32
_REGISTRY = "sudmad_bench.plugin.registry"
# These read source files and folders on their own account.
_BYSTANDERS = ("linecache", "importlib.metadata", "importlib_metadata", "numba.", "site")

Users = list[tuple[str, str]]


class Tracker:
    def __init__(self, scratch: str) -> None:
        self._scratch, self._start = scratch, os.getcwd()
        self._journal = os.open(os.path.join(scratch, JOURNAL), os.O_WRONLY | os.O_APPEND)
        self._at_work = os.open(os.path.join(scratch, AT_WORK), os.O_RDWR)
        self._said: set[tuple[Any, ...]] = set()
        self._stamps: dict[str, Any] = {}
        self._handed: dict[str, tuple[Any, Users, int]] = {}
        self._changes: dict[str, int] = {}
        self._local = threading.local()

    @property
    def is_aside(self) -> bool:
        return getattr(self._local, "aside", False)

    def work_as(self, component: str) -> None:
        """Put what follows down to the component with this key. It is a file, for children."""
        os.pwrite(self._at_work, component.encode().ljust(_KEY_LENGTH), 0)

    def position(self) -> int:
        return os.fstat(self._journal).st_size

    def use_module(self, name: str, *, whole: bool = True, frame: FrameType | None = None) -> None:
        """The packages above it count for what they do as they load, and not for later calls."""
        while name:
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and not is_library(file):
                with self.aside():
                    if (path := self.tracked(os.path.abspath(file))) is not None:
                        if path not in self._stamps:
                            self._note_state(path)
                        self._note_use(path, whole, self._users(frame))
            name, whole = name.rpartition(".")[0], False

    def use_parameters(self, value: Any) -> None:
        """Compiled code can open a file unseen, so a file or folder named here always counts."""
        if isinstance(value, list | tuple | set | frozenset | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self.use_parameters(item)
        elif isinstance(value, os.PathLike) or (isinstance(value, str) and _is_a_path(value)):
            with self.aside():
                self.note_read(value, None)
                for parent, folders, names in os.walk(os.fsdecode(value)):
                    folders[:] = [name for name in folders if not is_leftover(name)]
                    for name in (*folders, *(name for name in names if not is_leftover(name))):
                        self.note_read(os.path.join(parent, name), None)

    def notice_unseen_writes(self) -> None:
        """Call it after each piece of work, for the files that were handed to other code."""
        for path, (stamp, users, needed) in list(self._handed.items()):
            self._changes[path] = self._changes.get(path, 0) + 1 if _stamp(path) != stamp else 0
            if self._changes[path] >= needed:
                self._say_written(path, users, changing=True)
            if needed > 1:
                del self._handed[path]  # A program has ended, while a database may stay open.

    @contextlib.contextmanager
    def sharing(self, name: str) -> Iterator[None]:
        """What is used within is put down to all who ever enter by this name."""
        self._note_use(name, True, self._users(sys._getframe()))
        outer = getattr(self._local, "shared", [])
        self._local.shared = [*outer, ("calls", name)]
        try:
            yield
        finally:
            self._local.shared = outer

    def leave_out(self, path: str) -> None:
        """A one-file plugin travels with the plan, so the file on this disk says nothing."""
        self._stamps[path] = None

    def note_load(self, path: str, state: str) -> None:
        self._stamps[path] = None
        self._write("state", path, state)
        self._note_use(path, not path.endswith("__init__.py"), self._users(sys._getframe()))

    def note_read(self, given: Any, frame: FrameType | None, own_after: int = 0) -> None:
        """After `own_after` changes in a row, the file is taken to be the reader's own."""
        if (path := self.tracked(given)) is not None and (users := self._users(frame)):
            self._note_state(path)
            self._note_use(path, True, users)
            if own_after:
                self._handed.setdefault(path, (_stamp(path), users, own_after))

    def note_write(self, given: Any, frame: FrameType | None, changing: bool) -> None:
        if (path := self.tracked(given)) is not None:
            self._say_written(path, self._users(frame), changing or os.path.exists(path))

    def _say_written(self, path: str, users: Users, changing: bool) -> None:
        """Creating a file changes only its folder."""
        path = os.path.abspath(path)
        for user in users:
            self._say("changed" if changing else "created", *user, path)
            self._say("changed", *user, os.path.dirname(path))

    def tracked(self, given: Any) -> str | None:
        """A relative path stays so, since from another folder it would be another file."""
        if not isinstance(given, str | bytes | os.PathLike):
            return None
        path = os.fsdecode(given)
        absolute = os.path.abspath(path)
        if is_library(absolute) or absolute.startswith(self._scratch) or "__pycache__" in absolute:
            return None
        return os.path.normpath(path) if os.getcwd() == self._start else absolute

    def _users(self, frame: FrameType | None) -> Users:
        """The component at work, the nearest module at work, and the nearest that is loading.

        There are none if a library acts for itself.
        """
        users: dict[str, str] = {}
        while frame is not None:
            file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
            loading = frame.f_code.co_name == "<module>" and module != "__main__"
            if module == _REGISTRY and frame.f_code.co_name == "discover":
                return list(users.items())  # Finding every plugin is not using every plugin.
            if file.startswith("<") or is_library(file):
                own_account = module.startswith(_BYSTANDERS) or (loading and file[0] != "<")
                if own_account and not users:
                    return []
            # The framework's helpers keep nothing, so one method's file is not another's.
            elif "loading" not in users and (loading or not module.startswith("sudmad_bench.")):
                users.setdefault("loading" if loading else "calls", os.path.abspath(file))
            frame = frame.f_back
        component = os.pread(self._at_work, _KEY_LENGTH, 0).decode().strip()
        return [*users.items(), *getattr(self._local, "shared", []), ("component", component)]

    def _note_use(self, path: str, whole: bool, users: Users) -> None:
        for user in users:
            self._say("use", *user, path, whole)

    def _note_state(self, path: str) -> None:
        stamp = _stamp(path)
        # None marks code that is loaded, and stays as it was whatever happens to its file.
        if self._stamps.get(path, False) not in (stamp, None):
            self._stamps[path] = stamp
            self._write("state", path, state_of(path))

    def _say(self, *entry: Any) -> None:
        if entry not in self._said:
            self._said.add(entry)
            self._write(*entry)

    def _write(self, *entry: Any) -> None:
        os.write(self._journal, f"{json.dumps(entry)}\n".encode())

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """The tracker's own reading is not tracked."""
        before, self._local.aside = self.is_aside, True
        try:
            yield
        finally:
            self._local.aside = before


def _stamp(path: str) -> tuple[int, ...]:
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _is_a_path(text: str) -> bool:
    """A plain word may be a folder's name by chance."""
    return os.path.isfile(text) or (os.sep in text.strip(os.sep) and os.path.isdir(text))


tracker: Tracker | None = None
"""This process's, if it is a worker or a worker's child."""
