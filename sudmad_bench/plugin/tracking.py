"""Noting the modules and files that components really use, as a compiler's dependency file does.

It runs in a worker and in each Python process that a worker starts. All append to one journal,
which outlives a crash; `journal.py` reads it. A use is put down to the component at work, and also
to the module that made it, since a second component may be served what that module has kept.
"""

import builtins
import contextlib
import importlib
import importlib.util
import json
import os
import shlex
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

from sudmad_bench.plugin.dependencies import is_stray, state_of, state_of_source
from sudmad_bench.support.places import is_library, plugin_packages

SCRATCH_VARIABLE = "SUDMAD_BENCH_SCRATCH"
JOURNAL, AT_WORK = "journal", "at-work"
_KEY_LENGTH = 32
_REGISTRY = "sudmad_bench.plugin.registry"
_WRITES = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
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
                with self._aside():
                    if (path := self._tracked(os.path.abspath(file))) is not None:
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
            with self._aside():
                self._read(value, None)
                for parent, folders, names in os.walk(os.fsdecode(value)):
                    folders[:] = [name for name in folders if not is_stray(name)]
                    for name in (*folders, *(name for name in names if not is_stray(name))):
                        self._read(os.path.join(parent, name), None)

    def notice_unseen_writes(self) -> None:
        """Call it after each piece of work, for the files that were handed to other code."""
        for path, (stamp, users, needed) in list(self._handed.items()):
            self._changes[path] = self._changes.get(path, 0) + 1 if _stamp(path) != stamp else 0
            if self._changes[path] >= needed:
                self._note_write(path, users, changing=True)
            if needed > 1:
                del self._handed[path]  # A program has ended, while a database may stay open.

    def leave_out(self, path: str) -> None:
        """A one-file plugin travels with the plan, so the file on this disk says nothing."""
        self._stamps[path] = None

    def install(self) -> None:
        plugin_packages()  # Looked up now, as it opens files itself.
        usual_import, usual_import_module = builtins.__import__, importlib.import_module
        usual_get_code = SourceFileLoader.get_code

        def import_statement(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            try:
                module = usual_import(name, globals, locals, fromlist, level)
            except ModuleNotFoundError as error:
                self._missed(error, sys._getframe().f_back)
                raise
            self._imported(module, name, fromlist or (), level, sys._getframe().f_back)
            return module

        def import_module(name: str, package: str | None = None) -> Any:
            try:
                module = usual_import_module(name, package)
            except ModuleNotFoundError as error:
                self._missed(error, sys._getframe().f_back)
                raise
            self.use_module(
                importlib.util.resolve_name(name, package), frame=sys._getframe().f_back
            )
            return module

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if (path := self._tracked(os.path.abspath(loader.path))) is None:
                return usual_get_code(loader, fullname)
            # Never cached bytecode, which misses an edit of the same length in the same second.
            with self._aside():
                source = loader.get_data(path)
                self._stamps[path] = None
                self._write("state", path, state_of_source(source))
                self._note_use(path, not path.endswith("__init__.py"), self._users(sys._getframe()))
            return loader.source_to_code(source, loader.path)

        builtins.__import__ = import_statement
        importlib.import_module = import_module
        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
        sys.addaudithook(self._audit)

    def _imported(self, module: Any, name: str, names: Any, level: int, frame: Any) -> None:
        name = getattr(module, "__name__", name) if level else name
        below = [f"{name}.{item}" for item in names if f"{name}.{item}" in sys.modules]
        self.use_module(name, whole=not below or len(below) < len(names), frame=frame)
        for submodule in below:
            self.use_module(submodule, frame=frame)

    def _missed(self, error: ModuleNotFoundError, frame: FrameType | None) -> None:
        """An optional helper may be written later."""
        importer = frame and frame.f_globals.get("__file__")
        if error.name and isinstance(importer, str) and not is_library(importer):
            helper = f"{error.name.rpartition('.')[2]}.py"
            with self._aside():
                self._read(os.path.join(os.path.dirname(importer), helper), frame)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _FILE_EVENTS or getattr(self._local, "aside", False):
            return
        with self._aside():
            frame = sys._getframe().f_back
            if event == "open" and arguments[2] & _WRITES:
                self._wrote(arguments[0], frame, changing=bool(arguments[2] & os.O_APPEND))
            elif event == "os.mkdir":
                self._wrote(arguments[0], frame, changing=True)
            elif event in ("os.rename", "os.remove"):
                # A name within some open folder, as `rmtree` gives, is not the file of that name.
                if arguments[-1] in (-1, None):
                    self._wrote(arguments[0], frame, changing=True)
                    self._wrote(arguments[1], frame, changing=False)
            elif event == "subprocess.Popen":
                # Another program's reading cannot be seen, but its script is on its command line.
                for word in _words(arguments[1]):
                    if os.path.isfile(file := os.path.join(os.fsdecode(arguments[2] or ""), word)):
                        # One change may be the user's edit. Two in a row are the program's output.
                        self._read(file, frame, own_after=2)
            elif event == "sqlite3.connect" or (event == "open" and arguments[2] & os.O_RDWR):
                self._read(arguments[0], frame, own_after=1)
            elif event == "os.listdir" and frame and "<frozen imp" in frame.f_code.co_filename:
                pass  # Python is looking for a module.
            elif event != "ctypes.dlopen" or os.path.isfile(arguments[0] or ""):
                self._read(arguments[0] or ".", frame)

    def _read(self, given: Any, frame: FrameType | None, own_after: int = 0) -> None:
        """After `own_after` changes in a row, the file is taken to be the reader's own."""
        if (path := self._tracked(given)) is not None and (users := self._users(frame)):
            self._note_state(path)
            self._note_use(path, True, users)
            if own_after:
                self._handed.setdefault(path, (_stamp(path), users, own_after))

    def _wrote(self, given: Any, frame: FrameType | None, changing: bool) -> None:
        if (path := self._tracked(given)) is not None:
            self._note_write(path, self._users(frame), changing or os.path.exists(path))

    def _note_write(self, path: str, users: Users, changing: bool) -> None:
        """Creating a file changes only its folder."""
        path = os.path.abspath(path)
        for user in users:
            self._say("changed" if changing else "created", *user, path)
            self._say("changed", *user, os.path.dirname(path))

    def _tracked(self, given: Any) -> str | None:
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
        return [*users.items(), ("component", component)]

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
    def _aside(self) -> Iterator[None]:
        """The tracker's own reading is not tracked."""
        before, self._local.aside = getattr(self._local, "aside", False), True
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


def _words(command: Any) -> list[str]:
    words = list(map(os.fsdecode, command))
    if words[1:2] == ["-c"]:
        with contextlib.suppress(ValueError, IndexError):
            return shlex.split(words[2])
    return words


_FILE_EVENTS = frozenset(
    {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.remove"}
    | {"subprocess.Popen", "ctypes.dlopen", "sqlite3.connect"}
)
tracker: Tracker | None = None
"""This process's, if it is a worker or a worker's child."""


def start() -> Tracker:
    global tracker
    if tracker is None:
        tracker = Tracker(os.environ[SCRATCH_VARIABLE])
        tracker.install()
    return tracker
