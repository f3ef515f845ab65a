"""Running a component on one case, here or in a new process, and noting all that it does."""

import contextlib
import copy
import dataclasses
import io
import os
import pickle
import subprocess
import sys
import traceback
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sudmad_bench.components import Component
from sudmad_bench.errors import Unavailable
from sudmad_bench.model import Corpus
from sudmad_bench.plugin.contract import ContractError
from sudmad_bench.plugin.loading import pickled
from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.testing.cases import Case

_CHILD = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    " from sudmad_bench.testing.observing import _serve; _serve()"
)


@dataclasses.dataclass(frozen=True)
class Observation:
    """What a component did on a case. Just one of `answer`, `fault` and `refusal` is filled."""

    answer: str
    fault: str
    refusal: str
    changed_input: bool
    noise: str


def observe(component: Component, case: Case) -> Observation:
    """Run a component on a copy of a case, and note its answer, its output and any change."""
    given = copy.deepcopy(case.given)
    before = _digest_of(given)
    answer = fault = refusal = ""
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.redirect_stderr(printed),
        warnings.catch_warnings(record=True) as warned,
    ):
        warnings.simplefilter("always")
        for unseen_by_users in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", unseen_by_users)
        try:
            answer = _digest_of(case.call(component, given))
        except Unavailable:
            raise
        except case.refusal as error:
            refusal = str(error) or type(error).__name__
        except (Exception, SystemExit) as error:
            fault = _describe(error, component)
    noise = printed.getvalue() + "".join(f"{w.category.__name__}: {w.message}\n" for w in warned)
    changed = _digest_of(given) != before or "read-only" in fault
    return Observation(answer, fault, refusal, changed, noise.strip().partition("\n")[0])


def observe_elsewhere(component: Component, cases: Sequence[Case], folder: Path) -> list[str]:
    """Return the answers of a new interpreter, which orders sets differently, as a worker would."""
    job = pickled((component, cases, folder / "answers"), type(component).__module__)
    other_order = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    child = subprocess.run(
        [sys.executable, "-P", "-c", _CHILD],
        input=pickle.dumps(sys.path) + job,
        env=os.environ | {"PYTHONHASHSEED": other_order},
        capture_output=True,
    )
    if child.returncode:
        last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(f"exit status {child.returncode}. {last_line}")
    return (folder / "answers").read_text().split("\n")


def _serve() -> None:
    """Run the cases that `observe_elsewhere` sends, in the new interpreter."""
    component, cases, path = pickle.load(sys.stdin.buffer)
    path.write_text("\n".join(observe(component, case).answer for case in cases))


def _describe(error: BaseException, component: Component) -> str:
    """Return an error in one line, with its last place in the plugin's own code."""
    if isinstance(error, ContractError):
        return str(error)
    home = type(component).__module__.partition(".")[0]
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == home
    ]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}"


def _digest_of(value: Any) -> str:
    """Return a digest of all that a value holds."""
    return digest(_content(value))


def _content(value: Any) -> Any:
    """Return all that a value holds, as JSON. For a path, that is every file below it."""
    if isinstance(value, Path):
        files = sorted(filter(Path.is_file, [value, *value.rglob("*")]))
        return [(str(file), digest_bytes(file.read_bytes())) for file in files]
    if dataclasses.is_dataclass(value):
        parts = [getattr(value, field.name) for field in dataclasses.fields(value)]
        if isinstance(value, Corpus):  # These are cached, so a change to them would last.
            parts += [value.author_of_sentence, value.document_of_sentence]
        return _content(parts)
    if isinstance(value, Mapping):
        return _content(sorted(value.items()))
    if isinstance(value, list | tuple):
        return [_content(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
