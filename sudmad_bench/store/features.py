"""Loaded models and costly features of sentences, with a clock that ignores what was at hand.

Cached rows obey the same rule as trials. Each belongs to a *computation*: one function, for one
setting in one run, with its files in one state. The rows serve another setting or run while those
files are unchanged, and only once some of them have been computed again with the same result.
"""

import contextlib
import json
import os
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sudmad_bench.errors import InputError
from sudmad_bench.plugin import tracking
from sudmad_bench.plugin.dependencies import (
    WRITTEN,
    Dependencies,
    joined,
    path_of,
    stamp_of,
    state_of,
    still_holds,
)
from sudmad_bench.plugin.loading import current_folder
from sudmad_bench.store import cache
from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.fingerprints import fingerprint
from sudmad_bench.support.places import is_built_in

T = TypeVar("T")
Compute = Callable[[list[str]], ArrayLike]
_RUN_VARIABLE = "SUDMAD_BENCH_RUN"
_AT_ONCE = 256
_ROWS_CHECKED = 16
_TOLERANCE = 1e-4
"""As a share of a row's largest value. Rounding differs with the sentences in a batch."""

_models: dict[Hashable, Any] = {}
_model_names: dict[int, tuple[Any, str]] = {}
_earlier_fingerprints: dict[str, str] = {}
_usable: dict[str, dict[str, bool]] = defaultdict(dict)
_clock_correction = 0.0


class Reuse(StrEnum):
    """How a run treats the rows of other runs: how many it computes again before using them."""

    CHECK_SOME = "check-some"
    CHECK_ALL = "check-all"
    NEVER = "never"


def join_run(run: str, setting: str, reuse: Reuse) -> None:
    """Say which run and setting this worker and its subprocesses now work for."""
    os.environ[_RUN_VARIABLE] = f"{run} {setting} {reuse}"


def clock() -> float:
    """Return the time by which trials and training are measured."""
    return time.perf_counter() + _clock_correction


def _count_as(started: float, seconds: float) -> None:
    """Set the clock as if all that was done since `started` had taken `seconds`."""
    global _clock_correction
    _clock_correction += started + seconds - clock()


def loaded(load: Callable[..., T], *arguments: Hashable) -> T:
    """Return `load(*arguments)`, which is called once in a process for all trials and settings.

    The time that it takes is not counted.
    """
    if "<" in getattr(load, "__qualname__", ""):
        raise InputError(
            "sb.loaded would never meet a lambda or an inner function twice. Give it a class, or"
            " a function from the top of a module, and then the arguments."
        )
    key = (load, arguments)
    if key not in _models:
        started, name = clock(), fingerprint(key, known=_model_names)
        with _recording(load, arguments):
            model = _models[key] = load(*arguments)
        _model_names[id(model)] = (model, name)
        _count_as(started, 0)
    return cast(T, _models[key])


def cached(compute: Compute, sentences: Sequence[str], key: Any) -> NDArray[Any]:
    """Return `compute(sentences)`, which has a row for each sentence, and cache the rows.

    A row must depend on its own sentence alone. It is computed again if there is a change to the
    code of `compute`, the values that it refers to, the files in use, or `key`. Put anything else
    that matters in `key`. A trial's time includes what its rows first cost, cached or not.
    """
    if not len(sentences):
        return np.asarray(compute([]))
    started = clock()
    with _recording(compute, key):
        # By length, since an encoder pads each batch to its longest sentence.
        items = _Features(compute, key).rows(sorted(dict.fromkeys(sentences), key=len))
    forms = {item.form.partition(" ")[2] for item in items.values()}
    if len(forms) > 1:
        raise InputError(f"sb.cached needs rows of one type and shape, not {sorted(forms)}.")
    rows = _as_array([items[sentence] for sentence in sentences])
    _count_as(started, sum(item.seconds for item in items.values()))
    return rows


class _Features:
    """One function's rows. A row's `form` has its computation, and then its type and shape."""

    def __init__(self, compute: Compute, key: Any) -> None:
        self._compute, self._built_in = compute, _is_built_in(compute)
        now = fingerprint(compute, known=_model_names)
        self._fingerprint = _earlier_fingerprints.get(now, now)
        self._scope = digest(self._fingerprint, key)
        # Outside a run anything may change between two calls, so each is a run of its own.
        context = os.environ.get(_RUN_VARIABLE) or f"{uuid.uuid4().hex}  {Reuse.CHECK_SOME}"
        self._run, self._setting, self._reuse = context.split(" ")
        self._usable = _usable[context] if self._setting else {}

    def rows(self, sentences: Sequence[str]) -> dict[str, cache.Item]:
        """Return each sentence's row, computing those that the cache cannot give."""
        items = self._stored(sentences)
        if len(items) == len(sentences):
            return items
        # Workers with the same sentences share them out, and then wait for each other's.
        for wait in (False, True):
            for start in range(0, len(sentences), _AT_ONCE):
                batch = sentences[start : start + _AT_ONCE]
                if missing := [sentence for sentence in batch if sentence not in items]:
                    with cache.claim(digest(self._scope, batch), wait) as claimed:
                        items |= self._completed(missing) if claimed else {}
        return items

    def _completed(self, sentences: list[str]) -> dict[str, cache.Item]:
        """Compute and store the rows that no other worker has stored meanwhile."""
        items = self._stored(sentences)
        if missing := [sentence for sentence in sentences if sentence not in items]:
            started = clock()
            rows = self._computed(missing)
            seconds = (clock() - started) / len(missing)
            record = json.dumps([self._run, self._setting, self._files_in_use()]).encode()
            computation = digest(self._scope, digest_bytes(record))
            form = f"{computation} {json.dumps([rows.dtype.str, rows.shape[1:]])}"
            new = {s: cache.Item(seconds, form, rows[at].tobytes()) for at, s in enumerate(missing)}
            stored = {self._key(sentence): item for sentence, item in new.items()}
            cache.put(stored | {computation: cache.Item(0, "", record)})
            items |= new
        return items

    def _computed(self, sentences: list[str]) -> NDArray[Any]:
        """Call the function, and check the form of its answer."""
        rows = np.asarray(self._compute(sentences))
        if rows.dtype.kind not in "biuf" or rows.shape[:1] != (len(sentences),):
            raise InputError(
                f"sb.cached needs an array of numbers with a row for each of {len(sentences)}"
                f" sentences, but got {rows.dtype} of shape {rows.shape}."
            )
        # What the function changes itself, such as a count of its calls, is no edit.
        _earlier_fingerprints[fingerprint(self._compute, known=_model_names)] = self._fingerprint
        return rows

    def _stored(self, sentences: Sequence[str]) -> dict[str, cache.Item]:
        """Return the cached rows of these sentences that can be used."""
        sentence_of = {self._key(sentence): sentence for sentence in sentences}
        groups: dict[str, dict[str, cache.Item]] = defaultdict(dict)
        for key, item in cache.get(sentence_of).items():
            groups[item.form.partition(" ")[0]][sentence_of[key]] = item
        found: dict[str, cache.Item] = {}
        for computation, items in groups.items():
            if computation not in self._usable:
                self._usable[computation] = self._is_usable(computation, items)
            found |= items if self._usable[computation] else {}
        return found

    def _is_usable(self, computation: str, items: Mapping[str, cache.Item]) -> bool:
        """Say whether a computation's rows are what the function would give now."""
        if not (record := cache.get([computation])):
            return False
        run, setting, files = json.loads(record[computation].value)
        folder = current_folder()
        with tracking.paused():
            unchanged = still_holds(files, {}, folder, _state_on_disk)
        if not unchanged or joined(self._files_in_use(), files) is None:
            return False
        is_barred = run != self._run and self._reuse == Reuse.NEVER
        is_own = (run, setting) == (self._run, self._setting)
        if is_barred or not (is_own or self._are_repeated(items)):
            cache.remove(computation)  # Its rows for other sentences are suspect too.
            return False
        # The function may never be called here, but this trial rests on its files.
        for name in (name for name, state in files.items() if state != WRITTEN):
            tracking.tracker().note_read(path_of(name, folder))
        return True

    def _are_repeated(self, items: Mapping[str, cache.Item]) -> bool:
        """Compute some of the rows again, or all, and say whether they are the same."""
        if self._built_in:
            return True  # Its key holds all that it depends on.
        sample = sorted(items, key=self._key)
        if self._reuse != Reuse.CHECK_ALL:
            # Half at random, and the longest of the rest, which are the likeliest to show a change.
            half = _ROWS_CHECKED // 2
            sample = sample[:half] + sorted(sample[half:], key=len)[-half:]
        for start in range(0, len(sample), _AT_ONCE):
            batch = sample[start : start + _AT_ONCE]
            old, new = _as_array([items[sentence] for sentence in batch]), self._computed(batch)
            if old.dtype != new.dtype or old.shape != new.shape or not _are_close(old, new):
                return False
        return True

    def _files_in_use(self) -> Dependencies:
        """Return the files that this process has used, in the states in which it read them."""
        if self._built_in:
            return {}
        tracker = tracking.tracker()
        with tracker.paused():
            tracker.journal.read(tracker.flush())
            return tracker.journal.dependencies(None, current_folder())

    def _key(self, sentence: str) -> str:
        """Return the cache's key for a sentence's row."""
        return digest_bytes(f"{self._scope}{sentence}".encode(errors="surrogatepass"))


@contextlib.contextmanager
def _recording(function: Callable[..., Any], arguments: Any) -> Iterator[None]:
    """Note the files that a user's function uses within, and any that its arguments name."""
    if _is_built_in(function):
        yield
        return
    with tracking.tracker().recording():
        tracking.tracker().note_named(arguments)
        yield


def _is_built_in(function: Callable[..., Any]) -> bool:
    """Say whether the project ships a function or class."""
    return is_built_in(getattr(function, "__module__", None) or "")


def _as_array(items: Sequence[cache.Item]) -> NDArray[Any]:
    """Join rows of one type and shape."""
    kind, shape = json.loads(items[0].form.partition(" ")[2])
    data = bytearray().join(item.value for item in items)
    return np.frombuffer(data, kind).reshape(len(items), *shape)


def _are_close(old: NDArray[Any], new: NDArray[Any]) -> bool:
    """Say whether two arrays of rows differ by no more than rounding."""
    if old.dtype.kind != "f":
        return np.array_equal(old, new)
    old, new = old.reshape(len(old), -1), new.reshape(len(new), -1)
    largest = np.abs(np.nan_to_num(old, posinf=0, neginf=0)).max(axis=1, keepdims=True, initial=0)
    return bool(np.isclose(old, new, 0, _TOLERANCE * largest, equal_nan=True).all())


def _state_on_disk(path: str) -> str:
    """Return a file's state, reading a large model only once while it is unchanged."""
    return _state_at(path, stamp_of(path))


@lru_cache(maxsize=4096)
def _state_at(path: str, stamp: tuple[int, ...]) -> str:
    """Return the state of a file that has this stamp."""
    return state_of(path)
