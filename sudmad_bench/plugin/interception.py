"""Having Python tell a `Tracker` of each import and of each file that is opened."""

import builtins
import contextlib
import importlib
import importlib.util
import os
import shlex
import sys
from functools import partial
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

from sudmad_bench.plugin import tracking
from sudmad_bench.plugin.bytecode import current_code
from sudmad_bench.plugin.tracking import SCRATCH_VARIABLE, Tracker
from sudmad_bench.support.places import is_library, plugin_packages

_WRITES = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_FILE_EVENTS = frozenset(
    {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.remove"}
    | {"subprocess.Popen", "ctypes.dlopen", "sqlite3.connect"}
)


def start() -> Tracker:
    """Once a process; it cannot be undone."""
    if tracking.tracker is None:
        tracking.tracker = Tracker(os.environ[SCRATCH_VARIABLE])
        _Hooks(tracking.tracker).install()
    return tracking.tracker


class _Hooks:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker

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
            self._tracker.use_module(
                importlib.util.resolve_name(name, package), frame=sys._getframe().f_back
            )
            return module

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if (path := self._tracker.tracked(os.path.abspath(loader.path))) is None:
                return usual_get_code(loader, fullname)
            with self._tracker.aside():
                return current_code(loader, partial(self._tracker.note_load, path))

        builtins.__import__ = import_statement
        importlib.import_module = import_module
        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
        sys.addaudithook(self._audit)

    def _imported(self, module: Any, name: str, names: Any, level: int, frame: Any) -> None:
        name = getattr(module, "__name__", name) if level else name
        below = [f"{name}.{item}" for item in names if f"{name}.{item}" in sys.modules]
        self._tracker.use_module(name, whole=not below or len(below) < len(names), frame=frame)
        for submodule in below:
            self._tracker.use_module(submodule, frame=frame)

    def _missed(self, error: ModuleNotFoundError, frame: FrameType | None) -> None:
        """An optional helper may be written later."""
        importer = frame and frame.f_globals.get("__file__")
        if error.name and isinstance(importer, str) and not is_library(importer):
            helper = f"{error.name.rpartition('.')[2]}.py"
            with self._tracker.aside():
                self._tracker.note_read(os.path.join(os.path.dirname(importer), helper), frame)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _FILE_EVENTS or self._tracker.is_aside:
            return
        with self._tracker.aside():
            frame = sys._getframe().f_back
            if event == "open" and arguments[2] & _WRITES:
                self._tracker.note_write(
                    arguments[0], frame, changing=bool(arguments[2] & os.O_APPEND)
                )
            elif event == "os.mkdir":
                self._tracker.note_write(arguments[0], frame, changing=True)
            elif event in ("os.rename", "os.remove"):
                # A name within some open folder, as `rmtree` gives, is not the file of that name.
                if arguments[-1] in (-1, None):
                    self._tracker.note_write(arguments[0], frame, changing=True)
                    self._tracker.note_write(arguments[1], frame, changing=False)
            elif event == "subprocess.Popen":
                # Another program's reading cannot be seen, but its script is on its command line.
                for word in _words(arguments[1]):
                    if os.path.isfile(file := os.path.join(os.fsdecode(arguments[2] or ""), word)):
                        # One change may be the user's edit. Two in a row are the program's output.
                        self._tracker.note_read(file, frame, own_after=2)
            elif event == "sqlite3.connect" or (event == "open" and arguments[2] & os.O_RDWR):
                self._tracker.note_read(arguments[0], frame, own_after=1)
            elif event == "os.listdir" and frame and "<frozen imp" in frame.f_code.co_filename:
                pass  # Python is looking for a module.
            elif event != "ctypes.dlopen" or os.path.isfile(arguments[0] or ""):
                self._tracker.note_read(arguments[0] or ".", frame)


def _words(command: Any) -> list[str]:
    words = list(map(os.fsdecode, command))
    if words[1:2] == ["-c"]:
        with contextlib.suppress(ValueError, IndexError):
            return shlex.split(words[2])
    return words
