"""Costly features of sentences, computed once and then read from the cache."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sudmad_bench.errors import InputError
from sudmad_bench.plugin.keeping import clock, count_as
from sudmad_bench.store import cache
from sudmad_bench.store.rows import batched
from sudmad_bench.support.digests import digest, digest_bytes
from sudmad_bench.support.fingerprints import fingerprint

Compute = Callable[[list[str]], ArrayLike]
_AT_ONCE = 256


def cached(compute: Compute, sentences: Sequence[str], key: Any) -> NDArray[Any]:
    """`compute(sentences)`, with a row a sentence, calling it only on sentences that are new.

    A row must depend on its own sentence alone. It is found again by that text, by the code of
    `compute`, and by `key`, which must name all else that matters, such as a model and its version.
    The clock counts what each row first cost, so times do not depend on what was cached.
    """
    if not len(sentences):
        return np.asarray(compute([]))
    started, scope = clock(), digest(_code_of(compute), key)
    # By length, since an encoder pads each batch to its longest sentence.
    keys = {
        sentence: digest_bytes(f"{scope}{sentence}".encode(errors="surrogatepass"))
        for sentence in sorted(dict.fromkeys(sentences), key=len)
    }
    items = cache.get(keys.values())
    # Workers with the same sentences share them out, and then wait for each other's.
    for wait in (False, True):
        for batch in batched(keys.items(), _AT_ONCE):
            if missing := {s: own for s, own in batch if own not in items}:
                with cache.claim(digest([own for _, own in batch]), wait) as claimed:
                    items |= _completed(compute, missing) if claimed else {}
    forms = {item.form for item in items.values()}
    if len(forms) > 1:
        raise InputError(f"sb.cached needs rows of one type and shape, not {sorted(forms)}.")
    kind, shape = json.loads(forms.pop())
    joined = bytearray().join(items[keys[sentence]].value for sentence in sentences)
    count_as(started, sum(item.seconds for item in items.values()))
    return np.frombuffer(joined, kind).reshape(len(sentences), *shape)


def _completed(compute: Compute, keys: dict[str, str]) -> dict[str, cache.Item]:
    items = cache.get(keys.values())
    if missing := [sentence for sentence, key in keys.items() if key not in items]:
        started = clock()
        rows = np.asarray(compute(missing))
        if rows.dtype.kind not in "biuf" or rows.shape[:1] != (len(missing),):
            raise InputError(
                f"sb.cached needs an array of numbers with a row for each of {len(missing)}"
                f" sentences, but got {rows.dtype} of shape {rows.shape}."
            )
        each, form = (
            (clock() - started) / len(missing),
            json.dumps([rows.dtype.str, rows.shape[1:]]),
        )
        new = {keys[s]: cache.Item(each, form, rows[at].tobytes()) for at, s in enumerate(missing)}
        cache.put(new)
        items |= new
    return items


def _code_of(compute: Compute) -> str:
    """Its own code, without the values that it refers to: one may be a large model."""
    function = getattr(compute, "func", compute)
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return _fingerprint(code) if code else getattr(function, "__qualname__", "")


_fingerprint = lru_cache(maxsize=64)(fingerprint)
