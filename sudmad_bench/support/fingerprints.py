"""A digest of code as it stands in memory, with the values and other code that it refers to.

Unlike a pickle, it does not depend on line numbers, file names or the order of a set.
"""

import copyreg
import dis
import hashlib
import inspect
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

from sudmad_bench.support.places import is_library

_PLAIN = (type(None), type(...), bool, int, float, complex, str)
_WRAPPERS: Any = (staticmethod, classmethod, type(cache(len)))
_BOOKKEEPING = {"__module__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__"}
_BOOKKEEPING |= {"_abc_impl", "__dataclass_fields__"}


def outside_libraries(module: types.ModuleType) -> bool:
    """Say whether a module is a user's or a plugin's."""
    file = getattr(module, "__file__", None)
    if file is None:
        return module.__name__.partition(".")[0] not in sys.stdlib_module_names
    return not is_library(file)


def fingerprint(
    value: Any,
    follow: Callable[[types.ModuleType], bool] = outside_libraries,
    known: Mapping[int, tuple[Any, str]] | None = None,
) -> str:
    """Return a digest of a value, with all the code and values that it refers to.

    What can be imported from a module that is not to be followed counts by its name alone. `known`
    has, by id, objects with the digests that stand for them.
    """
    return _Walk(follow, known or {}).digest(value)


class _Walk:
    """One pass over a value and all that it refers to."""

    def __init__(
        self, follow: Callable[[types.ModuleType], bool], known: Mapping[int, tuple[Any, str]]
    ) -> None:
        self._follow = follow
        # Each value is held too, so that its id is not given to another.
        self._seen = dict(known)

    def digest(self, value: Any) -> str:
        """Return the digest of a value, which may refer to itself."""
        if type(value) in _PLAIN:
            return ascii(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, f"within {getattr(value, '__qualname__', '')}")
            if type(value) in (bytes, bytearray):
                data = value
            elif isinstance(value, set | frozenset):
                data = ascii(["set", *sorted(map(self.digest, value))]).encode()
            else:
                data = ascii([type(value).__name__, *map(self.digest, self._parts(value))]).encode()
            self._seen[id(value)] = (value, hashlib.sha256(data).hexdigest()[:32])
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Any:
        """Return the values that together say what a value is."""
        if type(value) in (list, tuple):
            return value
        if type(value) in (dict, types.MappingProxyType):
            # scikit-learn's vectorisers keep an address under this name.
            return [part for pair in value.items() if pair[0] != "_stop_words_id" for part in pair]
        if isinstance(value, types.ModuleType):
            # A script's name changes with how it is run.
            return [] if value.__name__ == "__main__" else [value.__name__]
        if isinstance(value, types.CodeType):
            names = (value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars)
            arguments = (value.co_argcount, value.co_kwonlyargcount, value.co_flags)
            return [value.co_code, value.co_exceptiontable, value.co_consts, names, arguments]
        if name := self._importable_name(value):
            return name
        if isinstance(value, types.FunctionType):
            settings = (value.__defaults__, value.__kwdefaults__, vars(value))
            return [value.__code__, settings, *self._referred_to(value)]
        if isinstance(value, type):
            members = {key: v for key, v in vars(value).items() if key not in _BOOKKEEPING}
            return [value.__name__, value.__bases__, members]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, types.MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, _WRAPPERS) or (callable(value) and hasattr(value, "py_func")):
            return [value.__wrapped__, getattr(value, "targetoptions", None)]
        return self._as_pickled(value)

    def _importable_name(self, value: Any) -> list[str]:
        """Return the module and name of a library's class or function, or else nothing."""
        if not callable(value) or not isinstance(name := getattr(value, "__qualname__", 0), str):
            return []
        home = found = sys.modules.get(getattr(value, "__module__", None) or "")
        for part in name.split("."):
            found = getattr(found, part, None)
        if home is None or found is not value or self._follow(home):
            return []
        return [home.__name__, name]

    def _referred_to(self, function: types.FunctionType) -> Iterator[Any]:
        """Yield the globals, closed-over values and module attributes that a function reads."""
        uses = _names_in(function.__code__)
        loads = list(dict.fromkeys((name, op in ("LOAD_GLOBAL", "LOAD_NAME")) for name, op in uses))
        names = [name for name, is_global in loads if not is_global]
        space = function.__globals__
        values = [space[name] for name, is_global in loads if is_global and name in space]
        for cell in function.__closure__ or ():
            values.append(None if cell == types.CellType() else cell.cell_contents)
        opened = set()
        for value in values:
            yield value
            if isinstance(value, types.ModuleType) and value not in opened and self._follow(value):
                opened.add(value)
                values += [vars(value)[name] for name in names if name in vars(value)]

    def _as_pickled(self, value: Any) -> Any:
        """Return the parts from which pickle would rebuild a value."""
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            return [type(value).__qualname__]  # Such as a lock, which holds no value.
        if isinstance(reduced, str):
            return [reduced]
        return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _names_in(code: types.CodeType) -> Iterator[tuple[str, str]]:
    """Yield each global or attribute that code uses, with the operation that uses it."""
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasname:
            yield step.argval, step.opname
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def imported_constants(code: Any) -> dict[tuple[str, str], Any]:
    """Return, by module and name, the plain values that code reads from users' modules.

    Those that the code assigns itself, such as counters, are left out.
    """
    found, assigned, seen, waiting = {}, set(), set(), [code]
    while waiting:
        value = waiting.pop()
        if (
            id(value) in seen
            or not callable(value)
            or not _is_users(getattr(value, "__module__", None))
        ):
            continue
        seen.add(id(value))
        if isinstance(value, type):
            waiting += [*vars(value).values(), *value.__bases__]
        elif isinstance(value := inspect.unwrap(value), types.FunctionType):
            uses = list(_names_in(value.__code__))
            assigned |= {name for name, operation in uses if operation.startswith("STORE_")}
            spaces = [value.__globals__]
            for space in spaces:
                for name in {name for name, _ in uses} & space.keys():
                    if isinstance(item := space[name], types.ModuleType):
                        is_new = not any(vars(item) is other for other in spaces)
                        spaces += [vars(item)] * (is_new and outside_libraries(item))
                    elif type(item) in _PLAIN:
                        found[space.get("__name__", ""), name] = item
                    else:
                        waiting.append(item)
    return {place: item for place, item in found.items() if place[1] not in assigned}


def _is_users(module: str | None) -> bool:
    """Say whether the module of this name is a script, or another that is no library's."""
    return module not in sys.modules or outside_libraries(sys.modules[str(module)])
